//go:build tools

package clients

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

const (
	webhookSecret = "whsec_ZXhhbXBsZXMtd2ViaG9vay1zZWNyZXQ+Pz8/MDEyMzQ1"
	// The service is in a rotation, so each event has a signature that the programs cannot check, and then theirs.
	nextSecret = "whsec_cHJldmlvdXMtd2ViaG9vay1zZWNyZXQtMDEyMzQ1Njc4"
)

// installs holds, for each language, the commands that a user would run in a project of their own, with a copy of the
// client's source in $CLIENT. The last line runs the sale.
var installs = map[string]string{
	"go": `go mod init shop
		go mod edit -require headcount/client@v0.0.0 -replace headcount/client="$CLIENT"
		go mod tidy
		go build -o sale .
		./sale`,
	"typescript": `(cd "$CLIENT" && npm ci --include=dev --no-audit --no-fund && npm pack --pack-destination "$OLDPWD")
		rm -r "$CLIENT"
		npm install --include=dev --no-audit --no-fund ./headcount-client-*.tgz
		npx tsc --strict --target es2023 --module nodenext sale.ts
		node sale.js`,
	"java": `export MAVEN_OPTS="-XX:TieredStopAtLevel=1 -Dmaven.repo.local=$PWD/repository"
		mvn -B -q -s "$CLIENT/debian-settings.xml" -f "$CLIENT" install
		mvn -B -q -s "$CLIENT/debian-settings.xml" package
		java -XX:TieredStopAtLevel=1 -jar target/sale-1.jar`,
}

func TestEachClientRunsTheSameSaleWithRepliesLost(t *testing.T) {
	bin := t.TempDir()
	testbed.Make(t, "build", "BIN="+bin)
	want, err := os.ReadFile("testdata/sale.txt")
	testbed.Must(t, err)

	for language, script := range installs {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			project, last := t.TempDir(), strings.LastIndexByte(script, '\n')
			testbed.Must(t, os.CopyFS(project, os.DirFS(filepath.Join("testdata", language))))
			run(t, project, script[:last], 10*time.Minute, "CLIENT="+copyClient(t, language))

			endpoint := testbed.FreeAddress(t)
			api := startDev(t, bin, alterEventsFirst(t, endpoint))
			call(t, api, "PUT /v1/polls/sale", testbed.APIKey, `{"title": "Tickets", "capacity": 3, "max_seats": 2,
				"waitlist": 1, "hold_seconds": 600, "codes": true, "notify": true}`)
			call(t, api, "POST /v1/polls/sale/codes", testbed.APIKey, `{"codes": ["TICKET"]}`)
			// A cast that is repeated after its hold has expired takes another seat.
			call(t, api, "PUT /v1/polls/flash", testbed.APIKey, `{"title": "Flash", "capacity": 99, "hold_seconds": 1}`)

			_, port, _ := net.SplitHostPort(endpoint)
			printed := run(t, project, "exec "+script[last+1:], 3*time.Minute,
				"HEADCOUNT_URL="+loseTwoRepliesInThree(t, api), "FROZEN_URL="+freeze(t), "WEBHOOK_PORT="+port,
				"HEADCOUNT_API_KEY="+testbed.APIKey, "HEADCOUNT_VOTER_SECRET="+testbed.VoterSecret,
				"HEADCOUNT_WEBHOOK_SECRET="+webhookSecret)
			testbed.Equal(t, "output", printed, string(want))

			token, err := os.ReadFile(filepath.Join(project, "token"))
			testbed.Must(t, err)
			testbed.Contains(t, call(t, api, "GET /v1/polls/sale/ballot", string(token), ""), `"code":"TICKET"`)
			testbed.Contains(t, call(t, api, "GET /v1/polls/sale", testbed.APIKey, ""), `"taken":3,`, `"held":1`)
		})
	}
}

// copyClient copies a client's source, and the OpenAPI document from which types are made.
func copyClient(t *testing.T, language string) string {
	copied, client := t.TempDir(), "infra/clients/"+language
	run(t, testbed.Root(), `tar -c --exclude=node_modules --exclude=dist --exclude=target --exclude=api.ts `+
		client+` docs/openapi.json | tar -x -C "$TO"`, time.Minute, "TO="+copied)
	return filepath.Join(copied, client)
}

func run(t *testing.T, dir, script string, limit time.Duration, env ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	var complaints strings.Builder
	shell := exec.CommandContext(ctx, "sh", "-ec", script)
	shell.Dir, shell.Env, shell.Stderr, shell.WaitDelay = dir, append(os.Environ(), env...), &complaints, time.Second
	printed, err := shell.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, printed, &complaints)
	}
	return string(printed)
}

func startDev(t *testing.T, bin, webhook string) (address string) {
	address = testbed.FreeAddress(t)
	dev := exec.Command(filepath.Join(bin, "headcount"), "dev", "--listen", address)
	dev.Dir, dev.Env = t.TempDir(), []string{
		"HEADCOUNT_API_KEY=" + testbed.APIKey, "HEADCOUNT_VOTER_SECRET=" + testbed.VoterSecret,
		"HEADCOUNT_WEBHOOK_URL=" + webhook,
		"HEADCOUNT_WEBHOOK_SECRET=" + nextSecret, "HEADCOUNT_WEBHOOK_SECRET_PREVIOUS=" + webhookSecret,
	}
	testbed.Start(t, dev)
	testbed.Eventually(t, "dev to listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return address
}

// call sends "METHOD PATH", which must succeed.
func call(t *testing.T, address, request, token, body string) string {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	sent, err := http.NewRequestWithContext(t.Context(), method, "http://"+address+path, strings.NewReader(body))
	testbed.Must(t, err)
	sent.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(sent)
	testbed.Must(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode >= http.StatusBadRequest {
		t.Fatalf("%s: %s %s %v", request, reply.Status, text, err)
	}
	return string(text)
}
