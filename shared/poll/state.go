package poll

// State is where a voter stands in a poll.
type State string

// The first three are the states of a ballot. The others are ends, which the voter's item keeps as long as the poll.
const (
	Waiting State = "waiting"
	Held    State = "held"
	Seated  State = "seated"

	Withdrawn State = "withdrawn"
	Released  State = "released"
	Expired   State = "expired"
	Revoked   State = "revoked"
	Erased    State = "erased"
	// Unknown is the state of a voter who has no item.
	Unknown State = ""
)

// EventType says what happened to a ballot.
type EventType string

// The types of event.
const (
	EventWaiting   EventType = "ballot.waiting"
	EventHeld      EventType = "ballot.held"
	EventSeated    EventType = "ballot.seated"
	EventChanged   EventType = "ballot.changed"
	EventWithdrawn EventType = "ballot.withdrawn"
	EventReleased  EventType = "ballot.released"
	EventExpired   EventType = "ballot.expired"
	EventRevoked   EventType = "ballot.revoked"
	noEvent        EventType = ""
)

// transitions is every move that a voter's item can make, with its event. A move to Unknown removes the item.
var transitions = map[State]map[State]EventType{
	Unknown: {Waiting: EventWaiting, Held: EventHeld, Seated: EventSeated, Revoked: noEvent},
	Waiting: {
		Waiting: EventChanged, Held: EventHeld, Seated: EventSeated,
		Withdrawn: EventWithdrawn, Released: EventReleased, Revoked: EventRevoked, Unknown: EventWithdrawn,
	},
	Held: {
		Held: EventChanged, Seated: EventSeated, Expired: EventExpired,
		Withdrawn: EventWithdrawn, Released: EventReleased, Revoked: EventRevoked, Erased: noEvent,
	},
	Seated: {
		Seated:    EventChanged,
		Withdrawn: EventWithdrawn, Released: EventReleased, Revoked: EventRevoked, Erased: noEvent,
	},
	Withdrawn: mayComeAgain,
	Released:  mayComeAgain,
	Expired:   mayComeAgain,
	Revoked:   {Revoked: noEvent, Released: noEvent, Unknown: noEvent},
	Erased:    {Revoked: noEvent, Unknown: noEvent},
}

var mayComeAgain = map[State]EventType{
	Waiting: EventWaiting, Held: EventHeld, Seated: EventSeated, Revoked: noEvent, Unknown: noEvent,
}

// HasSeat is true of a ballot that counts in taken and in the tallies.
func (s State) HasSeat() bool { return s == Held || s == Seated }

// Live is true of a voter who has a ballot.
func (s State) Live() bool { return s == Waiting || s.HasSeat() }

// Bar is the refusal for a voter who cannot come again.
func (s State) Bar() error {
	switch s {
	case Revoked:
		return ErrRevoked
	case Erased:
		return ErrErased
	default:
		return nil
	}
}
