package config_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"headcount/shared/platform/config"
)

var good = map[string]string{
	"HEADCOUNT_TABLE": "table", "HEADCOUNT_REDIS_URL": "redis://127.0.0.1:1",
	"HEADCOUNT_API_KEY": strings.Repeat("k", 32), "HEADCOUNT_VOTER_SECRET": strings.Repeat("s", 32),
}

func with(variable, value string) config.Env {
	settings := maps.Clone(good)
	settings[variable] = value
	return func(variable string) string { return settings[variable] }
}

func check(env config.Env) error {
	_, table := env.Table()
	_, access := env.Access()
	_, counters := env.Counters()
	_, cache := env.Cache()
	_, pollsOnly := env.PollsOnly()
	return errors.Join(table, access, counters, cache, pollsOnly)
}

func TestABadSettingIsNamedAndASecretIsNotShown(t *testing.T) {
	if err := check(with("", "")); err != nil {
		t.Fatal(err)
	}
	for variable, values := range map[string][]string{
		"HEADCOUNT_TABLE":                 {"", "a b"},
		"HEADCOUNT_API_KEY":               {"", "hidden", strings.Repeat("hidden\n", 9)},
		"HEADCOUNT_TRUSTED_PROXIES":       {"-1", "nginx", "10.0.0.0/33", "2,10.0.0.0/8"},
		"HEADCOUNT_VOTER_SECRET_PREVIOUS": {"hidden"},
		"HEADCOUNT_REDIS_URL":             {""},
		"HEADCOUNT_REDIS_CLUSTER":         {"yes please"},
		"HEADCOUNT_CACHE_USER":            {"user"},
		"HEADCOUNT_POLLS_ONLY":            {"maybe"},
		"HEADCOUNT_PUBLIC_GROUPS":         {"*", "a;b"},
		"HEADCOUNT_TIME_ZONE":             {"Seoul", "Local", "+09:00"},
		"HEADCOUNT_NEW_KEYS_PER_DAY":      {"-1", "50,000"},
		"HEADCOUNT_ALLOWED_ORIGINS":       {"example.com", "https://example.com/blog", "https://*.example.com"},
	} {
		for _, value := range values {
			if message := fmt.Sprint(check(with(variable, value))); !strings.Contains(message, variable) ||
				strings.Contains(message, "hidden") {
				t.Errorf("%s=%s: %s", variable, value, message)
			}
		}
	}
}

func TestOriginsAreSpeltAsABrowserSendsThem(t *testing.T) {
	access, err := with("HEADCOUNT_ALLOWED_ORIGINS",
		" https://Example.com/, https://a.example:443,,http://localhost:8080 ").Access()
	if want := []string{"https://example.com", "https://a.example",
		"http://localhost:8080"}; !slices.Equal(access.AllowedOrigins, want) {
		t.Errorf("got %v (%v), want %v", access.AllowedOrigins, err, want)
	}
}
