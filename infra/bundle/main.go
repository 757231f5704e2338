// Command bundle builds the pages from shared/web/pages/src into shared/web/pages/dist. Run it from the root of the
// repository after changing their source, and commit what it writes:
//
//	go run ./infra/bundle [-check] [console|embed|vote]...
//
// The outputs are committed so that building the service needs neither this program nor Node.js. The console imports
// packages, which infra/check-js.sh installs, so it is built only when it is named.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

const pagesDir = "shared/web/pages"

// output is one file of dist, and the file under src that it starts from.
type output struct {
	name, entry string
	format      api.Format
}

var pages = map[string][]output{
	"console": {
		{name: "console.js", entry: "console/main", format: api.FormatESModule},
		{name: "console.css", entry: "console/console.css"},
		{name: "console.html", entry: "console/console.html"},
	},
	"embed": {
		{name: "embed.js", entry: "embed/embed.js", format: api.FormatIIFE},
	},
	"vote": {
		{name: "vote.js", entry: "vote/main.js", format: api.FormatESModule},
		{name: "reload.js", entry: "vote/reload.js", format: api.FormatIIFE},
		{name: "vote.css", entry: "vote/vote.css"},
		{name: "vote.html", entry: "vote/vote.html"},
		{name: "icon.svg", entry: "common/icon.svg"},
	},
}

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if an output is out of date")
	flag.Parse()
	log.SetFlags(0)
	names, step := flag.Args(), output.write
	if len(names) == 0 {
		names = []string{"embed", "vote"}
	}
	if *check {
		step = output.check
	}
	for _, name := range names {
		if pages[name] == nil {
			log.Fatalf("there is no page %q: name console, embed or vote", name)
		}
		for _, o := range pages[name] {
			if err := step(o, pagesDir); err != nil {
				log.Fatalf("%s: %v", o.name, err)
			}
		}
	}
}

func (o output) write(dir string) error {
	content, err := o.build(dir)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "dist", o.name), content, 0o644)
}

func (o output) check(dir string) error {
	want, err := o.build(dir)
	if err != nil {
		return err
	}
	if got, err := os.ReadFile(filepath.Join(dir, "dist", o.name)); err != nil || !bytes.Equal(got, want) {
		return errors.New("it is missing or out of date: run `make bundle`")
	}
	return nil
}

// build treats a warning as an error, since esbuild warns of such things as CSS that it could not parse.
func (o output) build(dir string) ([]byte, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("finding the pages: %w", err)
	}
	result := api.Build(api.BuildOptions{
		AbsWorkingDir: dir, EntryPoints: []string{"./src/" + o.entry}, Outdir: "dist",
		Loader: map[string]api.Loader{".html": api.LoaderCopy, ".svg": api.LoaderCopy},
		Bundle: true, Format: o.format, Target: api.ES2021, Charset: api.CharsetUTF8,
		MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true,
	})
	if faults := slices.Concat(result.Errors, result.Warnings); len(faults) > 0 {
		return nil, errors.New(strings.Join(api.FormatMessages(faults, api.FormatMessagesOptions{}), ""))
	}
	return result.OutputFiles[0].Contents, nil
}
