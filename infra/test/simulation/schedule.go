package simulation

import (
	"context"
	"errors"
	"time"

	"headcount/shared/app/upkeep"
	"headcount/shared/app/wake"
)

// schedule runs a function once a minute, within the time that the template gives it.
func (f *Fleet) schedule(function string, first time.Duration, run func(context.Context) error) {
	timeout := time.Duration(f.stack.Functions[function].Timeout) * time.Second
	f.stops = append(f.stops, every(first, time.Minute, func() {
		ctx, cancel := context.WithTimeout(f.T.Context(), timeout)
		defer cancel()
		if err := run(ctx); err != nil {
			f.T.Errorf("%s failed: %v", function, err)
		}
	}))
}

// ScheduleFlush runs the flush function after a first wait, and each minute from then on.
func (f *Fleet) ScheduleFlush(first time.Duration) {
	job, err := upkeep.Open(f.T.Context(), f.host("FlushFunction"))
	f.Must(err)
	f.schedule("FlushFunction", first, job.Scheduled)
}

// scheduleWake runs the wake function if the stack has one. Its minute starts at any second.
func (f *Fleet) scheduleWake() {
	const function = "WakeFunction"
	if _, deployed := f.stack.Functions[function]; !deployed || f.platform.Instant {
		return
	}
	job, err := wake.Open(f.host(function), func(string) wake.Lambda { return lambdaAPI{f} })
	f.Must(err)
	f.schedule(function, between(f.newDice(), 0, time.Minute), job.Run)
}

// lambdaAPI is the model of Lambda as the wake function sees it.
type lambdaAPI struct{ fleet *Fleet }

func (l lambdaAPI) Concurrency(context.Context) (int, error) { return l.fleet.platform.Quota, nil }

func (l lambdaAPI) Invoke(ctx context.Context, event wake.Event) (reply wake.Reply, err error) {
	if !l.fleet.invoke(func(in *Instance) { reply = in.waking.Answer(ctx, *event.Wake) }) {
		err = errors.New("throttled by Lambda")
	}
	return reply, err
}
