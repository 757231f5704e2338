package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	client "headcount/infra/clients/go"
	"headcount/infra/headcount/internal/userfile"
	"headcount/shared/poll"
)

const defaultSlotMinutes = 30

type createCmd struct {
	onPoll
	File string `short:"f" placeholder:"FILE" help:"Read the API's JSON from a file, or from - for standard input."`
	fileEncoding
	definitionFlags
	output
}

type definitionFlags struct {
	Title       string    `group:"Any poll" placeholder:"TEXT" help:"The question, or what is on offer."`
	Description string    `group:"Any poll" placeholder:"TEXT" help:"Plain text under the title."`
	Capacity    int       `group:"Any poll" placeholder:"N" help:"Seats in all."`
	OpensAt     time.Time `group:"Any poll" placeholder:"TIME" help:"When it opens, as 2027-03-02T09:00:00+09:00."`
	ClosesAt    time.Time `group:"Any poll" placeholder:"TIME" help:"When it closes."`
	WhenFull    string    `group:"Any poll" placeholder:"MODE" help:"close (the default) ends it; stay_open allows changes."`
	MaxChoices  int       `group:"Any poll" placeholder:"N" help:"Choices on a ballot: 1, or any for an appointment."`
	Public      bool      `group:"Any poll" help:"Let anyone read the poll."`

	Guests           bool `group:"One link for everyone" help:"Let anyone with the link take part. Implies --public."`
	GuestsPerAddress int  `group:"One link for everyone" placeholder:"N" help:"Guests from one address; 50 by default."`

	Waitlist       int  `group:"A drop" placeholder:"N" help:"How many may wait for a seat."`
	Final          bool `group:"A drop" help:"A seated voter can neither change nor withdraw."`
	Codes          bool `group:"A drop" help:"Give each seated voter an uploaded code. Implies --final."`
	RecordRefusals bool `group:"A drop" help:"Keep each voter's first refusal, at one write each."`
	Notify         bool `group:"A drop" help:"Send ballot events to the deployment's webhook."`

	Option         []string       `group:"A vote" sep:"none" placeholder:"ID=LABEL" help:"An option; repeat it for each."`
	OptionCapacity map[string]int `group:"A vote" placeholder:"ID=N" help:"The most ballots that may choose an option."`

	TimeZone        string `group:"An appointment" placeholder:"ZONE" help:"An IANA zone, such as Asia/Seoul."`
	From            string `group:"An appointment" placeholder:"DATE" help:"The first day."`
	To              string `group:"An appointment" placeholder:"DATE" help:"The last day, which is included."`
	DayStart        string `group:"An appointment" placeholder:"HH:MM" help:"00:00 by default."`
	DayEnd          string `group:"An appointment" placeholder:"HH:MM" help:"24:00 by default; the next day if before the start."`
	SlotMinutes     int    `group:"An appointment" placeholder:"N" help:"30 by default."`
	DurationMinutes int    `group:"An appointment" placeholder:"N" help:"The length of the meeting; one slot by default."`
	ShowNames       bool   `group:"An appointment" help:"Show who can attend to all who may read the poll."`
}

func (createCmd) Help() string {
	return `With options it is a vote, with days an appointment, and with neither a plain sign-up. The same
command is safe to run again.

Examples:

  headcount polls create coupons --title 'Free coffee' --capacity 100
  headcount polls create bags --title 'Which bag?' --capacity 1000 \
    --option a=Tote --option b=Backpack --option-capacity a=300
  headcount polls create meetup --title 'When shall we meet?' --capacity 10 \
    --time-zone Asia/Seoul --from 2027-03-02 --to 2027-03-06 \
    --day-start 09:00 --day-end 18:00 --duration-minutes 60 \
    --when-full stay_open --guests --show-names
  headcount polls create drop --title 'Launch coupon' --capacity 1000 \
    --waitlist 300 --codes --record-refusals
  headcount polls create bags --file bags.json`
}

func (c createCmd) Run(ctx context.Context) error {
	definition, err := c.definition(ctx)
	if err != nil {
		return err
	}
	p, err := c.open(ctx)
	if err != nil {
		return err
	}
	reply, err := p.Create(ctx, definition)
	if client.Code(err) == poll.ErrExists.Code {
		return fmt.Errorf("the poll %s exists, and was made from another definition; choose another id", c.ID)
	} else if err != nil {
		return err
	}
	warn(reply.Body, time.Now())
	return show(c.output, reply.Body, func(t *table) {
		if reply.Status == http.StatusOK && reply.Repeats == 0 {
			t.line("This poll exists already, and is unchanged.\n")
		}
		drawPoll(t, p, reply.Body)
	})
}

func (c createCmd) definition(ctx context.Context) (json.RawMessage, error) {
	if c.File == "" {
		return c.encode()
	}
	if !reflect.ValueOf(c.definitionFlags).IsZero() {
		return nil, errors.New("describe the poll with --file or with flags, not both")
	}
	definition, err := parseFile(ctx, c.File, c.fileEncoding, userfile.JSON)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	}
	return definition, nil
}

// encode leaves the rules of a poll to the API, and checks only the flags' own.
func (f definitionFlags) encode() (json.RawMessage, error) {
	if f.Title == "" || f.Capacity == 0 {
		return nil, errors.New("a poll needs --title and a --capacity of 1 or more, or else --file")
	}
	definition := poll.Definition{
		Title: f.Title, Description: f.Description, Capacity: f.Capacity, MaxChoices: f.MaxChoices,
		OpensAt: f.OpensAt, ClosesAt: f.ClosesAt, WhenFull: cmp.Or(poll.WhenFull(f.WhenFull), poll.CloseWhenFull),
		Public: f.Public, Guests: f.Guests, GuestsPerAddress: f.GuestsPerAddress, ShowNames: f.ShowNames,
		Waitlist: f.Waitlist, Final: f.Final, Codes: f.Codes, RecordRefusals: f.RecordRefusals, Notify: f.Notify,
	}
	for _, option := range f.Option {
		id, label, _ := strings.Cut(option, "=")
		capacity := f.OptionCapacity[id]
		definition.Options = append(definition.Options, poll.Option{ID: id, Label: label, Capacity: capacity})
	}
	for id, capacity := range f.OptionCapacity {
		if capacity < 1 || !slices.ContainsFunc(definition.Options, func(o poll.Option) bool { return o.ID == id }) {
			return nil, fmt.Errorf("--option-capacity %s=%d must give 1 or more to the id of an --option", id, capacity)
		}
	}
	schedule := poll.Schedule{
		TimeZone: f.TimeZone, From: f.From, To: f.To, DayStart: f.DayStart, DayEnd: f.DayEnd,
		SlotMinutes: f.SlotMinutes, DurationMinutes: f.DurationMinutes,
	}
	if schedule != (poll.Schedule{}) {
		if f.TimeZone == "" || f.From == "" || f.To == "" {
			return nil, errors.New("an appointment needs --time-zone, --from and --to")
		}
		// A Schedule has no way to leave a number out, and the API refuses a 0.
		schedule.SlotMinutes = cmp.Or(schedule.SlotMinutes, defaultSlotMinutes)
		schedule.DurationMinutes = cmp.Or(schedule.DurationMinutes, schedule.SlotMinutes)
		definition.Schedule = &schedule
	}
	return json.Marshal(definition)
}

// warn names what the API accepts, but the owner of a poll is unlikely to mean.
func warn(view poll.View, now time.Time) {
	say := func(text string) { remark("Warning: " + text) }
	if view.Schedule != nil && view.WhenFull == poll.CloseWhenFull {
		say("once every seat is taken, nobody can change their times, for good. " +
			"To allow that, delete the poll and create it with --when-full stay_open.")
	}
	if !view.ClosesAt.IsZero() && view.ClosesAt.Before(now) {
		say("the closing time has passed, so the poll takes no ballots. Move it with `polls edit --closes-at`.")
	}
	if last := len(view.Slots) - 1; last >= 0 && view.Slots[last].Start.Before(now) {
		say("every slot is in the past.")
	}
	labelled := map[string]string{}
	for _, option := range view.Options {
		if twin, taken := labelled[option.Label]; taken {
			say(fmt.Sprintf("the options %s and %s have one label, so voters cannot tell them apart.", twin, option.ID))
		}
		labelled[option.Label] = option.ID
	}
}
