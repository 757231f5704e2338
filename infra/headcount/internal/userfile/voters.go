package userfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"headcount/shared/platform/name"
	"headcount/shared/platform/sheet"
)

// Voters reads voter ids from a column of a table, or from a bare list with one
// on each line. Unless it is named, the column is voter, or else email.
func Voters(file io.Reader, column string) ([]string, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	find := func(cells []string) []int {
		if column != "" {
			return columns(cells, plain(column))
		}
		if own := columns(cells, "voter", "voterid"); own != nil {
			return own
		}
		return columns(cells, "email", "emailaddress")
	}
	t, found := findTable(text, func(cells []string) bool { return find(cells) != nil })
	switch {
	case !found && column != "":
		return nil, fmt.Errorf("no header has a column %q", column)
	case !found:
		return listedVoters(text)
	case len(find(t.header.cells)) > 1:
		return nil, Problems{{t.header.line, "two columns could hold the voters; remove one, or choose with --column"}}
	case column == "" && len(t.header.cells) == 1 && len(t.above) > 0:
		return nil, Problems{{t.header.line, fmt.Sprintf("%q could be a voter, or a header under a title; start the file with a header, or pass --column %[1]q", t.header.cell(0))}}
	}
	var list voterList
	at := find(t.header.cells)[0]
	for r := range t.rows(&list.problems) {
		if len(r.cells) == 1 && len(t.header.cells) > 1 {
			list.problems.add(r.line, fmt.Sprintf("the row has one cell; remove it if it is a note, or part its cells with %q as in the header", t.separator))
		} else {
			list.add(r.line, r.cell(at))
		}
	}
	return list.result()
}

func listedVoters(text string) ([]string, error) {
	var list voterList
	number := 0
	for line := range strings.Lines(text) {
		number++
		// A spreadsheet fills a row out with separators.
		switch line = strings.TrimRight(strings.TrimSpace(line), ",;"); {
		case line == "":
		case len(list.voters)+len(list.problems) == maxRows:
			return nil, Problems{{number, fmt.Sprintf("the file has over %d rows; split it", maxRows)}}
		case strings.ContainsAny(line, ",;\t\""):
			list.problems.add(number, "the line has a separator or a quote, so the file seems to be a table; head the voters' column with voter, or name it with --column")
		default:
			list.add(number, line)
		}
	}
	return list.result()
}

type voterList struct {
	voters   []string
	problems Problems
}

func (l *voterList) add(line int, cell string) {
	voter, err := name.Voter(sheet.Unguard(strings.TrimSpace(cell)))
	switch {
	case err != nil:
		l.problems.add(line, err.Error())
	case scientific.MatchString(voter):
		l.problems.add(line, fmt.Sprintf("voter %q %v", voter, errScientific))
	default:
		l.voters = append(l.voters, voter)
	}
}

func (l *voterList) result() ([]string, error) {
	if err := l.problems.orNil(); err != nil {
		return nil, err
	}
	if len(l.voters) == 0 {
		return nil, errors.New("the file names no voter")
	}
	return l.voters, nil
}
