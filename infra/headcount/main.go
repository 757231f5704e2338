// The headcount command runs the service outside Lambda, and manages any
// deployment of it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"headcount/shared/platform/config"
)

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Dev     devCmd     `cmd:"" group:"Run the service" help:"Run everything on loopback, with embedded stores."`
	Serve   serveCmd   `cmd:"" group:"Run the service" help:"Serve the API on the stores that the environment names."`
	Flush   flushCmd   `cmd:"" group:"Run the service" help:"Copy changed counters from Redis to DynamoDB, once."`
	Migrate migrateCmd `cmd:"" group:"Run the service" help:"Bring what an earlier release stored up to date."`
	Doctor  doctorCmd  `cmd:"" group:"Run the service" help:"Check the settings and the stores, and say how to fix what is wrong."`
	Stores  storesCmd  `cmd:"" group:"Run the service" help:"Run only the embedded stores, for sam local."`

	Dump    dumpCmd    `cmd:"" group:"Move and repair data" help:"Write all that the table holds for users, as JSON lines."`
	Restore restoreCmd `cmd:"" group:"Move and repair data" help:"Read a dump into an empty table."`
	Repair  repairCmd  `cmd:"" group:"Move and repair data" help:"Recompute seats, tallies and group figures, with the service stopped."`

	Counters countersCmd `cmd:"" group:"Manage a deployment" help:"Read, export and import counters."`
	Polls    pollsCmd    `cmd:"" group:"Manage a deployment" help:"Create, watch, close and export polls."`
	Keys     keysCmd     `cmd:"" group:"Manage a deployment" help:"Create, list and revoke scoped keys."`
	Events   eventsCmd   `cmd:"" group:"Manage a deployment" help:"List, resend and discard webhook events that were given up."`
	Stampede stampedeCmd `cmd:"" group:"Manage a deployment" help:"Send a crowd, and audit what each caller was told."`
}

const description = `Exact visit counters and first-come polls.

Each command has a --help with examples. Those that manage a deployment reach it at HEADCOUNT_URL with
HEADCOUNT_API_KEY, and need neither in the directory of a running dev. Those on the table use HEADCOUNT_TABLE and the
AWS SDK's usual variables.

A command exits 0 on success, 1 on failure, and 80 if it cannot parse its arguments. Results go to standard output, and
errors and notes to standard error. A file that -o writes is for its owner alone. CSV is UTF-8 with a BOM, and a cell
that a spreadsheet would run gets an apostrophe in front.

Examples:

  headcount dev
  export HEADCOUNT_URL=https://counts.example.com HEADCOUNT_API_KEY=...
  headcount counters top blog
  headcount polls create coupons --title 'Free coffee' --capacity 100
  headcount stampede`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one kills.
	context.AfterFunc(ctx, stop)
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	command := kong.Parse(&commands{},
		kong.Name("headcount"), kong.Description(description), kong.Vars{"version": "headcount " + config.Version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.ShortUsageOnError(),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	if err := command.Run(); err != nil {
		command.Fatalf("%s", printable(err.Error()))
	}
}
