package config

import (
	"strings"
	"testing"
)

func TestTheLimitsOnStrangersHaveDefaults(t *testing.T) {
	got, err := Env(func(string) string { return "" }).Counters()
	if err != nil || got.StrictOrigins || got.VisitorsPerDay != 1_000_000 || got.ColdReadsPerMinute != 60_000 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryWrongSettingOfCountersIsNamed(t *testing.T) {
	wrong := map[string]string{
		"HEADCOUNT_STRICT_ORIGINS": "yes please", "HEADCOUNT_VISITORS_PER_DAY": "1,000",
		"HEADCOUNT_COLD_READS_PER_MINUTE": "-1", "HEADCOUNT_IDLE_FLUSH_SECONDS": "45",
	}
	env := Env(func(variable string) string { return wrong[variable] })
	_, countersErr := env.Counters()
	_, flushErr := env.FlushesTwiceWhenIdle()
	if countersErr == nil || flushErr == nil {
		t.Fatalf("got %v and %v", countersErr, flushErr)
	}
	for variable := range wrong {
		if !strings.Contains(countersErr.Error()+flushErr.Error(), variable) {
			t.Errorf("%s is not named", variable)
		}
	}
}
