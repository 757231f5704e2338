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

	"headcount/infra/client"
	"headcount/infra/headcount/internal/userfile"
	"headcount/shared/poll"
)

const defaultSlotMinutes = 30

type createCmd struct {
	onPoll
	File string `short:"f" placeholder:"FILE" help:"Read the definition from a JSON file as the API takes it, or from - for standard input."`
	definitionFlags
	output
}

type definitionFlags struct {
	Title      string    `group:"Any poll" placeholder:"TEXT" help:"The question, or what is on offer."`
	Capacity   int       `group:"Any poll" placeholder:"N" help:"Seats in all."`
	OpensAt    time.Time `group:"Any poll" placeholder:"TIME" help:"When it opens, such as 2027-03-02T09:00:00+09:00."`
	ClosesAt   time.Time `group:"Any poll" placeholder:"TIME" help:"When it closes."`
	WhenFull   string    `group:"Any poll" placeholder:"close|stay_open" help:"Whether the last seat ends the poll (the default), or changes and withdrawals go on."`
	MaxChoices int       `group:"Any poll" placeholder:"N" help:"Choices on a ballot: 1 by default, and unlimited for an appointment."`
	Public     bool      `group:"Any poll" help:"Let anyone read the poll."`

	Option         []string       `group:"A vote" sep:"none" placeholder:"ID=LABEL" help:"An option; repeat it for each."`
	OptionCapacity map[string]int `group:"A vote" placeholder:"ID=N" help:"The most ballots that may choose an option."`

	TimeZone        string `group:"An appointment" placeholder:"ZONE" help:"An IANA zone, such as Asia/Seoul."`
	From            string `group:"An appointment" placeholder:"DATE" help:"The first day."`
	To              string `group:"An appointment" placeholder:"DATE" help:"The last day, which is included."`
	DayStart        string `group:"An appointment" placeholder:"HH:MM" help:"00:00 by default."`
	DayEnd          string `group:"An appointment" placeholder:"HH:MM" help:"24:00 by default."`
	SlotMinutes     int    `group:"An appointment" placeholder:"N" help:"30 by default."`
	DurationMinutes int    `group:"An appointment" placeholder:"N" help:"The length of the meeting; one slot by default."`
}

func (createCmd) Help() string {
	return `With options it is a vote, with days an appointment, and with neither a plain sign-up. The same command is safe to run again.

Examples:

  headcount polls create coupons --title 'Free coffee' --capacity 100
  headcount polls create bags --title 'Which bag?' --capacity 1000 \
    --option a=Tote --option b=Backpack --option-capacity a=300
  headcount polls create meetup --title 'When shall we meet?' --capacity 10 \
    --time-zone Asia/Seoul --from 2027-03-02 --to 2027-03-06 \
    --day-start 09:00 --day-end 18:00 --duration-minutes 60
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
	return show(c.output, reply.Body, func(t *table) {
		if reply.Status == http.StatusOK && reply.Repeats == 0 {
			t.line("This poll exists already, and is unchanged.\n")
		}
		drawPoll(t, reply.Body)
	})
}

func (c createCmd) definition(ctx context.Context) (json.RawMessage, error) {
	if c.File == "" {
		return c.encode()
	}
	if !reflect.ValueOf(c.definitionFlags).IsZero() {
		return nil, errors.New("describe the poll with --file or with flags, not both")
	}
	definition, err := readFile(ctx, c.File, userfile.JSON)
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
		Title: f.Title, Capacity: f.Capacity, MaxChoices: f.MaxChoices, OpensAt: f.OpensAt, ClosesAt: f.ClosesAt,
		WhenFull: poll.WhenFull(cmp.Or(f.WhenFull, string(poll.CloseWhenFull))), Public: f.Public,
	}
	for _, option := range f.Option {
		id, label, _ := strings.Cut(option, "=")
		definition.Options = append(definition.Options, poll.Option{ID: id, Label: label, Capacity: f.OptionCapacity[id]})
	}
	for id, capacity := range f.OptionCapacity {
		if capacity < 1 || !slices.ContainsFunc(definition.Options, func(option poll.Option) bool { return option.ID == id }) {
			return nil, fmt.Errorf("--option-capacity %s=%d must give 1 or more to the id of an --option", id, capacity)
		}
	}
	schedule := poll.Schedule{TimeZone: f.TimeZone, From: f.From, To: f.To, DayStart: f.DayStart, DayEnd: f.DayEnd, SlotMinutes: f.SlotMinutes, DurationMinutes: f.DurationMinutes}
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
