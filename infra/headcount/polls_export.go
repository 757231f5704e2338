package main

import (
	"context"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"headcount/client"
	"headcount/shared/platform/sheet"
)

type exportBallotsCmd struct {
	onPoll
	Option string `placeholder:"ID" help:"Only the ballots that chose this option."`
	State  string `enum:",seated,held" default:"" placeholder:"STATE" help:"Only those that are seated, or held."`
	destination
	output
}

func (exportBallotsCmd) Help() string {
	return `It takes a poll of any size, and lists the ballots that are seated or held; "polls waitlist" has the rest.
While people vote, the file shows each ballot as it was when its page was read.

Examples:

  headcount polls export bags -o ballots.csv
  headcount polls export concert --option balcony --state seated`
}

func (c exportBallotsCmd) Run(ctx context.Context) error {
	p, view, err := c.read(ctx)
	if err != nil {
		return err
	}
	only, size := client.BallotFilter{Option: c.Option, State: c.State}, view.Taken
	if only != (client.BallotFilter{}) || view.MaxSeats > 1 {
		size = -1
	}
	return ballotListing(view, size, onceEach(p.Ballots(ctx, only))).export(c.output, c.destination)
}

// onceEach leaves out the second listing of a ballot, which an erasure between two pages moves to the end of the list.
func onceEach(ballots iter.Seq2[client.Ballot, error]) iter.Seq2[client.Ballot, error] {
	return func(yield func(client.Ballot, error) bool) {
		seen := map[string]bool{}
		for ballot, err := range ballots {
			if !seen[ballot.ID] && !yield(ballot, err) {
				return
			}
			seen[ballot.ID] = true
		}
	}
}

// ballotListing has the columns of the API's own download, which is only for a poll that fits in one reply.
func ballotListing(view client.View, size int, ballots iter.Seq2[client.Ballot, error]) listing[client.Ballot] {
	header := []string{
		"id", "voter", "choices", "cast_at", "updated_at", "state", "name", "code", "labels", "seats", "expires_at",
	}
	cells := func(b client.Ballot) []string {
		var labels []string
		for _, option := range view.Options {
			if slices.Contains(b.Choices, option.ID) {
				labels = append(labels, option.Label)
			}
		}
		return []string{
			b.ID, orZero(b.Voter), strings.Join(b.Choices, " "), exactTime(b.CastAt), exactTime(b.UpdatedAt), b.State,
			b.Name, b.Code.Text, sheet.NotADate(strings.Join(labels, "; ")), strconv.Itoa(max(b.Seats, 1)),
			exactTime(b.ExpiresAt),
		}
	}
	return listing[client.Ballot]{name: "ballots", size: size, items: ballots, csv: csvOf(header, cells)}
}

// exactTime is empty for the zero time.
func exactTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.RFC3339Nano)
}

// csvOf writes a header, and then a row for each item.
func csvOf[T any](header []string, cells func(T) []string) func(io.Writer, iter.Seq2[T, error]) error {
	return func(w io.Writer, items iter.Seq2[T, error]) error {
		rows, err := sheet.NewWriter(w, header...)
		if err != nil {
			return err
		}
		for item, err := range items {
			if err == nil {
				err = rows.Row(cells(item)...)
			}
			if err != nil {
				return err
			}
		}
		return rows.Flush()
	}
}
