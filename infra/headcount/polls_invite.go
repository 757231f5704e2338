package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	client "headcount/infra/clients/go"
	"headcount/infra/headcount/internal/userfile"
	"headcount/shared/platform/name"
	"headcount/shared/platform/sheet"
	"headcount/shared/poll"
)

type inviteCmd struct {
	onPoll
	Voters []string `arg:"" optional:"" name:"voter" help:"Voter ids."`
	File   string   `short:"f" placeholder:"FILE" help:"Read voters from a list or a CSV file; - is standard input."`
	Column string   `placeholder:"NAME" help:"The file's column of voters, if it is not voter or the mail addresses."`
	fileEncoding
	ValidFor time.Duration `default:"168h" help:"How long the links work."`
	Output   string        `short:"o" placeholder:"FILE" help:"Write CSV to this file, or to - for standard output."`
	output
}

func (inviteCmd) Help() string {
	return `Whoever has a link votes as that voter. Nothing is stored or sent. A voter who is named twice gets one link,
and mail addresses that differ only in case are one voter. Every line of the file that gets no link is named.

Examples:

  headcount polls invite bags voter-1 voter-2
  headcount polls invite bags --file members.csv --valid-for 48h -o links.csv`
}

func (c inviteCmd) Run(ctx context.Context) error {
	if c.ValidFor < time.Minute {
		return errors.New("--valid-for must be 1m or more")
	}
	voters, err := c.voters(ctx)
	if err != nil {
		return err
	}
	p, err := c.open(ctx)
	if err != nil {
		return err
	}
	view, err := p.Read(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	expires := now.Add(c.ValidFor).UTC().Truncate(time.Second)
	remark(linkWarnings(view, now, expires)...)
	links := p.Invite(ctx, voters, expires)
	if c.JSON || c.Output != "" {
		list := listing[client.Link]{name: "invitations", size: len(voters), items: links, csv: writeLinks}
		return list.export(c.output, destination{c.Output})
	}
	all, err := client.Collect(links, 0)
	if err != nil {
		return err
	}
	return show(c.output, all, func(t *table) {
		t.row("VOTER", "LINK (until "+expires.Format(time.RFC3339)+")")
		for _, link := range all {
			t.row(link.Voter, link.URL)
		}
	})
}

// linkWarnings says if links would not last for as long as the poll takes ballots.
func linkWarnings(view poll.View, now, expires time.Time) []string {
	const day = 24 * time.Hour
	warn := func(event string, at, enough time.Time) []string {
		return []string{fmt.Sprintf("Warning: these links expire at %s, before the poll %s at %s. Pass --valid-for %dh.",
			expires.Format(time.RFC3339), event, at.UTC().Format(time.RFC3339), enough.Sub(now)/time.Hour+1)}
	}
	// A day after the close lets a winner read the receipt. A poll with no close gets a week from its opening.
	enough := view.OpensAt.Add(7 * day)
	if !view.ClosesAt.IsZero() {
		enough = view.ClosesAt.Add(day)
	}
	switch {
	case view.Status == poll.Closed:
		return []string{"Warning: the poll is closed, so nobody can vote with these links."}
	case !expires.After(view.OpensAt):
		return warn("opens", view.OpensAt, enough)
	case expires.Before(view.ClosesAt):
		return warn("closes", view.ClosesAt, enough)
	}
	return nil
}

// voters lists those of the arguments and then those of the file, once each.
func (c inviteCmd) voters(ctx context.Context) ([]string, error) {
	given := c.Voters
	if c.File != "" {
		read := func(file userfile.File) (userfile.List, error) { return userfile.Voters(file, c.Column) }
		list, err := parseFile(ctx, c.File, c.fileEncoding, read)
		if err != nil {
			return nil, fmt.Errorf("no links were made from %s:\n%w", c.File, err)
		}
		remark(list.Notes...)
		given = append(given, list.Items...)
	}
	if len(given) == 0 {
		return nil, errors.New("name the voters as arguments, or with --file")
	}
	var voters []string
	spelling := map[string]string{}
	for i, text := range given {
		voter, err := name.Voter(text)
		if err != nil {
			return nil, fmt.Errorf("voter %d: %w", i+1, err)
		}
		if first, seen := spelling[userfile.Person(voter)]; !seen {
			spelling[userfile.Person(voter)], voters = voter, append(voters, voter)
		} else if first != voter {
			remark(fmt.Sprintf("Left out %s: it differs only in case from %s, and they are one voter.", voter, first))
		}
	}
	return voters, nil
}

func writeLinks(w io.Writer, links iter.Seq2[client.Link, error]) error {
	rows, err := sheet.NewWriter(w, "voter", "link", "expires_at")
	if err != nil {
		return err
	}
	for link, err := range links {
		if err != nil {
			return err
		}
		if err := rows.Row(link.Voter, link.URL, link.ExpiresAt.Format(time.RFC3339)); err != nil {
			return err
		}
	}
	return rows.Flush()
}
