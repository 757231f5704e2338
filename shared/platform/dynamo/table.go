// Package dynamo is Headcount's one DynamoDB table: its client, its schema,
// and the meaning of its failures. Every read of the table itself is strongly
// consistent.
//
// Expressions are one-line strings over flat attributes, which is all that
// DynamoDB and the embedded store of `headcount dev` have in common.
package dynamo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/sync/semaphore"

	"headcount/shared/platform/fault"
)

const (
	// A call is sent up to maxSends times, unchanged, until DynamoDB gives a
	// definite answer or Timing.TableCall is over. A transaction keeps its token.
	maxSends = 10
	// maxCalls bounds the calls that one process has in flight. A call waits in line for as long as the
	// table answers others, so a stampede is not mistaken for a dead store.
	maxCalls = 64
	// itemsPerCall is how many items of a batch weigh as much as one call. Unweighed,
	// a crowd's large batches would all time out together, and all be sent again.
	itemsPerCall = 8
)

// Table is a handle on the table, safe for concurrent use.
type Table struct {
	name   string
	client *dynamodb.Client
	calls  *semaphore.Weighted
	timing fault.Timing
	// answered is when the table last gave a definite answer, in Unix nanoseconds.
	answered atomic.Int64

	gets    sharedReads[dynamodb.GetItemOutput]
	batches sharedReads[dynamodb.BatchGetItemOutput]
	queries sharedReads[dynamodb.QueryOutput]
}

// Open makes a handle without calling DynamoDB. It keeps an HTTP client that is not the SDK's own, through
// which a simulation replaces the network.
func Open(cloud aws.Config, name string, timing fault.Timing) *Table {
	// Two sends that go unanswered leave time for a third.
	sendTimeout := timing.TableCall * 2 / 5
	client := dynamodb.NewFromConfig(cloud, func(o *dynamodb.Options) {
		if _, ordinary := cloud.HTTPClient.(*awshttp.BuildableClient); ordinary || cloud.HTTPClient == nil {
			o.HTTPClient = awshttp.NewBuildableClient().WithTimeout(sendTimeout).WithTransportOptions(keepConnections)
		}
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
			r.MaxAttempts = maxSends
			// The default budget of retries runs dry in a stampede.
			r.RateLimiter = ratelimit.None
			r.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return timing.Scale(timing.Jitter.Duration(time.Duration(attempt) * 30 * time.Millisecond)), nil
			})
		})
		o.Logger = logging.Nop{}
	})
	return &Table{name: name, client: client, calls: semaphore.NewWeighted(maxCalls), timing: timing}
}

func keepConnections(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = maxCalls, maxCalls }

// Name is the table's name in DynamoDB.
func (t *Table) Name() string { return t.name }

// operation is a method of the SDK's client.
type operation[In, Out any] = func(context.Context, *In, ...func(*dynamodb.Options)) (*Out, error)

// call runs one SDK operation within the limits above, and classifies its error.
func call[In, Out any](ctx context.Context, t *Table, send operation[In, Out], input *In) (*Out, error) {
	return callForItems(ctx, t, 1, send, input)
}

func callForItems[In, Out any](
	ctx context.Context, t *Table, items int, send operation[In, Out], input *In,
) (*Out, error) {
	return callWhenReady(ctx, t, items, send, input, func() {})
}

func weightOf(items int) int64 { return int64(max(1, items/itemsPerCall)) }

// callWhenReady calls leftLine once the wait for a turn is over, before anything is sent.
func callWhenReady[In, Out any](
	ctx context.Context, t *Table, items int, send operation[In, Out], input *In, leftLine func(),
) (*Out, error) {
	weight := weightOf(items)
	deadline, err := t.waitInLine(ctx, weight)
	leftLine()
	if err != nil {
		return nil, classify(err)
	}
	defer t.calls.Release(weight)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	output, err := send(ctx, input)
	if err != nil {
		err = classify(err)
	}
	if !errors.Is(err, fault.ErrUnavailable) {
		t.answered.Store(time.Now().UnixNano())
	}
	return output, err
}

// waitInLine returns the deadline of a call. Its time runs from when it joined the line, or from the table's last
// answer if that is later. So when the table is silent, all callers give up together instead of one batch at a time.
func (t *Table) waitInLine(ctx context.Context, weight int64) (time.Time, error) {
	joined := time.Now().UnixNano()
	deadline := func() time.Time { return time.Unix(0, max(joined, t.answered.Load())).Add(t.timing.TableCall) }
	if t.calls.TryAcquire(weight) {
		return deadline(), nil
	}
	// The calls ahead end by their own deadlines, which are no later than this one's, so the line always moves.
	err := t.calls.Acquire(ctx, weight)
	return deadline(), err
}

func classify(err error) error {
	var codes []string
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		for _, reason := range cancelled.CancellationReasons {
			codes = append(codes, aws.ToString(reason.Code))
		}
	} else if refused, ok := errors.AsType[smithy.APIError](err); ok {
		codes = append(codes, refused.ErrorCode())
	}
	kind := fault.ErrUnavailable
	for _, code := range codes {
		switch code {
		case "ConditionalCheckFailed", "ConditionalCheckFailedException":
			// Reasons can be mixed, and no amount of waiting cures this one.
			return fault.ErrStale
		case "TransactionConflict", "TransactionConflictException",
			"ThrottlingError", "ThrottlingException", "RequestLimitExceeded",
			"ProvisionedThroughputExceeded", "ProvisionedThroughputExceededException":
			kind = fault.ErrContended
		}
	}
	return fmt.Errorf("%w: %w", kind, err)
}
