package outboxtable

import (
	"context"
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

// scrubPage is how many events Scrub reads in one call.
const scrubPage = 1000

// Scrub takes a voter's id and name out of every stored event of the receipts for which erased is true. erased may be
// called from several goroutines.
//
// Deliverers move events meanwhile, so it reads in the direction in which they move: from queue to queue, and within
// Retries towards later times. An event that moves after it was read fails the write, and all is read again.
func (t Table) Scrub(ctx context.Context, voter string, erased func(poll, receipt string) (bool, error)) error {
	return fault.RetryDo(ctx, t.Timing, func() error {
		// A resend leads from GivenUp back to New.
		for _, q := range []Queue{GivenUp, New, Retries, GivenUp} {
			var readers errgroup.Group
			for _, partition := range q.partitions() {
				readers.Go(func() error { return t.scrubPartition(ctx, partition, voter, erased) })
			}
			if err := readers.Wait(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t Table) scrubPartition(
	ctx context.Context, partition, voter string, erased func(poll, receipt string) (bool, error),
) error {
	for event, err := range t.read(ctx, dynamo.Range{Partitions: []string{partition}, Backward: true, Limit: scrubPage}) {
		if err != nil {
			return err
		}
		about := event.About()
		if about.Voter != voter {
			continue
		}
		gone, err := erased(about.Poll, about.Receipt)
		if err != nil {
			return err
		}
		if !gone {
			continue
		}
		body, err := withoutVoter(event.Body)
		if err != nil {
			return err
		}
		scrub := new(dynamo.Edit).Require(dynamo.Exists).Set("body", dynamo.S(string(body)))
		if err := t.DB.Update(ctx, scrub.On(event.Key)); err != nil {
			return err
		}
	}
	return nil
}

// About is what an event's body says of it.
type About struct{ Type, Poll, Receipt, Voter string }

// About reads the body.
func (e Event) About() About {
	var body struct {
		Type string
		Data struct {
			Poll   string
			Ballot struct{ ID, Voter string }
		}
	}
	_ = json.Unmarshal(e.Body, &body) // A body of any other shape is about nobody.
	return About{Type: body.Type, Poll: body.Data.Poll, Receipt: body.Data.Ballot.ID, Voter: body.Data.Ballot.Voter}
}

// withoutVoter leaves the ballot as that of an erased voter reads, and keeps every other field as it was written.
func withoutVoter(text []byte) ([]byte, error) {
	var body struct {
		Type      json.RawMessage `json:"type"`
		Timestamp json.RawMessage `json:"timestamp"`
		Data      struct {
			Poll     json.RawMessage            `json:"poll"`
			Ballot   map[string]json.RawMessage `json:"ballot"`
			Sequence json.RawMessage            `json:"sequence"`
		} `json:"data"`
	}
	if err := json.Unmarshal(text, &body); err != nil {
		return nil, err
	}
	body.Data.Ballot["voter"] = json.RawMessage("null")
	delete(body.Data.Ballot, "name")
	return json.Marshal(body)
}
