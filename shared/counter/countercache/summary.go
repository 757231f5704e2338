package countercache

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/shared/counter/ledger"
)

// claimLife is how long readers wait for a summary whose maker has died.
const claimLife = 10 * time.Second

// Summary implements ledger.Summaries.
func (c *Cache) Summary(ctx context.Context, group string) (summary ledger.Summary, _ error) {
	pipe := c.client.Pipeline()
	text := pipe.Get(ctx, c.keys.summary(group))
	if err := c.exec(ctx, pipe); errors.Is(err, redis.Nil) {
		return summary, nil
	} else if err != nil {
		return summary, err
	}
	err := json.Unmarshal([]byte(text.Val()), &summary)
	return summary, err
}

// ClaimSummary implements ledger.Summaries.
func (c *Cache) ClaimSummary(ctx context.Context, group string) (bool, error) {
	pipe := c.client.Pipeline()
	claimed := pipe.SetNX(ctx, c.keys.summaryClaim(group), 1, claimLife)
	if err := c.exec(ctx, pipe); err != nil {
		return false, err
	}
	return claimed.Val(), nil
}

// ShareSummary implements ledger.Summaries.
func (c *Cache) ShareSummary(ctx context.Context, group string, summary ledger.Summary) error {
	text, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	pipe := c.client.Pipeline()
	pipe.Set(ctx, c.keys.summary(group), text, ledger.SummaryLife)
	pipe.Del(ctx, c.keys.summaryClaim(group))
	return c.exec(ctx, pipe)
}
