package polls_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go/middleware"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
)

type taskKey struct{}

// stopBeforeEachCall hands every call to the table over to the task in its context.
var stopBeforeEachCall = middleware.InitializeMiddlewareFunc("step", func(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (out middleware.InitializeOutput, metadata middleware.Metadata, err error) {
	err = ctx.Value(taskKey{}).(*testbed.Task).Do(func() error {
		// A second send gets a token of its own, as if the table had forgotten the first.
		if transaction, ok := in.Parameters.(*dynamodb.TransactWriteItemsInput); ok {
			transaction.ClientRequestToken = new(rand.Text())
		}
		out, metadata, err = next.HandleInitialize(ctx, in)
		return err
	})
	return out, metadata, err
})

// blockByBlock reads each block in a call of its own, since a batch is no snapshot.
type blockByBlock struct{ poll.Store }

func (s blockByBlock) Blocks(ctx context.Context, p poll.Poll, ids []poll.BlockID) (blocks []poll.Block, err error) {
	for i := range ids {
		one, err := s.Store.Blocks(ctx, p, ids[i:i+1])
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, one...)
	}
	return blocks, nil
}

// steppedService is an instance on the real store, whose requests stop before each call.
func (h *history) steppedService() *poll.Service {
	timing := fault.Timing{TableCall: time.Hour, RetryBudget: time.Minute}
	db := dynamo.Open(h.Host().Cloud, h.Table(), timing, func(o *dynamodb.Options) {
		o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
			return stack.Initialize.Add(stopBeforeEachCall, middleware.After)
		})
	})
	return &poll.Service{Store: blockByBlock{polltable.New(db)}, Now: h.Now, Timing: timing, HasWebhook: true}
}

func (h *history) startInSteps(a act, polls *poll.Service) running {
	ctx, kill := context.WithCancel(h.T.Context())
	return running{act: a, kill: kill, Task: testbed.StartTask(func(task *testbed.Task) {
		h.record(a, func(a act) string {
			answer, err := h.perform(context.WithValue(ctx, taskKey{}, task), polls, a)
			if refusal, refused := errors.AsType[*fault.Refusal](err); refused {
				return strings.TrimPrefix(refusal.Code, "ballot_not_found")
			}
			switch {
			case errors.Is(err, fault.ErrUnavailable) || errors.Is(err, context.Canceled):
				return unknown
			case err != nil:
				return err.Error()
			}
			return answer
		})
	})}
}

func (h *history) perform(ctx context.Context, polls *poll.Service, a act) (answer string, err error) {
	switch id, name := h.id(), voter(a.voter); a.kind {
	case "cast":
		receipt, created, err := polls.Cast(ctx, id, name, []string{a.choice})
		return a.answerTo(receipt, created), err
	case "ballot":
		receipt, err := polls.Receipt(ctx, id, name)
		return a.answerTo(receipt, false), err
	case "status":
		view, err := polls.Read(ctx, id)
		return string(view.Status), err
	case "withdraw":
		err = polls.Withdraw(ctx, id, name)
	case "erase":
		err = polls.Erase(ctx, id, name)
	case "revoke":
		err = polls.Revoke(ctx, id, name)
	case "resize":
		_, err = polls.Amend(ctx, id, poll.Patch{Capacity: &a.capacity})
	case "close":
		_, err = polls.Close(ctx, id)
	case "delete":
		err = polls.Delete(ctx, id)
	case "create":
		var d poll.Definition
		text := fmt.Appendf(nil, `{"title": "T", "capacity": %d%s}`, h.rules.capacity, h.rules.rest())
		testbed.Must(h.T, json.Unmarshal(text, &d))
		_, _, err = polls.Create(ctx, id, d)
	}
	return "ok", err
}
