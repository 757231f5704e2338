//go:build bench

package bench

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

func TestVisitsWithoutRedis(t *testing.T) {
	const writeUnitPrice = 0.625 // Dollars a million, in us-east-1.
	row := newTable(t, "Keys | One DynamoDB update a visit, visits/s | $ a million visits")
	for _, keys := range []int{1, manyKeys} {
		s := testbed.NewPolls(t, testbed.Timing(fault.DefaultTiming))
		s.Dynamo.Model(true)
		db := s.Apps[0].Table
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := addVisit(r.Context(), db, r.URL.Query().Get("key")); err != nil {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		crowd := &visitors{t: t, address: server.Listener.Addr().String(), load: singleVisits(keys)}
		crowd.round()
		crowd.round() // These two use up the burst that a partition key is allowed.
		rate := median([]float64{crowd.round(), crowd.round(), crowd.round()})
		server.Close()
		var stored int64
		for _, item := range s.Items() {
			var counted struct {
				Visits int64 `dynamodbav:"visits"`
			}
			testbed.Must(t, attributevalue.UnmarshalMap(item, &counted))
			stored += counted.Visits
		}
		testbed.Equal(t, "stored visits", stored, crowd.answered.Load())
		// A throttled write is not billed.
		row("%d | %.0f | %.3f", keys, rate, writeUnitPrice)
	}
}

func addVisit(ctx context.Context, db *dynamo.Table, key string) error {
	return fault.RetryDo(ctx, fault.DefaultTiming, func() error {
		return db.Update(ctx, dynamo.Write{Key: dynamo.Key{PK: key, SK: "count"}, Update: "ADD visits :one",
			Values: dynamo.Item{":one": dynamo.N(1)}})
	})
}
