package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"headcount/infra/client"
	"headcount/infra/headcount/internal/userfile"
	"headcount/shared/platform/name"
	"headcount/shared/platform/sheet"
)

type inviteCmd struct {
	onPoll
	Voters   []string      `arg:"" optional:"" name:"voter" help:"Voter ids."`
	File     string        `short:"f" placeholder:"FILE" help:"Read voters from a file, or from - for standard input: one on each line, or CSV with a voter or email column."`
	Column   string        `placeholder:"NAME" help:"The file's column of voters, if it has another name."`
	ValidFor time.Duration `default:"168h" help:"How long the links work."`
	Output   string        `short:"o" placeholder:"FILE" help:"Write CSV to this file, or to - for standard output."`
	output
}

func (inviteCmd) Help() string {
	return `Whoever has a link votes as that voter. Nothing is stored or sent, and a voter who is named twice gets one link.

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
	expires := time.Now().Add(c.ValidFor).UTC().Truncate(time.Second)
	links := p.Invite(ctx, voters, expires)
	if c.JSON || c.Output != "" {
		return listing[client.Link]{name: "invitations", size: len(voters), items: links, csv: writeLinks}.export(c.output, destination{c.Output})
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

// voters lists those of the arguments and then those of the file, once each.
func (c inviteCmd) voters(ctx context.Context) ([]string, error) {
	given := c.Voters
	if c.File != "" {
		listed, err := readFile(ctx, c.File, func(r io.Reader) ([]string, error) { return userfile.Voters(r, c.Column) })
		if err != nil {
			return nil, fmt.Errorf("no links were made from %s:\n%w", c.File, err)
		}
		given = append(given, listed...)
	}
	if len(given) == 0 {
		return nil, errors.New("name the voters as arguments, or with --file")
	}
	var voters []string
	seen := map[string]bool{}
	for i, text := range given {
		voter, err := name.Voter(text)
		if err != nil {
			return nil, fmt.Errorf("voter %d: %w", i+1, err)
		}
		if !seen[voter] {
			seen[voter], voters = true, append(voters, voter)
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
