// Package doctor checks the settings and the stores of a deployment, changing
// nothing, and says how to fix what it finds.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/valkey"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/task"
)

// Status is how a check came out.
type Status string

// Warn is for what could not be checked or awaits a decision, and Fail for what is known to be wrong.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Finding is one result of a check.
type Finding struct {
	// Check is settings, table, tasks, elasticache, redis, eviction, flush or webhook.
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report is every finding, and whether none of them is a failure.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

func (r *Report) add(check string, status Status, detail, fix string) {
	r.Findings = append(r.Findings, Finding{Check: check, Status: status, Detail: detail, Fix: fix})
	r.OK = r.OK && status != Fail
}

// Examine runs every check that the settings allow, so that one run shows all
// that is wrong.
func Examine(ctx context.Context, env config.Env, loadCloud func(context.Context) (aws.Config, error)) Report {
	report := Report{OK: true}
	cloud, cloudErr := loadCloud(ctx)
	table, tableErr := env.Table()
	_, accessErr := env.Access()
	_, countersErr := env.Counters()
	hook, webhookErr := env.Webhook()
	pollsOnly, cacheErr := env.PollsOnly()
	var cache config.Cache
	if !pollsOnly && cacheErr == nil {
		cache, cacheErr = cacheSettings(ctx, env, cloud)
	}
	report.checkSettings(errors.Join(cloudErr, tableErr, accessErr, countersErr, webhookErr, cacheErr))

	if cloudErr == nil && tableErr == nil {
		db := dynamo.Open(cloud, table, fault.DefaultTiming)
		if report.checkTable(ctx, db, cloud.Region) {
			report.checkTasks(ctx, task.Queue{DB: db})
			if hook.URL != "" {
				report.checkOutbox(ctx, outboxtable.Table{DB: db})
			}
		}
	}
	// Redis needs AWS only if it is an ElastiCache cache with a name.
	if !pollsOnly && cacheErr == nil && tableErr == nil && (cloudErr == nil || cache.Name == "") {
		report.checkCache(ctx, cloud, cache, table)
	}
	return report
}

// cacheSettings also tries the URL on a client, which calls nothing.
func cacheSettings(ctx context.Context, env config.Env, cloud aws.Config) (config.Cache, error) {
	cache, err := env.Cache()
	if err != nil || cache.URL == "" {
		return cache, err
	}
	client, err := valkey.Open(ctx, cloud, cache, 1, fault.DefaultTiming)
	if err != nil {
		return cache, err
	}
	return cache, client.Close()
}

const setVariable = "Correct the variable, or on AWS the stack parameter that sets it."

func (r *Report) checkSettings(err error) {
	if err == nil {
		r.add("settings", OK, "Every variable is valid.", "")
		return
	}
	for problem := range strings.SplitSeq(err.Error(), "\n") {
		r.add("settings", Fail, problem, setVariable)
	}
}

func (r *Report) checkTable(ctx context.Context, table *dynamo.Table, region string) (usable bool) {
	err := table.Verify(ctx)
	switch {
	case err == nil:
		r.add("table", OK, table.Name()+" has the right keys and index.", "")
	case errors.Is(err, dynamo.ErrNoTable):
		r.add("table", Fail, fmt.Sprintf("%s has no table named %s.", region, table.Name()),
			"Check HEADCOUNT_TABLE and AWS_REGION, or make the table with `headcount serve --create-table`.")
	case errors.Is(err, dynamo.ErrWrongSchema):
		r.add("table", Fail, err.Error(),
			"Add a missing index with `aws dynamodb update-table`. "+
				"Keys cannot be changed: name a new table in HEADCOUNT_TABLE.")
	default:
		r.add("table", Fail, err.Error(),
			"Check the AWS credentials, their permission for dynamodb:DescribeTable, "+
				"and the route to DynamoDB (in a VPC, a gateway endpoint).")
	}
	return err == nil
}

// MaxTaskLag is the time within which the seat of an expired hold must be free again.
const MaxTaskLag = 90 * time.Second

func (r *Report) checkTasks(ctx context.Context, queue task.Queue) {
	lag, err := queue.Lag(ctx, time.Now())
	switch late := fmt.Sprintf("The earliest scheduled task has been due for %s.", lag.Round(time.Second)); {
	case err != nil:
		r.add("tasks", Warn, "The scheduled tasks could not be read: "+err.Error(), "Check the permission dynamodb:Query.")
	case lag > MaxTaskLag:
		r.add("tasks", Fail, late+" Holds do not expire, and those who wait may not be promoted.",
			"Run `headcount flush`, which runs the due tasks or says why it cannot. "+
				"Then check the flush function's schedule and logs, or that serve runs.")
	default:
		r.add("tasks", OK, "No scheduled task, such as the expiry of a hold, is late.", "")
	}
}
