package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"headcount/client"
	"headcount/infra/headcount/internal/userfile"
)

type createCmd struct {
	onPoll
	File string `short:"f" placeholder:"FILE" help:"Read the API's JSON from a file, or from - for standard input."`
	fileEncoding
	definitionFlags
	output
}

type definitionFlags struct {
	Title       string  `group:"Any poll" placeholder:"TEXT" help:"The question, or what is on offer."`
	Description string  `group:"Any poll" placeholder:"TEXT" help:"Plain text under the title."`
	Capacity    int     `group:"Any poll" placeholder:"N" help:"Seats in all."`
	OpensAt     instant `group:"Any poll" placeholder:"TIME" help:"When it opens, as 2027-03-02T09:00:00+09:00."`
	ClosesAt    instant `group:"Any poll" placeholder:"TIME" help:"When it closes."`
	WhenFull    string  `group:"Any poll" placeholder:"MODE" help:"close, or stay_open to let seated voters change and withdraw while it is full. By default stay_open with a waiting list, holds or days, and otherwise close."`
	MaxChoices  int     `group:"Any poll" placeholder:"N" help:"Choices on a ballot: 1, or any for an appointment."`
	Public      bool    `group:"Any poll" help:"Let anyone read the poll."`

	Guests           bool `group:"One link for everyone" help:"Let anyone with the link take part. Implies --public."`
	GuestsPerAddress int  `group:"One link for everyone" placeholder:"N" help:"Guests from one address; 50 by default."`

	Waitlist       int  `group:"A drop" placeholder:"N" help:"How many ballots may wait for seats."`
	Final          bool `group:"A drop" help:"A seated voter can neither change nor withdraw."`
	Codes          bool `group:"A drop" help:"Give each seated voter an uploaded code. Implies --final."`
	RecordRefusals bool `group:"A drop" help:"Keep each voter's first refusal, at one write each."`
	Notify         bool `group:"A drop" help:"Send ballot events to the deployment's webhook."`

	HoldSeconds int `group:"A sale" placeholder:"N" help:"Hold each new seat for this long, up to 604800 (a week), until polls confirm makes it final."`
	MaxSeats    int `group:"A sale" placeholder:"N" help:"The most seats on one ballot, up to 10; 1 by default."`

	Option         []string       `group:"A vote" sep:"none" placeholder:"ID=LABEL" help:"An option; repeat it for each."`
	OptionCapacity map[string]int `group:"A vote" placeholder:"ID=N" help:"The most seats for an option."`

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
	return `With options it is a vote, with days an appointment, and with neither a plain sign-up. --hold-seconds
makes a vote or a sign-up a sale. The same command is safe to run again; another definition under the same id is
refused.

Examples:

  headcount polls create coupons --title 'Free coffee' --capacity 100
  headcount polls create bags --title 'Which bag?' --capacity 1000 \
    --option a=Tote --option b=Backpack --option-capacity a=300
  headcount polls create meetup --title 'When shall we meet?' --capacity 10 \
    --time-zone Asia/Seoul --from 2027-03-02 --to 2027-03-06 \
    --day-start 09:00 --day-end 18:00 --duration-minutes 60 \
    --guests --show-names
  headcount polls create drop --title 'Launch coupon' --capacity 1000 \
    --waitlist 300 --codes --record-refusals
  headcount polls create concert --title 'Spring concert' --capacity 1000 \
    --hold-seconds 600 --max-seats 4 --waitlist 500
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
	result, err := p.CreateFromJSON(ctx, definition)
	if client.CodeOf(err) == "poll_exists" {
		return fmt.Errorf("the poll %s exists, and was made from another definition; choose another id, or "+
			"change it with `polls edit`", c.ID)
	} else if err != nil {
		return err
	}
	warn(result.Value, time.Now())
	return show(c.output, result.Value, func(t *table) {
		if !result.Created && result.Repeats == 0 {
			t.line("This poll exists already, and is unchanged.\n")
		}
		drawPoll(t, p, result.Value)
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
	definition := client.Definition{
		Title: f.Title, Description: f.Description, Capacity: f.Capacity, MaxChoices: f.MaxChoices,
		OpensAt: time.Time(f.OpensAt), ClosesAt: time.Time(f.ClosesAt), WhenFull: client.WhenFull(f.WhenFull),
		Public: f.Public, Guests: f.Guests, GuestsPerAddress: f.GuestsPerAddress, ShowNames: f.ShowNames,
		Waitlist: f.Waitlist, Final: f.Final, Codes: f.Codes, RecordRefusals: f.RecordRefusals, Notify: f.Notify,
		HoldSeconds: f.HoldSeconds, MaxSeats: f.MaxSeats,
	}
	var err error
	if definition.Options, err = parseOptions(f.Option, f.OptionCapacity, nil); err != nil {
		return nil, err
	}
	schedule := client.Schedule{
		TimeZone: f.TimeZone, From: f.From, To: f.To, DayStart: f.DayStart, DayEnd: f.DayEnd,
		SlotMinutes: f.SlotMinutes, DurationMinutes: f.DurationMinutes,
	}
	if schedule != (client.Schedule{}) {
		if f.TimeZone == "" || f.From == "" || f.To == "" {
			return nil, errors.New("an appointment needs --time-zone, --from and --to")
		}
		definition.Schedule = &schedule
	}
	return json.Marshal(definition)
}

// parseOptions joins --option and --option-capacity. A capacity alone adds no option: its id may be a typo.
func parseOptions(labelled []string, capacities map[string]int, known []client.OptionTally) ([]client.Option, error) {
	var options []client.Option
	for _, option := range labelled {
		id, label, _ := strings.Cut(option, "=")
		options = append(options, client.Option{ID: id, Label: label, Capacity: capacities[id]})
	}
	for _, id := range slices.Sorted(maps.Keys(capacities)) {
		given := slices.ContainsFunc(options, func(o client.Option) bool { return o.ID == id })
		exists := slices.ContainsFunc(known, func(o client.OptionTally) bool { return o.ID == id })
		if capacities[id] < 1 || !given && !exists {
			return nil, fmt.Errorf("--option-capacity %s=%d must give 1 or more to the id of an option", id, capacities[id])
		}
		if !given {
			options = append(options, client.Option{ID: id, Capacity: capacities[id]})
		}
	}
	return options, nil
}

// warn names what the API accepts, but the owner of a poll is unlikely to mean.
func warn(view client.View, now time.Time) {
	say := func(text string) { remark("Warning: " + text) }
	if !view.ClosesAt.IsZero() && view.ClosesAt.Before(now) {
		say("the closing time has passed, so the poll takes no ballots. Move it with `polls edit --closes-at`.")
	}
	if last := len(view.Slots) - 1; last >= 0 && view.Slots[last].Start.Before(now) {
		say("every slot is in the past.")
	}
	labelled := map[string]string{}
	for _, option := range view.Options {
		if twin, taken := labelled[option.Label]; taken {
			say(fmt.Sprintf("the options %s and %s have the same label, so voters cannot tell them apart.", twin, option.ID))
		}
		labelled[option.Label] = option.ID
	}
}
