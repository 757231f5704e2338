// Package userfile reads the files that people hand to the command line, as
// spreadsheets and editors save them. A file is either read whole, or refused
// with the line and the cause of each problem.
package userfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxBytes = 128 << 20
	maxRows  = 1_000_000
	// maxShown keeps the refusal of a very wrong file to one screen.
	maxShown = 20
)

// Problem is what is wrong with one line.
type Problem struct {
	Line  int
	Cause string
}

// Problems is the refusal of a file.
type Problems []Problem

func (p Problems) Error() string {
	var lines []string
	for _, problem := range p[:min(len(p), maxShown)] {
		lines = append(lines, fmt.Sprintf("line %d: %s", problem.Line, problem.Cause))
	}
	if len(p) > maxShown {
		lines = append(lines, fmt.Sprintf("and %d more problems", len(p)-maxShown))
	}
	return strings.Join(lines, "\n")
}

func (p *Problems) add(line int, cause string) { *p = append(*p, Problem{line, cause}) }

func (p Problems) orNil() error {
	if len(p) == 0 {
		return nil
	}
	slices.SortStableFunc(p, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return p
}

// readText reads UTF-8, or UTF-16 that has a BOM, and ends every line with \n.
func readText(file io.Reader) (string, error) {
	limited := &io.LimitedReader{R: file, N: maxBytes + 1}
	var decoded strings.Builder
	if _, err := io.Copy(&decoded, transform.NewReader(limited, unicode.BOMOverride(transform.Nop))); err != nil {
		return "", err
	}
	if limited.N == 0 {
		return "", fmt.Errorf("the file is over %d MiB; split it", maxBytes>>20)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(decoded.String(), "\r\n", "\n"), "\r", "\n")
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", Problems{{number, `this is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, as "CSV UTF-8")`}}
		}
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("the file is empty")
	}
	return text, nil
}

// JSON reads one JSON value, and leaves its meaning to the API.
func JSON(file io.Reader) (json.RawMessage, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	var value json.RawMessage
	err = json.Unmarshal([]byte(text), &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, Problems{{1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), "this is not JSON: " + syntax.Error()}}
	}
	return value, err
}
