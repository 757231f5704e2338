package main

import (
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

func TestAKeyIsCreatedUsedListedAndRevoked(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.New(t))
	create := []string{"keys", "create", "blog", "--scope", "counters:read", "--scope", "polls:read", "--group", "b*"}
	key := strings.TrimSpace(sh.ok(create...))
	testbed.Contains(t, sh.fails(create...), "a key has this name already")

	scoped := sh.with("HEADCOUNT_API_KEY=" + key)
	scoped.ok("counters", "get", "blog", "a")
	testbed.Contains(t, scoped.fails("counters", "get", "shop", "a"), "lacks permission")
	testbed.Contains(t, scoped.fails("keys", "list"), "the main API key")

	testbed.Contains(t, sh.ok("keys", "list"), "blog", "counters:read polls:read", "b*")
	testbed.Lacks(t, sh.fails("keys", "revoke", key), key)
	sh.ok("keys", "revoke", "blog")
	testbed.Contains(t, scoped.fails("counters", "get", "blog", "a"), "refused the API key")
	testbed.Equal(t, "keys", len(parsed[lists](t, sh.ok("keys", "list", "--json")).Keys), 0)
}

func TestAnEmptyOrMisplacedLimitNeverMakesAKeyThatReachesAll(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.NewPolls(t))
	for _, flag := range []string{"--group", "--poll"} {
		testbed.Contains(t, sh.fails("keys", "create", "a", "--scope", "polls:manage", flag, ""), flag+" is empty")
	}
	testbed.Contains(t, sh.fails("keys", "create", "a", "--scope", "polls:manage", "--group", "drop-*"), "use --poll")
	testbed.Contains(t, sh.fails("keys", "create", "a", "--scope", "counters:read", "--poll", "blog"), "use --group")
}
