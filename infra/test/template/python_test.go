//go:build tools

package template_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/valkey"
)

// python runs a script that turns a list of cases into a list of results. Its
// environment has nothing that could lead to an AWS account.
func python[Result, Case any](t *testing.T, script string, cases []Case) (results []Result) {
	input, err := json.Marshal(cases)
	testbed.Must(t, err)
	run := exec.Command(testbed.Tool(t, "HEADCOUNT_TEST_PYTHON"), filepath.Join("testdata", script))
	run.Env = []string{"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:1",
		"AWS_ACCESS_KEY_ID=local", "AWS_SECRET_ACCESS_KEY=local"}
	run.Stdin, run.Stderr = bytes.NewReader(input), os.Stderr
	output, err := run.Output()
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(output, &results))
	if len(results) != len(cases) {
		t.Fatalf("%d results for %d cases", len(results), len(cases))
	}
	return results
}

func TestEveryTemplatePassesCfnLintUnderEachOption(t *testing.T) {
	t.Parallel()
	type job struct {
		Path       string
		Parameters map[string]string
	}
	// Without parameters, the linter tries every branch of every condition.
	paths, err := filepath.Glob(filepath.Join(testbed.Root(), "infra", "stacks", "*.yaml"))
	testbed.Must(t, err)
	jobs := []job{{Path: template.RootTemplate()}}
	for _, path := range paths {
		jobs = append(jobs, job{Path: path})
	}
	listed := map[string]bool{}
	add := func(template *template.Template) {
		if j := (job{template.Path, template.Parameters}); !listed[fmt.Sprint(j)] {
			listed[fmt.Sprint(j)], jobs = true, append(jobs, j)
		}
	}
	for _, parameters := range template.Options {
		d := template.Deploy(t, parameters)
		add(d.Template)
		for _, nested := range d.Nested {
			add(nested)
		}
	}
	// The last job is wrong, to show that the linter does use the parameters.
	jobs = append(jobs, job{filepath.Join(testbed.Root(), "infra", "stacks", "network.yaml"),
		map[string]string{"VpcId": "wrong", "SubnetIds": "", "CacheSecurityGroupId": ""}})
	for i, findings := range python[[]string](t, "lint.py", jobs) {
		if wrong := i == len(jobs)-1; wrong != (len(findings) > 0) {
			t.Errorf("%v: %q", jobs[i], findings)
		}
	}
}

func TestTheIAMTokenIsTheOneThatBotocoreSigns(t *testing.T) {
	t.Parallel()
	type signing struct {
		valkey.IAMUser
		Region, Key, Secret, Session string
	}
	cases := []signing{
		{valkey.IAMUser{Cache: "headcount-1234567db123", Name: "headcount-1234567db123", Serverless: true}, "us-east-1",
			"ROLEKEY", "se/cr+et", "a+session/token=="},
		{valkey.IAMUser{Cache: "My-Group", Name: "counter"}, "ap-northeast-2", "USERKEY", "secret", ""},
	}
	for i, token := range python[string](t, "sign.py", cases) {
		c := cases[i]
		want, err := url.Parse("//" + token)
		testbed.Must(t, err)
		signedAt, err := time.Parse("20060102T150405Z", want.Query().Get("X-Amz-Date"))
		testbed.Must(t, err)
		ours, err := c.Token(t.Context(), aws.Config{Region: c.Region,
			Credentials: credentials.NewStaticCredentialsProvider(c.Key, c.Secret, c.Session)}, signedAt)
		testbed.Must(t, err)
		got, err := url.Parse("//" + ours)
		testbed.Must(t, err)
		// The two put the same parameters in different orders.
		testbed.Equal(t, "token", got.Host+got.Path+"?"+got.Query().Encode(), want.Host+want.Path+"?"+want.Query().Encode())
	}
}
