package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"headcount/infra/test/testbed"
)

// devShell has no key, and the address on which its `dev` is to listen.
func devShell(t *testing.T) (sh shell, address string) {
	address = testbed.FreeAddress(t)
	return newShell(t, "http://"+address), address
}

func (sh shell) dev(address string) *child {
	sh.t.Helper()
	return sh.start("dev", "--listen", address).says("/p/meetup")
}

// paste has a shell split a curl line into words, and sends what they ask for.
func paste(t *testing.T, line string) string {
	words, err := exec.Command("sh", "-c", `curl() { printf '%s\n' "$@"; }; `+line).Output()
	testbed.Must(t, err)
	flags, url := map[string]string{}, ""
	for args := strings.Split(strings.TrimSpace(string(words)), "\n"); len(args) > 0; args = args[1:] {
		if strings.HasPrefix(args[0], "-") {
			flags[args[0]], args = args[1], args[1:]
		} else {
			url = args[0]
		}
	}
	var headers []string
	if header, ok := flags["-H"]; ok {
		headers = strings.SplitN(header, ": ", 2)
	}
	return curl(cmp.Or(flags["-X"], "GET")+" "+url, flags["-d"], headers...)
}

func TestWhatDevPrintsWorksWhenPasted(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	welcome := sh.dev(address).stdout.String()

	lines := regexp.MustCompile(`(?m)^  curl .*`).FindAllString(welcome, -1)
	links := regexp.MustCompile(`(?m)^  (http://[^/]+)(/\S+)#(?:key|token)=(\S+)`).FindAllStringSubmatch(welcome, -1)
	if len(lines) != 2 || len(links) != 4 {
		t.Fatalf("want 2 curl lines and 4 links in:\n%s", welcome)
	}
	testbed.Contains(t, paste(t, lines[0]), "200 OK", `"total":1,`, `"counted":true`)
	testbed.Contains(t, paste(t, lines[1]), "201 Created", `"choices":["a"]`)
	for _, link := range links {
		base, page, secret := link[1], link[2], link[3]
		testbed.Contains(t, curl("GET "+base+page, ""), "200 OK")
		api := strings.NewReplacer("/console", "/v1/status", "/p/", "/v1/polls/").Replace(page)
		testbed.Contains(t, curl("GET "+base+api, "", testbed.Bearer(secret)...), "200 OK")
	}
	testbed.Contains(t, curl("POST http://"+address+"/v1/counters/other/visits?key=a", ""), "401 ")
	testbed.Eventually(t, "a flush", func() bool { return strings.Contains(sh.ok("counters", "top", "demo"), "/hello") })
}

func TestTheSampleDropGivesGuestsACodeAndThenAPlaceInLine(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	testbed.Contains(t, sh.dev(address).stdout.String(), "http://"+address+"/p/demo-drop\n")
	drop := "http://" + address + "/v1/polls/demo-drop"
	for _, want := range []string{`"code":"MUG-`, `"code":"MUG-`, `"position":1`} {
		guest := parsed[struct{ Token string }](t, strings.TrimPrefix(curl("POST "+drop+"/guests", ""), "201 Created"))
		testbed.Contains(t, curl("PUT "+drop+"/ballot", "", testbed.Bearer(guest.Token)...), want)
	}
}

func TestDevKeepsItsKeysAndUnflushedVisitsOverARestart(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	dev := sh.dev(address)
	key := strings.TrimSpace(sh.read(".headcount/api-key"))
	token := regexp.MustCompile(`/p/coupons#token=(\S+)`).FindStringSubmatch(dev.stdout.String())[1]
	for i, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		testbed.Contains(t,
			curl(fmt.Sprint("PUT http://", address, "/v1/polls/coupons/ballot?voter=", i), "", testbed.Bearer(key)...), "201 ")
		testbed.Contains(t, curl("POST http://"+address+"/v1/counters/demo/visits?key=%EA%B8%80", ""), "200 ")
		testbed.Equal(t, "complaints", dev.signal(signal).exits(0).stderr.String(), "")

		dev = sh.dev(address)
		testbed.Contains(t, sh.ok("counters", "get", "demo", "글", "--json"), fmt.Sprintf(`"total": %d,`, i+1))
		// A voter's view may be a second old, and a restart can take less.
		poll := "GET http://" + address + "/v1/polls/coupons"
		testbed.Contains(t, curl(poll, "", testbed.Bearer(token)...), "200 OK")
		testbed.Contains(t, curl(poll, "", testbed.Bearer(key)...), fmt.Sprintf(`"taken":%d,`, i+1))
	}
	info, err := os.Stat(filepath.Join(sh.dir, ".headcount", "api-key"))
	testbed.Must(t, err)
	testbed.Equal(t, "who may read the key", info.Mode().Perm(), 0o600)
}

func TestDevKeepsWhatItHadSavedWhenItIsKilled(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	dev := sh.dev(address)
	sh.ok("polls", "create", "survivor", "--title", "Still here", "--capacity", "1")
	testbed.Eventually(t, "a save", func() bool {
		saved, _ := os.ReadFile(filepath.Join(sh.dir, ".headcount", "table.json"))
		return strings.Contains(string(saved), "Still here")
	})
	<-dev.signal(os.Kill).ended
	sh.dev(address)
	testbed.Contains(t, sh.ok("polls", "show", "survivor"), "Still here")
}

func TestDevRefusesToStartWhereItCouldDoHarm(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	sh.dev(address)
	testbed.Contains(t, sh.fails("dev", "--listen", testbed.FreeAddress(t)), "another `headcount dev` is using .headcount")

	other, free := devShell(t)
	_, port, _ := net.SplitHostPort(free)
	testbed.Contains(t, other.fails("dev", "--listen", "0.0.0.0:"+port), "--listen must be a loopback address")
	testbed.Contains(t, other.fails("dev", "--listen", address), "choose another port with --listen")

	other.write(".headcount/table.json", "[{")
	testbed.Contains(t, other.fails("dev", "--listen", free), "cannot load .headcount/table.json")
	testbed.Equal(t, "the damaged file", other.read(".headcount/table.json"), "[{")
}

func TestDevLeavesTheStoresInTheEnvironmentAlone(t *testing.T) {
	t.Parallel()
	s, address := testbed.New(t), testbed.FreeAddress(t)
	dev := shellOn(t, s).dev(address)
	testbed.Contains(t, curl("POST http://"+address+"/v1/counters/demo/visits?key=a", ""), "200 ")
	dev.signal(os.Interrupt).exits(0)
	testbed.Equal(t, "calls to the table", s.Dynamo.TakeUsage().Calls, map[string]int{})
	testbed.Equal(t, "keys in Redis", len(s.Redis.Keys("*")), 0)
}

func TestStoresPrintsTheSettingsThatServeNeeds(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	stores := sh.start("stores", "--dynamodb", testbed.FreeAddress(t), "--redis", testbed.FreeAddress(t)).says("redis://")
	sh = sh.with(testbed.NewPolls(t).Environ()...).with("HEADCOUNT_POLLS_ONLY=")
	sh = sh.with(strings.Fields(stores.stdout.String())[1:]...)
	server := sh.start("serve", "--listen", address).says("listening")
	testbed.Contains(t, curl("POST http://"+address+"/v1/counters/blog/visits?key=a", ""), `"total":1,`)
	server.signal(os.Interrupt).exits(0)
	stores.signal(os.Interrupt).exits(0)
}

func TestStoresListensOnNoPublicAddress(t *testing.T) {
	for address, allowed := range map[string]bool{
		":1": true, "127.0.0.1:1": true, "172.17.0.1:1": true, "0.0.0.0:1": false, "192.0.2.1:1": false, "1": false,
	} {
		_, err := privateAddress("--redis", address)
		testbed.Equal(t, address+" is allowed", err == nil, allowed)
	}
}

func TestDevReplacesAnEmptyKeyFileAndNamesOneThatIsCutShort(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	testbed.Must(t, os.Mkdir(filepath.Join(sh.dir, ".headcount"), 0o700))
	sh.write(".headcount/api-key", "")
	sh.write(".headcount/voter-secret", "abc")
	testbed.Contains(t, sh.fails("dev", "--listen", address), ".headcount/voter-secret is too short")
	sh.write(".headcount/voter-secret", "")
	sh.dev(address)
	sh.ok("polls", "list")
}

// A limit of 0 on the size of files fails each write as a full disk does.
func TestDevLeavesNoKeyFileOnAFullDisk(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	dev := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 0; exec "$@"`, "-", binary, "dev", "--listen", address)
	dev.Dir, dev.Env = sh.dir, sh.env
	complaint, _ := dev.CombinedOutput()
	testbed.Contains(t, string(complaint), "cannot write .headcount/api-key")
	left, err := filepath.Glob(filepath.Join(sh.dir, ".headcount", "*"))
	testbed.Must(t, err)
	testbed.Equal(t, "files", left, []string{filepath.Join(sh.dir, ".headcount", "lock")})
}
