package polls_test

import (
	"context"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

// stepped is the real store, with a stop before each call.
type stepped struct {
	poll.Store
	task *testbed.Task
}

func (s stepped) Poll(ctx context.Context, id string) (poll.Poll, error) {
	return testbed.Call(s.task, func() (poll.Poll, error) { return s.Store.Poll(ctx, id) })
}

// Blocks stops before each block, since a batch is no snapshot.
func (s stepped) Blocks(ctx context.Context, p poll.Poll, ids []poll.BlockID) (blocks []poll.Block, err error) {
	for i := range ids {
		one, err := testbed.Call(s.task, func() ([]poll.Block, error) { return s.Store.Blocks(ctx, p, ids[i:i+1]) })
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, one...)
	}
	return blocks, nil
}

func (s stepped) Ballot(ctx context.Context, p poll.Poll, voter string) (*poll.Ballot, error) {
	return testbed.Call(s.task, func() (*poll.Ballot, error) { return s.Store.Ballot(ctx, p, voter) })
}

func (s stepped) Commit(ctx context.Context, p poll.Poll, move poll.Move) error {
	return s.task.Do(func() error { return s.Store.Commit(ctx, p, move) })
}

func (s stepped) Erase(ctx context.Context, p poll.Poll, ballot poll.Ballot) error {
	return s.task.Do(func() error { return s.Store.Erase(ctx, p, ballot) })
}

func (s stepped) Amend(ctx context.Context, amendment poll.Amendment) error {
	return s.task.Do(func() error { return s.Store.Amend(ctx, amendment) })
}

func (s stepped) MarkFilled(ctx context.Context, p poll.Poll) error {
	return s.task.Do(func() error { return s.Store.MarkFilled(ctx, p) })
}

func (s stepped) BeginClose(ctx context.Context, p poll.Poll) error {
	return s.task.Do(func() error { return s.Store.BeginClose(ctx, p) })
}

func (s stepped) CloseBlock(ctx context.Context, p poll.Poll, id poll.BlockID) error {
	return s.task.Do(func() error { return s.Store.CloseBlock(ctx, p, id) })
}

func (s stepped) EndClose(ctx context.Context, p poll.Poll, at time.Time) error {
	return s.task.Do(func() error { return s.Store.EndClose(ctx, p, at) })
}
