package countertable

import (
	"strings"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
)

var (
	counterKind = dynamo.NewKind[counterItem]("counter", 2)
	dayKind     = dynamo.NewKind[dayItem]("counter's day", 1)
)

// counterItem is a counter with its current day. A deleted one stays as a tombstone, to hold the epoch.
type counterItem struct {
	Epoch       int64           `dynamodbav:"epoch"`
	PC          int64           `dynamodbav:"pc"`
	Mobile      int64           `dynamodbav:"mobile"`
	BaseVersion int64           `dynamodbav:"base_version"`
	BasePC      int64           `dynamodbav:"base_pc,omitempty"`
	BaseMobile  int64           `dynamodbav:"base_mobile,omitempty"`
	BaseOther   int64           `dynamodbav:"base_other,omitempty"`
	Date        counter.Date    `dynamodbav:"day_date,omitempty"`
	DayPC       int64           `dynamodbav:"day_pc"`
	DayMobile   int64           `dynamodbav:"day_mobile"`
	Ranking     string          `dynamodbav:"ranking,omitempty"`
	CreatedAt   *dynamo.Instant `dynamodbav:"created_at,omitempty"`
	UpdatedAt   *dynamo.Instant `dynamodbav:"updated_at,omitempty"`

	LedgerDay     counter.Date `dynamodbav:"ledger_day,omitempty"`
	OpeningPC     int64        `dynamodbav:"opening_pc,omitempty"`
	OpeningMobile int64        `dynamodbav:"opening_mobile,omitempty"`
	OpeningOther  int64        `dynamodbav:"opening_other,omitempty"`
}

func encodeRecord(r counter.Record) dynamo.Item {
	day, opening := r.CurrentDay(), r.Baseline.Sums
	item := counterItem{
		Epoch: r.Epoch, PC: r.Counted.PC, Mobile: r.Counted.Mobile,
		BaseVersion: r.BaseVersion, BasePC: r.Base.PC, BaseMobile: r.Base.Mobile, BaseOther: r.Base.Other,
		Date: day.Date, DayPC: day.PC, DayMobile: day.Mobile,
		CreatedAt: optionalInstant(r.CreatedAt), UpdatedAt: optionalInstant(r.UpdatedAt),
		LedgerDay: r.Baseline.Day, OpeningPC: opening.PC, OpeningMobile: opening.Mobile, OpeningOther: opening.Other,
	}
	if r.Exists() {
		item.Ranking = ranking(r)
	}
	return counterKind.Encode(item)
}

func decodeRecord(id counter.ID, stored dynamo.Item) (counter.Record, error) {
	item, err := counterKind.Decode(stored)
	record := counter.Record{
		ID: id,
		State: counter.State{
			Epoch:       item.Epoch,
			Counted:     counter.Split{PC: item.PC, Mobile: item.Mobile},
			Base:        counter.Base{PC: item.BasePC, Mobile: item.BaseMobile, Other: item.BaseOther},
			BaseVersion: item.BaseVersion,
		},
		CreatedAt: item.CreatedAt.Time(), UpdatedAt: item.UpdatedAt.Time(),
		Baseline: counter.DayBaseline{
			Day:  item.LedgerDay,
			Sums: counter.Sums{PC: item.OpeningPC, Mobile: item.OpeningMobile, Other: item.OpeningOther},
		},
	}
	if item.Date != "" {
		record.Days = []counter.Day{{Date: item.Date, Split: counter.Split{PC: item.DayPC, Mobile: item.DayMobile}}}
	}
	return record, err
}

// optionalInstant leaves a zero time out, as that of a tombstone.
func optionalInstant(t time.Time) *dynamo.Instant {
	if t.IsZero() {
		return nil
	}
	return new(dynamo.Instant(t.Truncate(time.Millisecond)))
}

// dayItem is a finished day of one counter.
type dayItem struct {
	PC     int64 `dynamodbav:"pc"`
	Mobile int64 `dynamodbav:"mobile"`
}

func decodeDay(stored dynamo.Item) (counter.Day, error) {
	item, err := dayKind.Decode(stored)
	_, date, _ := strings.Cut(stored.Key().SK, "#")
	return counter.Day{Date: counter.Date(date), Split: counter.Split(item)}, err
}

// millis is a time as a number, which a condition can compare. The zero time is 0.
type millis int64

func millisOf(t time.Time) millis {
	if t.IsZero() {
		return 0
	}
	return millis(t.UnixMilli())
}

func (m millis) time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m))
}
