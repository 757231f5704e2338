// Package userfile reads the files that people hand to the command line, as spreadsheets, editors and other products
// save them. A file is either read whole, with a note of whatever was left out, or refused with the line and the cause
// of each problem. Files are read a line at a time, so memory grows only with what is kept.
package userfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 1 << 30
	// maxRowBytes also bounds the text that is read ahead in search of a header.
	maxRowBytes = 4 << 20
	// maxItems is the most counters, voters or codes in one file.
	maxItems = 1_000_000
)

// codePages gives the standard names of the encodings that Windows knows by number.
var codePages = map[string]string{"cp949": "euc-kr", "cp932": "shift_jis", "cp936": "gbk", "cp950": "big5"}

var errEmpty = errors.New("the file is empty")

// File is a user's file.
type File struct {
	io.Reader
	// Encoding is a name such as cp949, or empty for UTF-8. A BOM outranks it.
	Encoding string
}

type line struct {
	number int
	text   string
}

// lines reads a file's lines, and lets its caller look ahead. It stops at the first line that is not text, so check
// err before trusting that the file has ended.
type lines struct {
	from     *bufio.Scanner
	limited  *io.LimitedReader
	encoding string
	// ahead is the lines that have been peeked at and not yet taken.
	ahead      []line
	aheadBytes int
	count      int
	hasText    bool
	ended      bool
	err        error
}

// parse gives read the file's lines. A failure to read them outranks whatever read made of the part that it saw.
func parse[T any](file File, read func(*lines) (T, error)) (T, error) {
	var none T
	decoder := transform.Transformer(transform.Nop)
	if file.Encoding != "" {
		named, err := htmlindex.Get(cmp.Or(codePages[strings.ToLower(file.Encoding)], file.Encoding))
		if err != nil {
			return none, fmt.Errorf("--encoding %q is unknown; use a name such as cp949 or windows-1252", file.Encoding)
		}
		decoder = named.NewDecoder()
	}
	l := &lines{limited: &io.LimitedReader{R: file, N: maxFileBytes + 1}, encoding: file.Encoding}
	l.from = bufio.NewScanner(transform.NewReader(l.limited, unicode.BOMOverride(decoder)))
	l.from.Buffer(nil, maxRowBytes)
	l.from.Split(scanLines)
	result, err := read(l)
	if l.ended && !l.hasText {
		err = errEmpty
	}
	if err = cmp.Or(l.err, err); err != nil {
		return none, err
	}
	return result, nil
}

// peek returns the line that is i after the next one.
func (l *lines) peek(i int) (line, bool) {
	for i >= len(l.ahead) && !l.ended && l.aheadBytes <= maxRowBytes {
		text, err := l.readLine()
		l.ended = err != nil
		if err == nil {
			l.ahead, l.aheadBytes = append(l.ahead, line{l.count, text}), l.aheadBytes+len(text)
			l.hasText = l.hasText || filled(text)
		} else if !errors.Is(err, io.EOF) {
			l.err = err
		}
	}
	if i >= len(l.ahead) {
		return line{}, false
	}
	return l.ahead[i], true
}

func (l *lines) next() (line, bool) {
	taken, ok := l.peek(0)
	if ok {
		l.ahead, l.aheadBytes = l.ahead[1:], l.aheadBytes-len(taken.text)
	}
	return taken, ok
}

// sample returns the next lines that are not empty, and takes none.
func (l *lines) sample(within int) []line {
	var found []line
	for i := range within {
		if next, ok := l.peek(i); ok && filled(strings.Trim(next.text, separators+`" `)) {
			found = append(found, next)
		}
	}
	return found
}

func (l *lines) readLine() (string, error) {
	l.count++
	more, text := l.from.Scan(), l.from.Text()
	switch {
	case l.limited.N == 0:
		return "", fmt.Errorf("the file is over %d GiB; split it", maxFileBytes>>30)
	case errors.Is(l.from.Err(), bufio.ErrTooLong):
		return "", problemAt(l.count, "the line is over %d MiB long; check that this is the right file", maxRowBytes>>20)
	case !more:
		return "", cmp.Or(l.from.Err(), io.EOF)
	case l.count == 1 && (strings.HasPrefix(text, "PK\x03\x04") || strings.HasPrefix(text, "\x1f\x8b")):
		return "", errors.New("this is an archive or a spreadsheet, and not text; unpack it, or save it as CSV")
	// A decoder writes U+FFFD for the bytes that it cannot read.
	case l.encoding != "" && strings.ContainsAny(text, "\x00\ufffd"):
		return "", problemAt(l.count, "this is not %s text; correct --encoding, or leave it out for UTF-8", l.encoding)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", problemAt(l.count, "this is not UTF-8 text; name the file's encoding, such as --encoding cp949 "+
			`(Korean) or --encoding windows-1252 (Western), or save it as UTF-8 (in a spreadsheet, as "CSV UTF-8")`)
	}
	return text, nil
}

// scanLines also ends a line at a CR alone.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, text, err := bufio.ScanLines(data, atEOF)
	cr := bytes.IndexByte(data[:cmp.Or(advance, len(data))], '\r')
	if cr >= 0 && cr+1 < len(data) && data[cr+1] != '\n' {
		return cr + 1, data[:cr], nil
	}
	return advance, text, err
}

// JSON reads one JSON value, and leaves its meaning to the API.
func JSON(file File) (json.RawMessage, error) {
	return parse(file, func(l *lines) (json.RawMessage, error) {
		var text []byte
		for next, ok := l.next(); ok; next, ok = l.next() {
			text = append(append(text, next.text...), '\n')
			if len(text) > maxRowBytes {
				return nil, fmt.Errorf("the file is over %d MiB, which no definition is", maxRowBytes>>20)
			}
		}
		var value json.RawMessage
		err := json.Unmarshal(text, &value)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			number := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
			return nil, problemAt(number, "this is not JSON: %v", syntax)
		}
		return value, err
	})
}
