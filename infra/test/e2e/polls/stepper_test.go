package polls_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/middleware"

	"headcount/infra/test/testbed"
	"headcount/shared/app"
)

// fate is what becomes of one call to the table.
type fate int

const (
	succeeds fate = iota
	// losesItsReply applies a write, which then waits to be sent again. The table knows a transaction by its token.
	losesItsReply
	// isForgotten is for that second send of a transaction, which the table applies as if it were the first.
	isForgotten
	// conflicts cancels a transaction, as one that overlaps it would.
	conflicts
	// isSplit reads half of a batch, which then waits for the rest. A batch is no snapshot.
	isSplit
	// isTheLast applies the call, and its process dies.
	isTheLast
)

// stepper stops each request before each of its calls to the table, so that a test decides how they interleave and
// fail. It works in a synctest bubble, where the service's pauses take no time and the test can tell when every
// request has come to rest.
type stepper struct {
	// mu guards the connection, and each request's calls.
	mu      sync.Mutex
	table   net.Conn
	replies *bufio.Reader
}

// request is work that runs in steps.
type request struct {
	stepper *stepper
	calls   []*tableCall
	kill    func()
	// ended is set once the work has returned, and died if that was not of its own accord.
	ended, died atomic.Bool
}

// tableCall is a call that waits for its fate.
type tableCall struct {
	operation, input string
	fate             chan fate
}

func (c *tableCall) writes() bool {
	return !strings.Contains(c.operation, "Get") && c.operation != "Query" && c.operation != "Scan"
}

// resend is the input of a transaction that has been applied, and waits to be sent again.
const resend = 0

func (c *tableCall) isResend() bool { return c.input == strconv.Itoa(resend) }

type requestKey struct{}

func newStepper(t *testing.T) *stepper {
	table, err := net.Dial("tcp", strings.TrimPrefix(testbed.DynamoDB(), "http://"))
	testbed.Must(t, err)
	t.Cleanup(func() { _ = table.Close() })
	return &stepper{table: table, replies: bufio.NewReader(table)}
}

// instance starts the whole service on the stack's table. What does not come through start runs freely.
func (s *stepper) instance(t *testing.T, stack *testbed.Stack) *app.App {
	h := stack.Host()
	h.Cloud.HTTPClient = s
	h.Cloud.APIOptions = append(slices.Clone(h.Cloud.APIOptions), func(sdk *middleware.Stack) error {
		return sdk.Initialize.Add(middleware.InitializeMiddlewareFunc("step", step), middleware.After)
	})
	instance, err := app.Open(t.Context(), h)
	testbed.Must(t, err)
	return instance
}

// start runs work up to its first calls.
func (s *stepper) start(work func(context.Context)) *request {
	r := &request{stepper: s}
	ctx, kill := context.WithCancel(context.WithValue(context.Background(), requestKey{}, r))
	r.kill = kill
	go func() {
		work(ctx)
		r.ended.Store(true)
	}()
	synctest.Wait()
	return r
}

// waiting lists the request's calls, in an order that does not depend on which goroutine came first.
func (r *request) waiting() []*tableCall {
	r.stepper.mu.Lock()
	defer r.stepper.mu.Unlock()
	slices.SortFunc(r.calls, func(a, b *tableCall) int { return strings.Compare(a.input, b.input) })
	return slices.Clone(r.calls)
}

func (r *request) done() bool { return r.ended.Load() && len(r.waiting()) == 0 }

// take gives a call its fate, and returns once everything has come to rest again.
func (r *request) take(call *tableCall, f fate) {
	call.fate <- f
	synctest.Wait()
}

// await blocks until the test has chosen the call's fate.
func (r *request) await(ctx context.Context, input any) (fate, error) {
	text, err := json.Marshal(input)
	if err != nil {
		return 0, err
	}
	call := &tableCall{operation: middleware.GetOperationName(ctx), input: string(text), fate: make(chan fate)}
	r.stepper.mu.Lock()
	r.calls = append(r.calls, call)
	r.stepper.mu.Unlock()
	defer func() {
		r.stepper.mu.Lock()
		defer r.stepper.mu.Unlock()
		r.calls = slices.DeleteFunc(r.calls, func(other *tableCall) bool { return other == call })
	}()
	if r.died.Load() {
		return 0, context.Canceled
	}
	select {
	case f := <-call.fate:
		return f, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func step(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (out middleware.InitializeOutput, metadata middleware.Metadata, err error) {
	r, stepped := ctx.Value(requestKey{}).(*request)
	if !stepped {
		return next.HandleInitialize(ctx, in)
	}
	f, err := r.await(ctx, in.Parameters)
	switch {
	case err != nil:
		return out, metadata, err
	case f == conflicts:
		reasons := []types.CancellationReason{{Code: new("TransactionConflict")}}
		return out, metadata, &types.TransactionCanceledException{CancellationReasons: reasons}
	case f == isSplit:
		return stepInHalves(ctx, in.Parameters.(*dynamodb.BatchGetItemInput), next)
	}
	out, metadata, err = next.HandleInitialize(ctx, in)
	transaction, hasToken := in.Parameters.(*dynamodb.TransactWriteItemsInput)
	switch {
	case f == succeeds:
		return out, metadata, err
	case f == isTheLast:
		r.died.Store(true)
		r.kill()
		return out, metadata, context.Canceled
	case hasToken && err == nil:
		if f, err = r.await(ctx, resend); f != isForgotten {
			return out, metadata, err
		}
		transaction.ClientRequestToken = new(rand.Text())
		return next.HandleInitialize(ctx, in)
	case hasToken:
		transaction.ClientRequestToken = new(rand.Text())
	}
	return step(ctx, in, next)
}

func stepInHalves(
	ctx context.Context, batch *dynamodb.BatchGetItemInput, next middleware.InitializeHandler,
) (out middleware.InitializeOutput, metadata middleware.Metadata, err error) {
	table := slices.Collect(maps.Keys(batch.RequestItems))[0]
	part := func(from, to int) middleware.InitializeInput {
		read := batch.RequestItems[table]
		read.Keys = read.Keys[from:to]
		items := map[string]types.KeysAndAttributes{table: read}
		return middleware.InitializeInput{Parameters: &dynamodb.BatchGetItemInput{RequestItems: items}}
	}
	size := len(batch.RequestItems[table].Keys)
	first, metadata, err := next.HandleInitialize(ctx, part(0, (size+1)/2))
	if err != nil || size == 1 {
		return first, metadata, err
	}
	// The SDK decodes every reply of one operation into the same value.
	items := slices.Clone(first.Result.(*dynamodb.BatchGetItemOutput).Responses[table])
	*first.Result.(*dynamodb.BatchGetItemOutput) = dynamodb.BatchGetItemOutput{}
	if out, metadata, err = step(ctx, part((size+1)/2, size), next); err == nil {
		whole := out.Result.(*dynamodb.BatchGetItemOutput)
		whole.Responses = map[string][]map[string]types.AttributeValue{table: append(items, whole.Responses[table]...)}
	}
	return out, metadata, err
}

// Do stands in for the SDK's HTTP client, whose idle connections would keep the bubble from ever coming to rest.
func (s *stepper) Do(sent *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := sent.Write(s.table); err != nil {
		return nil, err
	}
	reply, err := http.ReadResponse(s.replies, sent)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	whole := *reply
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, err
}
