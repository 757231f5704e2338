package stores_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

type thing struct {
	Label string `dynamodbav:"label,omitempty"`
	Note  string `dynamodbav:"note,omitempty"`
	Taken int64  `dynamodbav:"taken,omitempty"`
	Bits  []byte `dynamodbav:"bits,omitempty"`
}

var (
	thingKind = dynamo.NewKind[thing]("thing", 1)
	one, two  = dynamo.Key{PK: "a", SK: "1"}, dynamo.Key{PK: "b", SK: "2"}
)

type table struct {
	*dynamo.Table
	*contention.Proxy
	t *testing.T
}

func openTable(t *testing.T, options ...testbed.Option) table {
	t.Parallel()
	s := testbed.NewPolls(t, options...)
	return table{s.Apps[0].Table, s.Dynamo, t}
}

func put(key dynamo.Key, value thing) dynamo.Write {
	return dynamo.Write{Key: key, Put: thingKind.Encode(value)}
}

func (db table) holds(key dynamo.Key, want thing) {
	db.t.Helper()
	item, err := db.Get(db.t.Context(), key)
	testbed.Must(db.t, err)
	got, err := thingKind.Decode(item)
	testbed.Must(db.t, err)
	testbed.Equal(db.t, fmt.Sprint(key), got, want)
}

func (db table) sortKeys(r dynamo.Range) (keys []string) {
	for item, err := range db.Query(db.t.Context(), r) {
		testbed.Must(db.t, err)
		keys = append(keys, item.Key().SK)
	}
	return keys
}

func isStale(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, fault.ErrStale) {
		t.Errorf("%s: got %v, want a failed condition", what, err)
	}
}

func TestAnItemReadsBackAsItWasWritten(t *testing.T) {
	db := openTable(t)
	value := thing{Label: "글 \"<&>\" \x00 🎟", Taken: 1<<53 - 1, Bits: []byte{0, 255}}
	testbed.Must(t, db.Put(t.Context(), put(one, value)))
	db.holds(one, value)
	settled, err := db.GetSettled(t.Context(), one)
	testbed.Must(t, err)
	testbed.Equal(t, "the key of a settled read", settled.Key(), one)
	db.holds(two, thing{})
}

func TestAnEditSetsAddsAndRemovesAtOnce(t *testing.T) {
	db := openTable(t)
	testbed.Must(t, db.Put(t.Context(), put(one, thing{Label: "old", Note: "gone"})))
	edit := new(dynamo.Edit).SetIfAbsent("label", dynamo.S("new")).Set("v", dynamo.N(1)).Add("taken", 2).Add("unused", 0).
		Remove("note").Require(dynamo.Exists).RequireCount("taken", 0).RequireEqual("label", dynamo.S("old"))
	left, err := db.UpdateAndRead(t.Context(), edit.On(one))
	testbed.Must(t, err)
	testbed.Equal(t, "attributes left", len(left), 5)
	db.holds(one, thing{Label: "old", Taken: 2})
	isStale(t, "a repeat", db.Update(t.Context(), edit.On(one)))
}

func TestAWriteWhoseConditionFailsChangesNothing(t *testing.T) {
	db := openTable(t)
	testbed.Must(t, db.Put(t.Context(), put(one, thing{Taken: 1})))
	replace := put(one, thing{Taken: 2})
	replace.If = dynamo.Absent
	isStale(t, "put", db.Put(t.Context(), replace))
	isStale(t, "delete", db.Delete(t.Context(), new(dynamo.Edit).RequireCount("taken", 2).On(one)))
	isStale(t, "update", db.Update(t.Context(), new(dynamo.Edit).Require(dynamo.Exists).Add("taken", 1).On(two)))
	isStale(t, "transaction", db.Transact(t.Context(), put(two, thing{Taken: 1}), replace))
	check := new(dynamo.Edit).Require(dynamo.Absent).On(one)
	isStale(t, "check", db.Transact(t.Context(), put(two, thing{Taken: 1}), check))
	db.holds(one, thing{Taken: 1})
	db.holds(two, thing{})
}

func TestTransactionsThatRaceForALimitNeverPassIt(t *testing.T) {
	db := openTable(t)
	seats := dynamo.Item{"taken": dynamo.N(0), "room": dynamo.N(10)}
	testbed.Must(t, db.Put(t.Context(), dynamo.Write{Key: one, Put: seats}))
	testbed.AtOnce(30, func(i int) error {
		seat := new(dynamo.Edit).Require("taken < room").Add("taken", 1).On(one)
		for {
			err := db.Transact(t.Context(), seat, put(dynamo.Key{PK: "seated", SK: fmt.Sprint(i)}, thing{}))
			if !errors.Is(err, fault.ErrContended) {
				return err
			}
		}
	})
	db.holds(one, thing{Taken: 10})
	testbed.Equal(t, "seated", len(db.sortKeys(dynamo.Range{Partitions: []string{"seated"}})), 10)
}

func TestAdditionsAtOnceEachSeeANumberOfTheirOwn(t *testing.T) {
	db := openTable(t)
	seen := testbed.AtOnce(30, func(int) int64 {
		item, _ := db.UpdateAndRead(t.Context(), new(dynamo.Edit).Add("taken", 1).On(one))
		value, _ := thingKind.Decode(item) // A failure reads as 0, which is no ticket.
		return value.Taken
	})
	slices.Sort(seen)
	testbed.Equal(t, "first, last and distinct", []int64{seen[0], seen[29], int64(len(slices.Compact(seen)))},
		[]int64{1, 30, 30})
}

func TestARangeMergesItsPartitionsInTheOrderOfBytesOverAnyPages(t *testing.T) {
	db := openTable(t)
	keys := []string{"10", "9", "A", "a", "a#1", "a0", "é", "글", "🎟"}
	for i, key := range keys {
		testbed.Must(t, db.Put(t.Context(), put(dynamo.Key{PK: fmt.Sprint("p", i%2), SK: key}, thing{})))
	}
	testbed.Must(t, db.Put(t.Context(), put(dynamo.Key{PK: "p10", SK: "elsewhere"}, thing{})))
	backward := slices.Clone(keys)
	slices.Reverse(backward)
	for name, c := range map[string]struct {
		r    dynamo.Range
		want []string
	}{
		"all":             {dynamo.Range{}, keys},
		"after":           {dynamo.Range{After: "a"}, keys[4:]},
		"bounded":         {dynamo.Range{From: "9", Through: "a#1"}, keys[1:5]},
		"bounded, after":  {dynamo.Range{From: "9", Through: "a#1", After: "A"}, keys[3:5]},
		"empty":           {dynamo.Range{From: "b", Through: "a"}, nil},
		"backward":        {dynamo.Range{Backward: true}, backward},
		"backward, after": {dynamo.Range{Backward: true, After: "a"}, backward[6:]},
	} {
		for _, c.r.Limit = range []int{1, 100} {
			c.r.Partitions = []string{"p0", "p1"}
			testbed.Equal(t, fmt.Sprint(name, " in pages of ", c.r.Limit), db.sortKeys(c.r), c.want)
		}
	}
}

func TestTheRankingIndexOrdersOnlyTheItemsThatHaveARanking(t *testing.T) {
	db := openTable(t)
	for key, ranking := range map[string]string{"a": "2", "b": "1", "c": ""} {
		item := thingKind.Encode(thing{})
		if ranking != "" {
			item[dynamo.RankingAttribute] = dynamo.S(ranking)
		}
		testbed.Must(t, db.Put(t.Context(), dynamo.Write{Key: dynamo.Key{PK: "p", SK: key}, Put: item}))
	}
	testbed.Equal(t, "ranked", db.sortKeys(dynamo.Range{Partitions: []string{"p"}, Ranked: true, Limit: 1}),
		[]string{"b", "a"})
	testbed.Must(t, db.Verify(t.Context()))
}

func TestBatchesOfAnySizeAreFinishedAlthoughTheTableTakesOnlyAPart(t *testing.T) {
	db := openTable(t)
	var writes []dynamo.Write
	keys := []dynamo.Key{two}
	for i := range 130 {
		key := dynamo.Key{PK: "p", SK: fmt.Sprintf("%03d", i)}
		writes, keys = append(writes, put(key, thing{})), append(keys, key, key)
	}
	db.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Only: 20} })
	testbed.Must(t, db.WriteAll(t.Context(), writes...))
	found, err := db.GetAll(t.Context(), keys)
	testbed.Must(t, err)
	testbed.Equal(t, "found", len(found), 130)
	testbed.Equal(t, "some batch was cut", db.Faults() > 0, true)
}

func TestAScanInPagesMeetsEachItemOnce(t *testing.T) {
	db := openTable(t)
	want, got := map[dynamo.Key]int{}, map[dynamo.Key]int{}
	for i := range 25 {
		key := dynamo.Key{PK: fmt.Sprint(i % 4), SK: fmt.Sprint(i)}
		testbed.Must(t, db.Put(t.Context(), put(key, thing{})))
		want[key] = 1
	}
	for after, more := (dynamo.Key{}), true; more; more = after != (dynamo.Key{}) {
		items, next, err := db.Scan(t.Context(), after, 7)
		testbed.Must(t, err)
		for _, item := range items {
			got[item.Key()]++
		}
		after = next
	}
	testbed.Equal(t, "items", got, want)
}
