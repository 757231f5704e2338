package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"headcount/infra/headcount/internal/userfile"
)

// fileEncoding is the flag of every command that reads a user's file.
type fileEncoding struct {
	Encoding string `placeholder:"NAME" help:"The file's encoding, such as cp949 or windows-1252, if it is not UTF-8."`
}

// fileRules is the part of the help that holds for every table or list that a command reads.
const fileRules = `The whole file is checked before anything is sent. A problem is named with its line, and if a flag
would settle it, you get the command to run. Lines that are left out are named too.

The file is UTF-8, UTF-16 with a BOM, or as --encoding says. Commas, semicolons, tabs or | separate its cells, and a
title may stand above the header. It may hold 1,000,000 different values, 4 MiB in a row and 1 GiB in all. A
spreadsheet's own format is refused, and so is an id that one has turned into 1.2E+11, 12.0, 1,234 or #N/A.`

// parseFile parses a file, or standard input for "-". If flags would settle a refusal, it gives the whole command.
func parseFile[T any](
	ctx context.Context, path string, flag fileEncoding, parse func(userfile.File) (T, error),
) (result T, err error) {
	// A read from a terminal or a pipe cannot be cancelled, and there is nothing to undo yet.
	defer context.AfterFunc(ctx, func() { os.Exit(1) })()
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return result, err
		}
		defer file.Close()
	}
	result, err = parse(userfile.File{Reader: file, Encoding: flag.Encoding})
	if doubt, ok := errors.AsType[userfile.Doubt](err); ok && len(doubt.Choices) > 0 {
		advice := "If that is what you mean, run:"
		if len(doubt.Choices) > 1 {
			advice = "Run the one that you mean:"
		}
		for _, flags := range doubt.Choices {
			advice += "\n  " + commandLine(slices.Concat(os.Args[1:], flags))
		}
		err = fmt.Errorf("%w\n%s", err, advice)
	}
	return result, err
}

var needsNoQuotes = regexp.MustCompile(`^[\pL\d_./:=@+-]+$`)

// commandLine spells a command for a shell. It never shows the API key, since errors end up in logs.
func commandLine(args []string) string {
	words := []string{"headcount"}
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "--api-key="):
			arg = `--api-key="$HEADCOUNT_API_KEY"`
		case i > 0 && args[i-1] == "--api-key":
			arg = `"$HEADCOUNT_API_KEY"`
		case !needsNoQuotes.MatchString(arg):
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

// destination is the flag of every command that writes a file.
type destination struct {
	Output string `short:"o" placeholder:"FILE" help:"Write to this file, once it is whole, instead of standard output."`
}

func (d destination) isFile() bool { return d.Output != "" && d.Output != "-" }

// write puts the file in place only once it is whole, so a failed export never
// replaces a good one.
func (d destination) write(content func(io.Writer) error) error {
	if !d.isFile() {
		return content(os.Stdout)
	}
	// A rename would replace a pipe, a device or a link, and not write to it.
	if info, err := os.Stat(d.Output); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(d.Output, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(content(file), file.Close())
	}
	target, _ := filepath.EvalSymlinks(d.Output) // Empty for a new file.
	target = cmp.Or(target, d.Output)
	file, err := os.CreateTemp(filepath.Dir(target), filepath.Base(target)+".*")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", d.Output, cause.Err)
	} else if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(content(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), target)
}

// listing is a list of any length, on its way to a file.
type listing[T any] struct {
	// name is the list's field in JSON, and what progress calls its items.
	name string
	// size is -1 if unknown.
	size  int
	items iter.Seq2[T, error]
	csv   func(io.Writer, iter.Seq2[T, error]) error
}

// export writes the list as CSV or JSON, and holds one item at a time.
func (l listing[T]) export(o output, d destination) error {
	meter := progress(l.size, l.name)
	// A meter would break into rows that go to the same terminal.
	visible, written := d.isFile() || !isTerminal(os.Stdout), 0
	counted := func(yield func(T, error) bool) {
		for item, err := range l.items {
			written++
			if visible {
				meter.step()
			}
			if !yield(item, err) {
				return
			}
		}
	}
	err := d.write(func(w io.Writer) error {
		if o.JSON {
			return writeJSON(w, l.name, counted)
		}
		return l.csv(w, counted)
	})
	meter.end()
	if err == nil && d.isFile() {
		fmt.Fprintf(os.Stderr, "Wrote %s to %s.\n", plural(written, l.name[:len(l.name)-1]), d.Output)
	}
	return err
}

func writeJSON[T any](to io.Writer, name string, items iter.Seq2[T, error]) error {
	w := bufio.NewWriter(to) // It keeps its first error for Flush.
	fmt.Fprintf(w, "{%q: [", name)
	separator := "\n"
	for item, err := range items {
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(item)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s  %s", separator, encoded); err != nil {
			return err
		}
		separator = ",\n"
	}
	fmt.Fprint(w, "\n]}\n")
	return w.Flush()
}
