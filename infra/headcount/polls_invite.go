package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"headcount/client"
	"headcount/infra/headcount/internal/userfile"
	"headcount/shared/platform/name"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// maxLinkLife is the API's own limit.
	maxLinkLife = 400 * day
)

type inviteCmd struct {
	onPoll
	Voters []string `arg:"" optional:"" name:"voter" help:"Voter ids."`
	File   string   `short:"f" placeholder:"FILE" help:"Read voters from a list or a CSV file; - is standard input."`
	Column string   `placeholder:"NAME" help:"The file's column of voters, if it is not named voter or email."`
	fileEncoding
	ValidFor *time.Duration `placeholder:"DURATION" help:"How long the links work, up to 9600h (400 days). By default until a day after the poll closes, and at least a week from now or from its opening."`
	Output   string         `short:"o" placeholder:"FILE" help:"Write CSV to this file, or to - for standard output."`
	output
}

func (inviteCmd) Help() string {
	return `Whoever has a link votes as that voter, in this poll and not in a later one with its id. Nothing is stored
or mailed. A voter who is named twice gets one link, and mail addresses that differ only in case are one voter.

A file has one voter on each line, or is a table with a column such as voter or email. Of "Ann <ann@example.org>" the
address is the voter. A row of a table is one voter, under its first address.

` + fileRules + `

Examples:

  headcount polls invite bags voter-1 voter-2
  headcount polls invite bags --file members.csv --valid-for 48h -o links.csv`
}

func (c inviteCmd) Run(ctx context.Context) error {
	if c.ValidFor != nil && (*c.ValidFor < time.Minute || *c.ValidFor > maxLinkLife) {
		return errors.New("--valid-for must be from 1m to 9600h, which is 400 days")
	}
	voters, err := c.voters(ctx)
	if err != nil {
		return err
	}
	p, view, err := c.read(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	expires := linkExpiry(view, now, c.ValidFor).UTC().Truncate(time.Second)
	remark(linkWarnings(view, now, expires)...)
	links := p.Invite(ctx, voters, expires)
	if c.JSON || c.Output != "" {
		csv := csvOf([]string{"voter", "link", "expires_at"}, func(link client.Link) []string {
			return []string{link.Voter, link.URL, link.ExpiresAt.Format(time.RFC3339)}
		})
		list := listing[client.Link]{name: "invitations", size: len(voters), items: links, csv: csv}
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

// linkExpiry by default outlasts the poll, as far as the API allows. The day after the close lets a winner read the
// receipt. The hour below the limit allows for a clock that is ahead of the deployment's.
func linkExpiry(view client.View, now time.Time, validFor *time.Duration) time.Time {
	if validFor != nil {
		return now.Add(*validFor)
	}
	life := max(week, view.OpensAt.Add(week).Sub(now), view.ClosesAt.Add(day).Sub(now))
	return now.Add(min(life, maxLinkLife-time.Hour))
}

// linkWarnings says if links would not last for as long as the poll takes ballots.
func linkWarnings(view client.View, now, expires time.Time) []string {
	warn := func(event string, at time.Time) []string {
		advice := "Leave --valid-for out for links that last long enough."
		if !linkExpiry(view, now, nil).After(at) {
			advice = "Links last 400 days at most, so invite again nearer the time."
		}
		return []string{fmt.Sprintf("Warning: these links expire at %s, before the poll %s at %s. %s",
			expires.Format(time.RFC3339), event, at.UTC().Format(time.RFC3339), advice)}
	}
	switch {
	case view.Status == client.Closed:
		return []string{"Warning: the poll is closed, so nobody can vote with these links."}
	case !expires.After(view.OpensAt):
		return warn("opens", view.OpensAt)
	case expires.Before(view.ClosesAt):
		return warn("closes", view.ClosesAt)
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
