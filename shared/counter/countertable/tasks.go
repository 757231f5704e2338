package countertable

import (
	"context"
	"strings"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/task"
)

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func sealTask(group string, at time.Time) dynamo.Write {
	return task.Put(task.Task{Kind: task.SealDay, Due: at, Subject: group})
}

// SealLater implements ledger.KeeperTable.
func (t *Table) SealLater(ctx context.Context, group string, at time.Time) error {
	return t.db.Put(ctx, sealTask(group, at))
}

// An intent is stored as the task that finishes its flush. Its counters are lines of a group, a space and a key.
func intentTask(intent counter.Intent) task.Task {
	var lines []byte
	for _, id := range intent.Counters {
		lines = append(lines, id.Group+" "+id.Key+"\n"...)
	}
	return task.Task{
		Kind: task.FinishFlush, Due: intent.Since.Add(counter.AbandonedAfter), Subject: intent.ID, Data: lines,
	}
}

// IntentOf reads a task of the kind FinishFlush.
func IntentOf(t task.Task) counter.Intent {
	intent := counter.Intent{ID: t.Subject, Since: t.Due.Add(-counter.AbandonedAfter)}
	for line := range strings.Lines(string(t.Data)) {
		group, key, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		intent.Counters = append(intent.Counters, counter.ID{Group: group, Key: key})
	}
	return intent
}

// SaveIntent implements counter.FlushTable.
func (t *Table) SaveIntent(ctx context.Context, intent counter.Intent) error {
	return t.db.Put(ctx, task.Put(intentTask(intent)))
}

// DropIntent implements counter.FlushTable.
func (t *Table) DropIntent(ctx context.Context, intent counter.Intent) error {
	return t.db.Delete(ctx, task.Delete(intentTask(intent)))
}

// Intents implements ledger.KeeperTable.
func (t *Table) Intents(ctx context.Context) ([]counter.Intent, error) {
	tasks, err := task.Queue{DB: t.db}.Ahead(ctx, task.FinishFlush, time.Time{}, endOfTime)
	intents := make([]counter.Intent, len(tasks))
	for i, found := range tasks {
		intents[i] = IntentOf(found)
	}
	return intents, err
}
