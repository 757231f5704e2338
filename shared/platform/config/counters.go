package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	_ "time/tzdata" // The Lambda image need not have zone files.

	"headcount/shared/platform/name"
)

// Counters is how visits are counted.
type Counters struct {
	PublicGroups  []string
	Zone          *time.Location
	StrictOrigins bool
	// These bound what anonymous callers can make one group cost.
	NewKeysPerDay, VisitorsPerDay, ColdReadsPerMinute int
}

// Counters reads the settings of counting.
func (env Env) Counters() (Counters, error) {
	settings := Counters{PublicGroups: env.list("HEADCOUNT_PUBLIC_GROUPS")}
	problems := make([]error, 5)
	settings.Zone, problems[0] = env.Zone()
	settings.StrictOrigins, problems[1] = env.flag("HEADCOUNT_STRICT_ORIGINS")
	settings.NewKeysPerDay, problems[2] = env.allowance("HEADCOUNT_NEW_KEYS_PER_DAY", "50000")
	settings.VisitorsPerDay, problems[3] = env.allowance("HEADCOUNT_VISITORS_PER_DAY", "1000000")
	settings.ColdReadsPerMinute, problems[4] = env.allowance("HEADCOUNT_COLD_READS_PER_MINUTE", "60000")
	for _, group := range settings.PublicGroups {
		problems = append(problems, name.CheckID("HEADCOUNT_PUBLIC_GROUPS: group", group))
	}
	return settings, errors.Join(problems...)
}

// Zone is where a day ends.
func (env Env) Zone() (*time.Location, error) {
	zoneName := env("HEADCOUNT_TIME_ZONE")
	zone, err := time.LoadLocation(zoneName)
	if err != nil || zoneName == "Local" {
		return nil, fmt.Errorf("HEADCOUNT_TIME_ZONE must be an IANA zone such as Asia/Seoul, and is %q", zoneName)
	}
	return zone, nil
}

// FlushesTwiceWhenIdle says whether the flush function waits for its second pass when its first had nothing to do.
func (env Env) FlushesTwiceWhenIdle() (bool, error) {
	seconds := cmp.Or(env("HEADCOUNT_IDLE_FLUSH_SECONDS"), "60")
	if seconds != "30" && seconds != "60" {
		return false, fmt.Errorf("HEADCOUNT_IDLE_FLUSH_SECONDS must be 30 or 60, and is %q", seconds)
	}
	return seconds == "30", nil
}

func (env Env) allowance(variable, fallback string) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(env(variable), fallback))
	if err != nil || limit < 0 {
		return 0, fmt.Errorf("%s must be a whole number from 0 up, and is %q", variable, env(variable))
	}
	// Nothing reaches a higher limit, and a script's numbers stay exact below this one.
	return min(limit, math.MaxInt32), nil
}
