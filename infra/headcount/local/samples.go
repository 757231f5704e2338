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

// AddSamples creates one poll of each kind, unless its id is taken.
func AddSamples(ctx context.Context, polls *poll.Service) ([]Sample, error) {
	day := func(days int) string { return polls.Now().AddDate(0, 0, days).Format(time.DateOnly) }
	samples := []Sample{
		{"demo", poll.Definition{
			Title: "Which bag should we make?", Capacity: 100, Public: true,
			Options: []poll.Option{{ID: "a", Label: "Tote", Capacity: 30}, {ID: "b", Label: "Backpack"}, {ID: "c", Label: "Messenger"}},
		}},
		{"coupons", poll.Definition{Title: "Free coffee for the first 10", Capacity: 10}},
		{"meetup", poll.Definition{
			Title: "When shall we meet?", Capacity: 10, WhenFull: poll.StayOpen,
			Schedule: &poll.Schedule{TimeZone: "Asia/Seoul", From: day(7), To: day(11), DayStart: "09:00", DayEnd: "18:00", SlotMinutes: 30, DurationMinutes: 60},
		}},
	}
	for _, sample := range samples {
		if _, _, err := polls.Create(ctx, sample.ID, sample.Definition); err != nil && !errors.Is(err, poll.ErrExists) {
			return nil, err
		}
	}
	return samples, nil
}
