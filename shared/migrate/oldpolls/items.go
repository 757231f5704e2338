// Package oldpolls brings the polls of formats 1 and 2 to format 3. A poll is migrated when it is first touched, and by
// All. Its ballots stay as they are until they next move, and are read through Ballot.
package oldpolls

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
	"headcount/shared/poll/seats"
)

// pollKind reads format 3 too, because a poll that is being migrated has the new number and the old attributes.
var pollKind = dynamo.NewKind[oldPoll]("poll", 3)

type oldPoll struct {
	ID string `dynamodbav:"sk"`
	// Incarnation is renamed to Fenced as the migration begins.
	Incarnation string         `dynamodbav:"incarnation"`
	Fenced      string         `dynamodbav:"fenced"`
	Original    string         `dynamodbav:"original"`
	Slots       []byte         `dynamodbav:"slots"`
	CreatedAt   dynamo.Instant `dynamodbav:"created_at"`
	MarkCopies  int            `dynamodbav:"mark_copies"`

	Title       string         `dynamodbav:"title"`
	Description *string        `dynamodbav:"description"`
	Seats       int            `dynamodbav:"seats"`
	OpensAt     dynamo.Instant `dynamodbav:"opens_at"`
	ClosesAt    dynamo.Instant `dynamodbav:"closes_at"`
	Terms       int            `dynamodbav:"terms"`
	SeatBlocks  int            `dynamodbav:"seat_blocks"`

	Closing     bool           `dynamodbav:"closing"`
	Deleting    bool           `dynamodbav:"deleting"`
	ClosedAt    dynamo.Instant `dynamodbav:"closed_at"`
	ChosenStart dynamo.Instant `dynamodbav:"chosen_start"`
	ChosenAt    dynamo.Instant `dynamodbav:"chosen_at"`
}

// IsOld is true of a poll's item that has not been migrated, or not to the end.
func IsOld(item dynamo.Item) bool { return item["terms"] != nil }

// ReadPoll reads an old poll as one with a change pending that changes nothing. Finishing that change gives it all that
// a new layout has, and gives a poll with a list back the seats that revocations removed.
func ReadPoll(item dynamo.Item) (poll.Poll, error) {
	old, err := pollKind.Decode(item)
	if err != nil {
		return poll.Poll{}, err
	}
	p := poll.Poll{
		ID: old.ID, Incarnation: cmp.Or(old.Incarnation, old.Fenced), CreatedAt: time.Time(old.CreatedAt),
		ImpliedWhenFull: poll.CloseWhenFull, Deleting: old.Deleting,
	}
	if p.Original, err = polltable.DecodeDefinition(old.Original); err != nil {
		return p, fmt.Errorf("the stored definition of poll %s is damaged: %w", old.ID, err)
	}
	p.Definition = p.Original
	p.Title, p.Capacity, p.OpensAt, p.ClosesAt = old.Title, old.Seats, time.Time(old.OpensAt), time.Time(old.ClosesAt)
	p.Description = *cmp.Or(old.Description, &p.Description)
	p.ChosenStart, p.ChosenAt = time.Time(old.ChosenStart), time.Time(old.ChosenAt)
	p.ClosedAt = time.Time(old.ClosedAt)
	p.Closed = !p.ClosedAt.IsZero()
	if p.Schedule != nil {
		zone, err := p.Schedule.Zone()
		if err != nil {
			return p, err
		}
		p.Slots = polltable.DecodeSlots(old.Slots, p.Schedule.SlotLength(), zone)
	}
	// An old shared tally has a number of at most twice the terms plus one, and must count as outdated.
	p.Layout = seats.Layout{Owner: p.Incarnation, Generation: 2*old.Terms + 2, Pools: oldPools(p, old.SeatBlocks)}
	p.Next = new(p.Settings)
	p.Next.Closed = old.Closing
	return p, nil
}

// oldPools lists the blocks that exist. Their numbers were not stored, but followed from the definition.
func oldPools(p poll.Poll, seatBlocks int) []seats.Pool {
	pools := []seats.Pool{p.Pool(poll.SeatPool, seatBlocks, 0)}
	if p.Waitlist > 0 {
		pools = append(pools, p.Pool(poll.WaitlistPool, min(p.Waitlist, 32), 0))
	}
	capped := len(p.SeatPools()) - 1
	for _, id := range p.SeatPools()[:capped] {
		pools = append(pools, p.Pool(id, min(p.CapacityOf(id), 64, 256/capped), 0))
	}
	return pools
}

var ballotKind = dynamo.NewKind[oldBallot]("ballot", 2)

// oldBallot is the attributes that have changed.
type oldBallot struct {
	// State is absent from a seated ballot.
	State     poll.State `dynamodbav:"state"`
	SeatBlock int        `dynamodbav:"seat_block"`
	// OptionBlocks may list some items of the seats' pool too, which are no blocks.
	OptionBlocks []byte `dynamodbav:"option_blocks"`
}

// Ballot implements polltable.Migration.
func (Migration) Ballot(item dynamo.Item) (dynamo.Item, error) {
	if item["seat_block"] == nil {
		return item, nil
	}
	old, err := ballotKind.Decode(item)
	state, home := cmp.Or(old.State, poll.Seated), poll.SeatPool
	if state == poll.Waiting {
		home = poll.WaitlistPool
	}
	item = maps.Clone(item)
	delete(item, "seat_block")
	delete(item, "option_blocks")
	item["v"], item["state"] = dynamo.N(3), dynamo.S(state)
	if state.Live() {
		shares := []byte{byte(home), byte(old.SeatBlock), 1}
		for _, id := range blockIDs(old.OptionBlocks) {
			if id.Pool >= 0 {
				shares = append(shares, byte(id.Pool), byte(id.Index), 1)
			}
		}
		item["shares"] = &types.AttributeValueMemberB{Value: shares}
	}
	return item, err
}

// blockIDs reads two bytes for each block or lane: its pool, signed, and its index.
func blockIDs(pairs []byte) (ids []seats.BlockID) {
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		ids = append(ids, seats.BlockID{Pool: seats.PoolID(int8(pairs[0])), Index: int(pairs[1])})
	}
	return ids
}

func laneKey(incarnation string, id seats.BlockID) dynamo.Key {
	return dynamo.Key{PK: fmt.Sprintf("lane#%s#%s#%02d", incarnation, polltable.PoolName(id.Pool), id.Index), SK: "lane"}
}

func requeuesKey(incarnation string) dynamo.Key {
	return dynamo.Key{PK: "requeues#" + incarnation, SK: "count"}
}

const chorePartition = "unswept"
