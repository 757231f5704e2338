package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"strings"

	"headcount/shared/counter/countertable"
	"headcount/shared/migrate/oldpolls"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/poll/polltable"
	"headcount/shared/task"
)

// rereads is how often a poll that moves is read again by itself, before the dump gives up on it.
const rereads = 5

// stage orders a dump so that a deployment which is idle, and not stopped, can be restored into: a poll appears only
// once it is whole, and a task or an event only once every poll has.
type stage int

const (
	inert stage = iota
	visible
	active
)

func stageOf(key dynamo.Key) stage {
	if kind, _ := task.Named(key); kind != "" || outboxtable.IsEvent(key) {
		return active
	}
	if part, ofAPoll := polltable.PartOf(key); ofAPoll && part.Kind == polltable.PollItems {
		return visible
	}
	return inert
}

// held is where the spool keeps the items of a later stage. No poll has such an owner.
func (s stage) held() polltable.Part { return polltable.Part{Owner: fmt.Sprint("#stage ", int(s))} }

var corrections = polltable.Part{Owner: "#corrections"}

// Dumped is what a dump holds.
type Dumped struct{ Items, Polls int }

type dumper struct {
	Table
	spool *spool
	file  *fileWriter
}

// Dump writes all that the table holds for users, and changes nothing. A scan under traffic sees each item at another
// moment, so each poll is rebuilt from its ballots on the way out. Restore does the same for the groups of counters.
// What deleted polls have left behind is left out.
func (t Table) Dump(ctx context.Context, to io.Writer) (dumped Dumped, err error) {
	defer t.Progress.End()
	d := dumper{Table: t}
	if d.spool, err = newSpool(); err != nil {
		return dumped, err
	}
	defer d.spool.close()
	if d.file, err = beginFile(to, t.Host.Now()); err != nil {
		return dumped, err
	}
	// Events are read before ballots, so that none tells of a move that the dump lacks.
	if err := d.copy(outboxtable.Table{DB: t.DB}.Items(ctx), nil); err != nil {
		return dumped, err
	}
	if err := t.sortOut(ctx, d.spool, func(item dynamo.Item) error {
		if outboxtable.IsEvent(item.Key()) || !countertable.InDump(item.Key()) {
			return nil
		}
		return d.add(item)
	}); err != nil {
		return dumped, err
	}
	var moved []string
	if err := t.polls(ctx, d.spool, func(p poll.Poll, item dynamo.Item) error {
		err := d.addPoll(ctx, p, item)
		if errors.Is(err, polltable.ErrConflict) {
			moved, err = append(moved, fmt.Sprintf("poll %s: %v", p.ID, err)), nil
		}
		return err
	}); err != nil {
		return dumped, err
	}
	if len(moved) > 0 {
		return dumped, fmt.Errorf("a poll moved too much to be dumped, in each of %d reads:\n%s\n"+
			"Dump again when it is quieter. If nothing is moving it, run `headcount repair`",
			1+rereads, strings.Join(moved, "\n"))
	}
	return d.finish()
}

func (d dumper) finish() (Dumped, error) {
	for _, later := range []stage{visible, active} {
		for line, err := range d.spool.lines(later.held()) {
			if err == nil {
				err = d.file.write(line)
			}
			if err != nil {
				return Dumped{}, err
			}
		}
	}
	return Dumped{Items: d.file.items, Polls: len(d.spool.parts[visible.held()])}, d.file.end()
}

func (d dumper) add(item dynamo.Item) error {
	if stage := stageOf(item.Key()); stage != inert {
		return d.spool.add(stage.held(), item)
	}
	return d.file.writeItem(item)
}

func (d dumper) copy(items iter.Seq2[dynamo.Item, error], except map[dynamo.Key]bool) error {
	for item, err := range items {
		if err == nil && !except[item.Key()] {
			err = d.add(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errMoved = errors.New("the scan saw the poll move")

// addPoll takes a poll as the scan saw it if all of that agrees. Otherwise it reads the poll again, which takes far
// less time than the scan did, and corrects what derives from its ballots.
func (d dumper) addPoll(ctx context.Context, p poll.Poll, item dynamo.Item) error {
	if p.Deleting {
		return nil
	}
	// An erasure moves a ballot to the anonymous ones, and a scan can pass both places while it is in the other.
	err := d.reload(ctx, p, polltable.AnonymousItems)
	if err == nil {
		_, err = d.rebuildOf(ctx, p, d.spool, func(dynamo.Write) error { return errMoved }).Run()
	}
	replaced := map[dynamo.Key]bool{}
	correct := func(w dynamo.Write) error {
		if replaced[w.Key] = true; w.Delete {
			return nil
		}
		item := dynamo.Item{"pk": dynamo.S(w.Key.PK), "sk": dynamo.S(w.Key.SK)}
		maps.Copy(item, w.Put)
		return d.spool.add(corrections, item)
	}
	defer delete(d.spool.parts, corrections)
	for i := 0; i < rereads && (errors.Is(err, errMoved) || errors.Is(err, polltable.ErrConflict)); i++ {
		if p, item, err = d.reread(ctx, p); err != nil || item == nil {
			return err
		}
		clear(replaced)
		delete(d.spool.parts, corrections)
		_, err = d.rebuildOf(ctx, p, d.spool, correct).Run()
	}
	for _, part := range polltable.Parts(p) {
		// The shared tally is a cache.
		if err == nil && part.Kind != polltable.TallyItems {
			err = d.copy(d.spool.items(part), replaced)
		}
	}
	if err == nil {
		err = d.copy(d.spool.items(corrections), nil)
	}
	if err != nil || replaced[item.Key()] {
		return err
	}
	return d.add(item)
}

// reread replaces the spool's copy of a poll's codes, ballots and layout. The item is nil if the poll has been deleted.
//
// The order leaves nothing unexplained. A code that has been given is read before the shelf that it left and the ballot
// that got it. An erased ballot is found in one place or both. The poll's own item knows every option and block that a
// ballot names.
func (d dumper) reread(ctx context.Context, scanned poll.Poll) (poll.Poll, dynamo.Item, error) {
	err := d.reload(ctx, scanned,
		polltable.CodeItems, polltable.ShelfItems, polltable.VoterItems, polltable.AnonymousItems)
	if err != nil {
		return scanned, nil, err
	}
	item, err := d.DB.Get(ctx, polltable.PollKey(scanned.ID))
	if len(item) == 0 {
		return scanned, nil, err
	}
	p, err := oldpolls.AnyPoll(item)
	if err != nil || p.Deleting || p.Incarnation != scanned.Incarnation {
		return scanned, nil, err
	}
	part := polltable.Part{Owner: p.Incarnation, Kind: polltable.LayoutItems}
	delete(d.spool.parts, part)
	layout, err := d.DB.GetAll(ctx, polltable.LayoutKeys(p))
	for _, item := range layout {
		err = errors.Join(err, d.spool.add(part, item))
	}
	return p, item, err
}

func (d dumper) reload(ctx context.Context, p poll.Poll, kinds ...polltable.PartKind) error {
	for _, kind := range kinds {
		part := polltable.Part{Owner: p.Incarnation, Kind: kind}
		delete(d.spool.parts, part)
		for item, err := range polltable.ReadPart(ctx, d.DB, p, kind) {
			if err == nil {
				err = d.spool.add(part, item)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
