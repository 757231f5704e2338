package userfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

const (
	// maxShown keeps a refusal or a note to one screen.
	maxShown = 20
	// maxProblems is where reading stops, so that a very wrong file is refused quickly.
	maxProblems = 10_000
)

// Problem is what is wrong with one line.
type Problem struct {
	Line  int
	Cause string
}

// Problems is the refusal of a file.
type Problems []Problem

func problemAt(line int, format string, args ...any) Problems {
	return Problems{{line, fmt.Sprintf(format, args...)}}
}

func (p Problems) Error() string {
	var lines []string
	for _, problem := range p[:min(len(p), maxShown)] {
		lines = append(lines, fmt.Sprintf("line %d: %s", problem.Line, problem.Cause))
	}
	if p.full() {
		lines = append(lines, "and thousands more problems")
	} else if len(p) > maxShown {
		lines = append(lines, fmt.Sprintf("and %d more problems", len(p)-maxShown))
	}
	return strings.Join(lines, "\n")
}

func (p *Problems) addf(line int, format string, args ...any) {
	*p = append(*p, problemAt(line, format, args...)...)
}

func (p Problems) full() bool { return len(p) >= maxProblems }

func (p Problems) orNil() error {
	if len(p) == 0 {
		return nil
	}
	slices.SortStableFunc(p, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return p
}

// Doubt is a refusal that flags would settle.
type Doubt struct {
	Problems
	// Choices has the flags for each way to read the file.
	Choices [][]string
}

func (d Doubt) Unwrap() error { return d.Problems }

// omissions collects the lines that were left out, by reason.
type omissions []omission

type omission struct {
	reason   string
	count    int
	examples []string
}

// add takes a reason that reads on from "Left out 2 lines", and the text by which a person would know the line.
func (o *omissions) add(reason string, line int, text string) {
	i := slices.IndexFunc(*o, func(known omission) bool { return known.reason == reason })
	if i < 0 {
		i, *o = len(*o), append(*o, omission{reason: reason})
	}
	same := &(*o)[i]
	same.count++
	if same.count > maxShown {
		return
	}
	example := fmt.Sprintf("line %d", line)
	text = strings.Trim(text, separators+" ")
	if text != "" {
		example += fmt.Sprintf(" (%.50q)", text)
	}
	same.examples = append(same.examples, example)
}

func (o omissions) notes() []string {
	var notes []string
	for _, same := range o {
		lines := english.Plural(same.count, "line", "")
		note := fmt.Sprintf("Left out %s %s: %s", lines, same.reason, strings.Join(same.examples, ", "))
		if more := same.count - len(same.examples); more > 0 {
			note += " and " + humanize.Comma(int64(more)) + " more"
		}
		notes = append(notes, note+".")
	}
	return notes
}
