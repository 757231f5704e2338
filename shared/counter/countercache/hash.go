package countercache

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"headcount/shared/counter"
)

// format is the version of a counter's hash, which each carries as "v".
const format = "1"

// encode lists the fields and values of a hash. The scripts keep every one of
// these fields present, so equal states have equal hashes. They add "checked",
// which is no part of the state.
func encode(s counter.State) []any {
	fields := []any{
		"v", format, "epoch", s.Epoch, "pc", s.Counted.PC, "mobile", s.Counted.Mobile,
		"base_version", s.BaseVersion, "base_pc", s.Base.PC, "base_mobile", s.Base.Mobile, "base_other", s.Base.Other,
		"day", string(s.CurrentDay().Date),
	}
	for _, day := range s.Days {
		fields = append(fields, "pc:"+string(day.Date), day.PC, "mobile:"+string(day.Date), day.Mobile)
	}
	return fields
}

func decode(hash map[string]string) (counter.Cached, error) {
	if hash["v"] != format {
		return counter.Cached{}, fmt.Errorf("a cached counter has format %q and this release reads format %s",
			hash["v"], format)
	}
	number := func(field string) int64 {
		n, _ := strconv.ParseInt(hash[field], 10, 64)
		return n
	}
	state := counter.State{
		Epoch:       number("epoch"),
		Counted:     counter.Split{PC: number("pc"), Mobile: number("mobile")},
		Base:        counter.Base{PC: number("base_pc"), Mobile: number("base_mobile"), Other: number("base_other")},
		BaseVersion: number("base_version"),
	}
	for field := range hash {
		if date, ok := strings.CutPrefix(field, "pc:"); ok {
			visits := counter.Split{PC: number(field), Mobile: number("mobile:" + date)}
			state.Days = append(state.Days, counter.Day{Date: counter.Date(date), Split: visits})
		}
	}
	slices.SortFunc(state.Days, func(a, b counter.Day) int { return cmp.Compare(a.Date, b.Date) })
	return counter.Cached{State: state, CheckedAt: time.Unix(number("checked"), 0)}, nil
}
