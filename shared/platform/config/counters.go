package config

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"
	_ "time/tzdata" // The Lambda image need not have zone files.

	"headcount/shared/platform/name"
)

// Counters is how visits are counted.
type Counters struct {
	PublicGroups  []string
	Zone          *time.Location
	NewKeysPerDay int
}

// Counters reads the settings of counting.
func (env Env) Counters() (Counters, error) {
	var problems []error
	groups := env.list("HEADCOUNT_PUBLIC_GROUPS")
	for _, group := range groups {
		problems = append(problems, name.CheckID("HEADCOUNT_PUBLIC_GROUPS: group", group))
	}
	zoneName := env("HEADCOUNT_TIME_ZONE")
	zone, err := time.LoadLocation(zoneName)
	if err != nil || zoneName == "Local" {
		problems = append(problems, fmt.Errorf("HEADCOUNT_TIME_ZONE must be an IANA zone such as Asia/Seoul, and is %q", zoneName))
	}
	limit := cmp.Or(env("HEADCOUNT_NEW_KEYS_PER_DAY"), "50000")
	newKeys, err := strconv.Atoi(limit)
	if err != nil || newKeys < 0 {
		problems = append(problems, fmt.Errorf("HEADCOUNT_NEW_KEYS_PER_DAY must be a whole number from 0 up, and is %q", limit))
	}
	return Counters{PublicGroups: groups, Zone: zone, NewKeysPerDay: newKeys}, errors.Join(problems...)
}
