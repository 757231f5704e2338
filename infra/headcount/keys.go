package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"headcount/client"
)

type keysCmd struct {
	Create createKeyCmd `cmd:"" help:"Create a key that may do less than the main one."`
	List   listKeysCmd  `cmd:"" help:"List the keys, without their secrets."`
	Revoke revokeKeyCmd `cmd:"" help:"Revoke a key."`
}

func (keysCmd) Help() string {
	return `These commands need the main key.

Example:

  headcount keys create blog-backend --scope counters:count --group blog`
}

type createKeyCmd struct {
	Name   string   `arg:"" help:"Whose key it is."`
	Scopes []string `name:"scope" required:"" placeholder:"SCOPE" enum:"counters:count,counters:read,counters:manage,polls:vote,polls:read,polls:manage" help:"What it may do: ${enum}. Repeat it for more."`
	Groups []string `name:"group" placeholder:"ID" help:"A group that it may use, or a prefix that ends in *. Repeat it for more; all by default."`
	Polls  []string `name:"poll" placeholder:"ID" help:"A poll that it may use, or a prefix that ends in *. Repeat it for more; all by default."`
	remote
	output
}

func (createKeyCmd) Help() string {
	return `It prints the key alone on standard output. The key cannot be shown again.

Examples:

  headcount keys create blog-backend --scope counters:count --group blog
  headcount keys create shop --scope polls:manage --poll 'drop-*' > shop.key`
}

func (c createKeyCmd) Run(ctx context.Context, line *kong.Context) error {
	// An unset shell variable must not widen a key to every group or poll.
	for _, flag := range line.Flags() {
		empty := flag.Name == "group" && len(c.Groups) == 0 || flag.Name == "poll" && len(c.Polls) == 0
		if empty && flag.Set {
			return fmt.Errorf("--%s is empty; give it an id, or leave it out for a key that may use all", flag.Name)
		}
	}
	if err := c.checkLimits(); err != nil {
		return err
	}
	deployment, err := c.dial(ctx)
	if err != nil {
		return err
	}
	wanted := client.KeyRequest{Name: c.Name, Scopes: c.Scopes, Groups: c.Groups, Polls: c.Polls}
	created, err := deployment.CreateKey(ctx, wanted)
	if err != nil {
		return err
	}
	return show(c.output, created, func(t *table) {
		fmt.Fprintf(os.Stderr, "Created key %s. Store it now: it cannot be shown again.\n", printable(created.ID))
		t.line(created.Secret)
	})
}

// checkLimits refuses a limit that was given with the wrong flag, and so would limit nothing.
func (c createKeyCmd) checkLimits() error {
	has := func(prefix string) bool {
		return slices.ContainsFunc(c.Scopes, func(scope string) bool { return strings.HasPrefix(scope, prefix) })
	}
	switch {
	case len(c.Groups) > 0 && len(c.Polls) == 0 && !has("counters:"):
		return errors.New("--group limits only counters, so this key would reach every poll; use --poll")
	case len(c.Polls) > 0 && len(c.Groups) == 0 && !has("polls:"):
		return errors.New("--poll limits only polls, so this key would reach every group of counters; use --group")
	}
	return nil
}

type listKeysCmd struct {
	remote
	output
}

func (listKeysCmd) Help() string { return "Example:\n\n  headcount keys list" }

func (c listKeysCmd) Run(ctx context.Context) error {
	deployment, err := c.dial(ctx)
	if err != nil {
		return err
	}
	keys, err := deployment.Keys(ctx)
	if err != nil {
		return err
	}
	return showList(c.output, "keys", keys, func(t *table) {
		if len(keys) == 0 {
			t.line("There are no scoped keys. `headcount keys create` makes one.")
			return
		}
		t.row("ID", "NAME", "SCOPES", "GROUPS", "POLLS", "CREATED")
		for _, key := range keys {
			t.row(key.ID, key.Name, strings.Join(key.Scopes, " "),
				strings.Join(key.Groups, " "), strings.Join(key.Polls, " "), key.CreatedAt.Format(time.DateOnly))
		}
	})
}

type revokeKeyCmd struct {
	Key string `arg:"" help:"The key's id or name."`
	remote
	output
}

func (revokeKeyCmd) Help() string {
	return `It stops working everywhere within a minute.

Example:

  headcount keys revoke blog-backend`
}

func (c revokeKeyCmd) Run(ctx context.Context) error {
	deployment, err := c.dial(ctx)
	if err != nil {
		return err
	}
	keys, err := deployment.Keys(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(keys, func(key client.Key) bool { return key.ID == c.Key })
	if i < 0 {
		i = slices.IndexFunc(keys, func(key client.Key) bool { return key.Name == c.Key })
	}
	if i < 0 {
		// The argument is not quoted, since it may be the secret.
		return errors.New("no key has that id or name; `headcount keys list` shows them")
	}
	if err := deployment.RevokeKey(ctx, keys[i].ID); err != nil {
		return err
	}
	return show(c.output, keys[i], func(t *table) {
		t.line("Revoked " + keys[i].Name + ". It stops working everywhere within a minute.")
	})
}
