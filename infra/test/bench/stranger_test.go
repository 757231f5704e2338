//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// TestStranger goes through the routes, because that is where a caller is turned away.
func TestStranger(t *testing.T) {
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/private", `{"title": "T", "capacity": 100,
		"schedule": {"time_zone": "UTC", "from": "2027-03-01", "to": "2027-03-14"}}`).Want("201")
	for voter := range 100 {
		s.Backend(fmt.Sprint("PUT /v1/polls/private/ballot?voter=", voter), `{"choices": ["2027-03-01T09:00:00Z"]}`).
			Want("201")
	}
	row := newTable(t, "A stranger asks for | Reads | Read units | Writes")
	for _, path := range []string{"private", "private/best-times", "absent"} {
		// By now no instance may still answer from its memory.
		s.Advance(time.Minute)
		s.Dynamo.TakeUsage()
		s.Do("GET /v1/polls/"+path, "").Want("401 unauthorized")
		usage, calls := s.Dynamo.TakeUsage(), 0
		for _, n := range usage.Calls {
			calls += n
		}
		atMost(t, "calls for "+path, calls, 1)
		atMost(t, "writes for "+path, usage.WriteCalls, 0)
		row("`/v1/polls/%s` | %d | %d | %d", path, calls-usage.WriteCalls, usage.ReadUnits, usage.WriteCalls)
	}
}
