package local

import (
	"context"
	"errors"
	"time"

	"headcount/shared/poll"
)

// Sample is a poll to try things on.
type Sample struct {
	ID string
	poll.Definition
}

// sampleCodes has more codes than the drop has seats, since a revoked voter's code is never handed out again.
var sampleCodes = []string{"MUG-7K2Q", "MUG-X4PD", "MUG-93TA", "MUG-R6WM", "MUG-H5CE"}

// AddSamples creates each sample poll, unless its id is taken.
func AddSamples(ctx context.Context, polls *poll.Service) ([]Sample, error) {
	all := samples(polls.Now())
	for _, sample := range all {
		_, _, err := polls.Create(ctx, sample.ID, sample.Definition)
		if err == nil && sample.Codes {
			err = polls.AddCodes(ctx, sample.ID, sampleCodes)
		}
		if err != nil && !errors.Is(err, poll.ErrExists) {
			return nil, err
		}
	}
	return all, nil
}

func samples(now time.Time) []Sample {
	day := func(days int) string { return now.AddDate(0, 0, days).Format(time.DateOnly) }
	return []Sample{
		{"demo-drop", poll.Definition{
			Title: "A free mug for the first 2", Capacity: 2, Waitlist: 10, Codes: true, Guests: true,
			Description: "Anyone with this link can take part, and each browser is one guest. " +
				"Two get a code. Open it in a third browser to join the waiting list.",
		}},
		{"demo", poll.Definition{
			Title: "Which bag should we make?", Capacity: 100, Public: true,
			Options: []poll.Option{
				{ID: "a", Label: "Tote", Capacity: 30}, {ID: "b", Label: "Backpack"}, {ID: "c", Label: "Messenger"},
			},
		}},
		{"coupons", poll.Definition{Title: "Free coffee for the first 10", Capacity: 10}},
		{"meetup", poll.Definition{
			Title: "When shall we meet?", Capacity: 10, WhenFull: poll.StayOpen,
			Schedule: &poll.Schedule{
				TimeZone: "Asia/Seoul", From: day(7), To: day(11), DayStart: "09:00", DayEnd: "18:00",
				SlotMinutes: 30, DurationMinutes: 60,
			},
		}},
	}
}
