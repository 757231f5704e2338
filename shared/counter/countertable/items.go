package countertable

import (
	"fmt"
	"strings"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
)

// groupShards spreads a group over partition keys, each of which takes 1,000
// writes a second, while a listing still needs no scan.
const groupShards = 16

func groupPartition(group string, shard int) string {
	return fmt.Sprintf("counters#%s#%02d", group, shard)
}

func counterKey(id counter.ID) dynamo.Key {
	return dynamo.Key{PK: groupPartition(id.Group, name.Shard(id.Key, groupShards)), SK: id.Key}
}

func dayKey(id counter.ID, epoch int64, date counter.Date) dynamo.Key {
	return dynamo.Key{PK: "days#" + id.Group + "#" + id.Key, SK: fmt.Sprintf("%010d#%s", epoch, date)}
}

// ranking sorts the highest total first and equal totals by key, so that every
// counter has a place of its own for a page to resume from.
func ranking(record counter.Record) string {
	const ceiling = 9_999_999_999_999_999
	return fmt.Sprintf("%016d#%s", ceiling-record.Total(), record.Key)
}

func decodeRecord(id counter.ID, item dynamo.Item) counter.Record {
	record := counter.Record{
		ID: id,
		State: counter.State{
			Epoch:       item.Int64("epoch"),
			Counted:     counter.Split{PC: item.Int64("pc"), Mobile: item.Int64("mobile")},
			Base:        counter.Base{PC: item.Int64("base_pc"), Mobile: item.Int64("base_mobile"), Other: item.Int64("base_other")},
			BaseVersion: item.Int64("base_version"),
		},
		CreatedAt: item.Time("created_at"),
		UpdatedAt: item.Time("updated_at"),
	}
	if date := item.Text("day_date"); date != "" {
		record.Days = []counter.Day{{Date: counter.Date(date), Split: counter.Split{PC: item.Int64("day_pc"), Mobile: item.Int64("day_mobile")}}}
	}
	return record
}

func decodeDay(item dynamo.Item) counter.Day {
	_, date, _ := strings.Cut(item.Key().SK, "#")
	return counter.Day{Date: counter.Date(date), Split: counter.Split{PC: item.Int64("pc"), Mobile: item.Int64("mobile")}}
}
