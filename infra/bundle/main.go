// Command bundle minifies the voting page and the embed script into shared/web/pages/files/built. Run it from the
// root of the repository after changing their source, and commit what it writes:
//
//	go run ./infra/bundle
//
// The outputs are committed so that building the service needs neither this program nor Node.js.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

const (
	pagesDir = "shared/web/pages"
	builtDir = "files/built"
)

// bundle is one output, named as in builtDir, and the file under pagesDir that it starts from.
type bundle struct {
	name, entry string
	format      api.Format
}

var bundles = []bundle{
	{"embed.js", "files/embed.js", api.FormatIIFE},
	{"reload.js", "vote/reload.js", api.FormatIIFE},
	{"vote.js", "vote/main.js", api.FormatESModule},
	{"vote.css", "vote/vote.css", api.FormatDefault},
}

func main() {
	for _, b := range bundles {
		content, err := b.build(pagesDir)
		if err == nil {
			err = os.WriteFile(filepath.Join(pagesDir, builtDir, b.name), content, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", b.name, err)
		}
	}
}

// build treats a warning as an error, since esbuild warns of such things as CSS that it could not parse.
func (b bundle) build(dir string) ([]byte, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("finding the pages: %w", err)
	}
	result := api.Build(api.BuildOptions{
		AbsWorkingDir: dir, EntryPoints: []string{b.entry}, Bundle: true, Format: b.format, Target: api.ES2020,
		MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true, Charset: api.CharsetUTF8,
	})
	if faults := slices.Concat(result.Errors, result.Warnings); len(faults) > 0 {
		return nil, errors.New(strings.Join(api.FormatMessages(faults, api.FormatMessagesOptions{}), ""))
	}
	return result.OutputFiles[0].Contents, nil
}
