package counterapi

import (
	"context"
	"fmt"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/web"
)

const (
	// maxBatchBytes holds 500 keys of full length, also if their encoder escapes all that is not ASCII.
	maxBatchBytes = 1 << 20
	// batches starts the idempotency keys of batches, which so never meet those of single visits.
	batches = "batch\n"
)

// Batch is many visits to one group.
type Batch struct {
	Visits []BatchEntry `json:"visits" nullable:"false" maxItems:"500" doc:"A key may come more than once."`
}

// BatchEntry is some visits to one counter.
type BatchEntry struct {
	Key    string         `json:"key" doc:"Up to 512 bytes of UTF-8 without control characters."`
	Device counter.Device `json:"device,omitempty" enum:"pc,mobile" doc:"pc by default."`
	By     int64          `json:"by,omitempty" minimum:"1" maximum:"1000000" doc:"So many visits; 1 by default."`
}

type batchParams struct {
	Group          string `path:"group"`
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"512" doc:"A repeat within ten minutes counts once."`
	Body           Batch
}

func (a api) batch(ctx context.Context, in *batchParams) (*web.Reply[Counts], error) {
	if err := name.CheckID("group", in.Group); err != nil {
		return nil, err
	}
	var request counter.Token
	if in.IdempotencyKey != "" {
		request = counter.Token{Value: batches + in.IdempotencyKey, Life: counter.IdempotencyWindow}
	}
	visits := make([]counter.Visit, len(in.Body.Visits))
	for i, entry := range in.Body.Visits {
		key, err := name.Key(entry.Key)
		if err != nil {
			return nil, fault.InvalidField(fmt.Sprintf("visits[%d].key", i), "visits[%d].%v", i, err)
		}
		visits[i] = counter.Visit{
			ID: counter.ID{Group: in.Group, Key: key}, By: entry.Device.Visits(max(entry.By, 1)), Request: request,
		}
	}
	counts, err := a.counters.VisitAll(ctx, visits)
	return &web.Reply[Counts]{Body: Counts{Counters: counts}}, err
}
