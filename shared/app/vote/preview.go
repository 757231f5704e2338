package vote

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"headcount/shared/platform/name"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/web/pages"
)

// previewTimeout is short because the page works without a preview, and says itself when the table is down.
const previewTimeout = time.Second

// previews describes a public poll for its link. Any other poll, and any failure, gets no preview.
func previews(polls *lifecycle.Polls) pages.PreviewFunc {
	return func(ctx context.Context, id string) pages.Preview {
		if name.CheckID("poll id", id) != nil {
			return pages.Preview{}
		}
		ctx, cancel := context.WithTimeout(ctx, previewTimeout)
		defer cancel()
		definition, public, err := polls.Public(ctx, id)
		if err != nil || !public {
			return pages.Preview{}
		}
		summary := fmt.Sprintf("Open to the first %d who take part.", definition.Capacity)
		if definition.Schedule != nil {
			summary = "Pick the times when you can come."
		}
		return pages.Preview{Title: definition.Title, Description: cmp.Or(definition.Description, summary)}
	}
}
