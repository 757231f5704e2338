// Package host is what a process gives the service to run on. Every other package of app starts from it.
package host

import (
	"context"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
)

// Host is the settings, the AWS account, the clock and the randomness of one process.
type Host struct {
	Env    config.Env
	Cloud  aws.Config
	Now    func() time.Time
	Timing fault.Timing
	Random random.Source
}

// New is a host with the real clock and the default timing.
func New(env config.Env, cloud aws.Config) Host {
	return Host{Env: env, Cloud: cloud, Now: time.Now, Timing: fault.DefaultTiming}
}

// FromEnvironment is the host that this process's variables describe.
func FromEnvironment(ctx context.Context) (Host, error) {
	cloud, err := config.AWS(ctx)
	return New(os.Getenv, cloud), err
}

// Table opens the table without calling it. It returns a handle even with an error, so that the caller can go on to
// report every other wrong setting as well.
func (h Host) Table() (*dynamo.Table, error) {
	name, err := h.Env.Table()
	return dynamo.Open(h.Cloud, name, h.Timing), err
}
