package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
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

func TestDevKeepsAllThatItAcknowledgedWhenItIsKilledInARush(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	dev := sh.dev(address)
	key := testbed.Bearer(strings.TrimSpace(sh.read(".headcount/api-key")))
	drop := "http://" + address + "/v1/polls/rush"
	codes := make([]string, 300)
	for i := range codes {
		codes[i] = fmt.Sprintf(`"C-%d"`, i)
	}
	testbed.Contains(t, curl("PUT "+drop, `{"title":"Rush","capacity":300,"codes":true}`, key...), "201 ")
	testbed.Contains(t, curl("POST "+drop+"/codes", `{"codes":[`+strings.Join(codes, ",")+`]}`, key...), "204 ")

	type ballot struct{ ID, Voter, Code string }
	var told []ballot
	var mu sync.Mutex
	for round := range 3 {
		var voters sync.WaitGroup
		for voter := range 60 {
			voters.Go(func() {
				reply := curl(fmt.Sprintf("PUT %s/ballot?voter=%d-%d", drop, round, voter), "", key...)
				mu.Lock()
				defer mu.Unlock()
				if body, seated := strings.CutPrefix(reply, "201 Created"); seated {
					if told = append(told, parsed[ballot](t, body)); len(told)%10 == 0 {
						_ = dev.cmd.Process.Kill() // It may be gone already.
					}
				}
			})
		}
		voters.Wait()
		<-dev.ended
		dev = sh.dev(address)
	}
	listed := strings.TrimPrefix(curl("GET "+drop+"/ballots?limit=1000", "", key...), "200 OK")
	kept := parsed[struct{ Ballots []ballot }](t, listed).Ballots
	given := map[string]bool{}
	for _, b := range kept {
		given[b.Code] = true
	}
	testbed.Equal(t, "distinct codes", len(given), len(kept))
	testbed.Equal(t, "ballots that were acknowledged and are gone",
		slices.DeleteFunc(told, func(b ballot) bool { return slices.Contains(kept, b) }), []ballot{})
	testbed.Contains(t, curl("GET "+drop, "", key...), fmt.Sprintf(`"taken":%d,`, len(kept)))
}

func TestSamplesThatWereDeletedStayDeleted(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	dev := sh.dev(address)
	key := testbed.Bearer(strings.TrimSpace(sh.read(".headcount/api-key")))
	for id, signal := range map[string]os.Signal{"demo": os.Kill, "coupons": os.Interrupt} {
		poll := "http://" + address + "/v1/polls/" + id
		testbed.Contains(t, curl("DELETE "+poll, "", key...), "204 ")
		<-dev.signal(signal).ended
		dev = sh.dev(address)
		testbed.Contains(t, curl("GET "+poll, "", key...), "404 ")
	}
	testbed.Lacks(t, dev.stdout.String(), "/p/demo#", "/polls/demo/", "/p/coupons")
}

// oldFolder gives a shell the .headcount that `dev` left in an earlier format. In each, three have voted in "demo",
// "coupons" is deleted, and the group "demo" has three visits.
func (sh shell) oldFolder(format string) {
	stored := os.DirFS(filepath.Join("local", "testdata", format))
	testbed.Must(sh.t, os.CopyFS(filepath.Join(sh.dir, ".headcount"), stored))
}

func (sh shell) wantTheOldFolder(format, address string) {
	sh.t.Helper()
	sh.dev(address)
	key := testbed.Bearer(strings.TrimSpace(sh.read(".headcount/api-key")))
	call := func(method, path string) string { return curl(method+" http://"+address+"/v1"+path, "", key...) }
	testbed.Contains(sh.t, call("GET", "/polls/demo"), `"taken":3,`, `"votes":2`, `"votes":1`)
	testbed.Contains(sh.t, call("GET", "/polls/demo/ballot?voter=cy"), `"choices":["b"]`)
	testbed.Contains(sh.t, call("GET", "/polls/coupons"), "404 ")
	testbed.Contains(sh.t, call("GET", "/counters/demo?key=/a"), `"total":2,`)
	testbed.Eventually(sh.t, "the group's totals", func() bool {
		return strings.Contains(call("GET", "/counters/demo/totals"), `"total":3,`)
	})
	if format == "format-2" {
		testbed.Contains(sh.t, call("GET", "/polls/demo-drop/ballot?voter=ann"), `"code":"MUG-H5CE"`)
		testbed.Contains(sh.t, call("POST", "/polls/demo-drop/revocations?voter=ann"), "204 ")
		testbed.Contains(sh.t, call("GET", "/polls/demo-drop/ballot?voter=cy"), `"state":"seated"`, `"code":"MUG-`)
	}
}

func TestAFolderOfEachEarlierFormatOpensWhole(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"format-1", "format-2"} {
		sh, address := devShell(t)
		sh.oldFolder(format)
		sh.wantTheOldFolder(format, address)
	}
}

func TestAnExposedDevNeedsAKeyAndNeverPrintsIt(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	testbed.Contains(t, sh.fails("dev", "--expose", "--listen", address), "--expose needs HEADCOUNT_API_KEY")

	sh = sh.with("HEADCOUNT_API_KEY="+testbed.APIKey, "HEADCOUNT_PUBLIC_GROUPS=blog")
	dev := sh.start("dev", "--expose", "--listen", address).says("/p/demo-drop")
	testbed.Lacks(t, dev.stdout.String(), testbed.APIKey, "token=")
	sh.ok("polls", "list")
	for group, want := range map[string]string{"blog": "200 ", "demo": "200 ", "other": "401 "} {
		testbed.Contains(t, curl("POST http://"+address+"/v1/counters/"+group+"/visits?key=a", ""), want)
	}
}

func TestOnlyAnExposedDevTakesAnAddressBeyondLoopback(t *testing.T) {
	t.Setenv("HEADCOUNT_API_KEY", testbed.APIKey)
	for dev, want := range map[devCmd]string{
		{Listen: ":80"}: "127.0.0.1:80", {Listen: ":80", Expose: true}: ":80",
		{Listen: "0.0.0.0:80", Expose: true}: "0.0.0.0:80",
	} {
		address, err := dev.address()
		testbed.Must(t, err)
		testbed.Equal(t, "address", address.String(), want)
	}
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
