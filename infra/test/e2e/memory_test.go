package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

const largeBody = 127 << 10

// fill repeats an element, separated by commas, until it is almost size bytes long.
func fill(size int, element func(i int) string) string {
	var text strings.Builder
	for i := 0; text.Len() < size-200; i++ {
		text.WriteString(element(i) + ",")
	}
	return strings.TrimSuffix(text.String(), ",")
}

// wrongValues gives a large wrong value for each place in a schema.
func (d document) wrongValues(s *schema) (values []string) {
	if s.Ref != "" {
		s = d.Components.Schemas[path.Base(s.Ref)]
	}
	for _, element := range []string{`1`, `null`, `""`, `{}`, `[]`} {
		values = append(values, "["+fill(largeBody, func(int) string { return element })+"]")
	}
	values = append(values, "{"+fill(largeBody, func(i int) string { return fmt.Sprintf(`"%x":0`, i) })+"}",
		strings.Repeat("[", 9000)+strings.Repeat("]", 9000))
	for name, property := range s.Properties {
		for _, value := range d.wrongValues(property) {
			values = append(values, fmt.Sprintf("{%q:%s}", name, value))
		}
	}
	if s.Items != nil {
		for _, value := range d.wrongValues(s.Items) {
			values = append(values, "["+value+"]")
		}
	}
	return values
}

// What is allocated is counted for the whole process, so this test runs alone.
func TestAWrongBodyCostsMemoryInProportionToItsSizeOnEveryRoute(t *testing.T) {
	s := testbed.New(t)
	d, bodies, most := readDocument(s), 0, uint64(0)
	for route, methods := range d.Paths {
		for method, op := range methods {
			if op.RequestBody == nil {
				continue
			}
			for _, body := range d.wrongValues(op.RequestBody.Content["application/json"].Schema) {
				target := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "x")
				r, w := httptest.NewRequest(strings.ToUpper(method), target, strings.NewReader(body)), httptest.NewRecorder()
				r.Header.Set("Authorization", "Bearer "+testbed.APIKey)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				s.Apps[0].Server.ServeHTTP(w, r)
				runtime.ReadMemStats(&after)
				cost := after.TotalAlloc - before.TotalAlloc
				if w.Code != http.StatusUnprocessableEntity || cost > 12*largeBody {
					t.Errorf("%s %s with %.60s: got %d for %d KiB", method, route, body, w.Code, cost>>10)
				}
				bodies, most = bodies+1, max(most, cost)
			}
		}
	}
	t.Logf("the dearest of %d bodies allocated %d KiB", bodies, most>>10)
	testbed.Equal(t, "routes were found", bodies > 100, true)
}

func TestServeAnswersAHundredWrongBodiesAtOnceUnderACapOnItsMemory(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title": "T", "capacity": 1, "codes": true}`).Want("201")
	bin, address := t.TempDir(), testbed.FreeAddress(t)
	testbed.Make(t, "build", "BIN="+bin)
	// 384 MiB, of which the runtime maps about a third before the first request.
	serve := exec.Command("sh", "-c", `ulimit -d 393216 && exec "$0" serve --listen "$1"`, bin+"/headcount", address)
	serve.Env = s.Environ()
	testbed.Start(t, serve)
	testbed.Eventually(t, "serve to listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	s.URLs = []string{"http://" + address}

	ones := fill(largeBody, func(int) string { return "1" })
	for _, c := range [][3]string{
		{"PUT /v1/polls/p/ballot", `{"choices":[` + ones + `]}`, s.Token("guest", "p")},
		{"POST /v1/polls/p/codes", `{"codes":[` + strings.Repeat(ones+",", 3) + `1]}`, testbed.APIKey},
	} {
		for range 3 {
			replies := testbed.AtOnce(100, func(int) testbed.Response { return s.Do(c[0], c[1], testbed.Bearer(c[2])...) })
			testbed.Equal(t, c[0], testbed.Outcomes(replies), map[string]int{"422 invalid_request": 100})
		}
		if status, err := os.ReadFile(fmt.Sprint("/proc/", serve.Process.Pid, "/status")); err == nil {
			t.Logf("after %s: %s", c[0], regexp.MustCompile(`VmHWM.*`).Find(status))
		}
	}
}
