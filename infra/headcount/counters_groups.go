package main

import (
	"context"
	"errors"
	"slices"

	"headcount/client"
)

type groupsCmd struct {
	remote
	output
}

func (groupsCmd) Help() string {
	return `A group is listed from its first flush.

Example:

  headcount counters groups`
}

func (c groupsCmd) Run(ctx context.Context) error {
	deployment, err := c.dialCounters(ctx)
	if err != nil {
		return err
	}
	groups, err := client.Collect(deployment.Groups(ctx), 0)
	if err != nil {
		return err
	}
	return showList(c.output, "groups", groups, func(t *table) {
		if len(groups) == 0 {
			t.line("There are no groups yet. A group is listed from its first flush.")
		}
		for _, group := range groups {
			t.line(group.ID)
		}
	})
}

type totalsCmd struct {
	inGroup
	output
}

func (totalsCmd) Help() string {
	return `The sums are those of the last flush. "counters history GROUP" gives them by day.

Example:

  headcount counters totals blog`
}

func (c totalsCmd) Run(ctx context.Context) error {
	group, err := c.open(ctx)
	if err != nil {
		return err
	}
	totals, err := group.Totals(ctx)
	if err != nil {
		return err
	}
	return show(c.output, totals, func(t *table) {
		t.row(slices.Concat([]string{"GROUP"}, countHeader[1:])...)
		t.row(countCells(client.Count{
			Key: c.Group, Total: totals.Total, PC: totals.PC, Mobile: totals.Mobile, Other: totals.Other, Today: totals.Today,
		})...)
	})
}

type changesCmd struct {
	inGroup
	Cursor string `help:"The cursor that the last run printed. Without one, every counter is printed."`
	Limit  int    `short:"n" default:"100000" help:"The most counters to print. The cursor leads to the rest."`
	output
}

func (changesCmd) Help() string {
	return `It ends with the next cursor, which lasts a week. No change is missed, and a counter may come twice.

Example:

  headcount counters changes blog --cursor "$CURSOR" --json`
}

func (c changesCmd) Run(ctx context.Context) error {
	if c.Limit < 1 {
		return errors.New("--limit must be 1 or more")
	}
	group, err := c.open(ctx)
	if err != nil {
		return err
	}
	all := client.Changes{Counters: []client.Change{}, Cursor: c.Cursor, More: true}
	for all.More && len(all.Counters) < c.Limit {
		page, err := group.Changes(ctx, all.Cursor, c.Limit-len(all.Counters))
		if err != nil {
			return err
		}
		all.Counters, all.Cursor, all.More = append(all.Counters, page.Counters...), page.Cursor, page.More
	}
	return show(c.output, all, func(t *table) { drawChanges(t, all) })
}

func drawChanges(t *table, changes client.Changes) {
	if len(changes.Counters) == 0 {
		t.line("No counter has changed.")
	} else {
		t.row(countHeader...)
	}
	for _, change := range changes.Counters {
		cells := countCells(change.Count)
		if change.Deleted {
			cells = append(cells, "deleted")
		}
		t.row(cells...)
	}
	if changes.More {
		t.line("There are more.")
	}
	t.line("Go on with --cursor " + changes.Cursor)
}
