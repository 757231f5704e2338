package main

import (
	"context"
	"fmt"
	"os"

	"headcount/infra/headcount/internal/backup"
)

type restoreCmd struct {
	File string `arg:"" help:"A dump, or - for standard input."`
	onTable
	CreateTable bool `help:"Create the table, unless it exists."`
	output
}

func (restoreCmd) Help() string {
	return `It checks the whole file before it writes anything, and refuses a table that is not empty. If it is cut ` +
		`short, run it again, and it goes on where it was. Send no traffic to the table until it has finished.

Examples:

  HEADCOUNT_TABLE=headcount-2 headcount restore headcount.jsonl --create-table
  gunzip < headcount.jsonl.gz | headcount restore - --dev .headcount`
}

func (c restoreCmd) Run(ctx context.Context) (err error) {
	file := os.Stdin
	if c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return err
		}
		defer file.Close()
	}
	dump, closeDump, err := backup.Open(file)
	defer closeDump()
	if err != nil {
		return fmt.Errorf("%s: %w\nNothing was written", file.Name(), err)
	}
	may := writes
	if c.CreateTable || c.Dev != "" {
		may = creates
	}
	var restored backup.Restored
	err = c.run(ctx, may, func(table backup.Table) (err error) {
		restored, err = table.Restore(ctx, dump)
		return err
	})
	if err != nil {
		return err
	}
	return show(c.output, restored, func(t *table) {
		if restored.Resumed > 0 {
			t.line("Went on after the " + plural(restored.Resumed, "item") + " of an earlier run.")
		}
		t.line("Restored " + plural(restored.Items, "item") + ".")
	})
}
