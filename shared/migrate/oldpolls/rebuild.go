package oldpolls

import (
	"maps"
	"strings"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
)

// A dump may change nothing in its table, so it cannot migrate. These let a polltable.Rebuild read a poll of any
// format. It finds an old one with a change pending, and so writes all that derives from its ballots in today's.

// AnyPoll reads a poll's own item.
func AnyPoll(item dynamo.Item) (poll.Poll, error) {
	if IsOld(item) {
		return ReadPoll(item)
	}
	return polltable.DecodePoll(item)
}

// PartOf is polltable.PartOf for an item of any format.
func PartOf(key dynamo.Key) (polltable.Part, bool) {
	switch parts := strings.SplitN(key.PK, "#", 3); {
	case key.PK == chorePartition:
		return polltable.Part{Owner: key.SK, Kind: polltable.SweepItems}, true
	case len(parts) > 1 && (parts[0] == "lane" || parts[0] == "requeues"):
		return polltable.Part{Owner: parts[1], Kind: polltable.LayoutItems}, true
	}
	return polltable.PartOf(key)
}

var blockKind = dynamo.NewKind[oldBlock]("block", 1)

type oldBlock struct {
	Seats int `dynamodbav:"seats"`
	Taken int `dynamodbav:"taken"`
}

// AnyItem gives a ballot or a block of a poll in today's format, and any other item as it is.
func AnyItem(p poll.Poll, item dynamo.Item, now time.Time) (dynamo.Item, error) {
	if item.Key().SK != "block" || item["seats"] == nil {
		return Migration{}.Ballot(item)
	}
	old, err := blockKind.Decode(item)
	item = maps.Clone(item)
	item["room"] = dynamo.N(old.Seats - old.Taken)
	if keepsResult(p, now) && strings.Contains(item.Key().PK, "#"+polltable.PoolName(poll.SeatPool)+"#") {
		item["room"] = dynamo.N(0)
	}
	return item, err
}

// keepsResult is true of a closed poll that must lose its free seats to stay as it was, since they would now go to its
// list.
func keepsResult(p poll.Poll, now time.Time) bool { return p.Waitlist > 0 && p.ClosedBy(now) }
