// Package backup writes a table to a dump, reads a dump into a table, and repairs what a table derives from its ballots
// and counters.
//
// A dump is JSON lines: a header, one line for each item in DynamoDB's own JSON, and a trailer with their count and
// checksum. Items come in the order in which they are safe to write.
package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"math"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
)

const (
	formatName    = "headcount-dump"
	formatVersion = 1
	// maxLineBytes holds an item of 400 KB, however it is escaped.
	maxLineBytes = 4 << 20
)

type header struct {
	Format    string    `json:"format"`
	Version   int       `json:"version"`
	Release   string    `json:"release"`
	StartedAt time.Time `json:"started_at"`
}

// trailer's checksum covers the lines before it, each with a line feed alone at its end.
type trailer struct {
	End    string `json:"end"`
	Items  int    `json:"items"`
	SHA256 string `json:"sha256"`
}

type fileWriter struct {
	to    *bufio.Writer
	sum   hash.Hash
	items int
}

func beginFile(to io.Writer, now time.Time) (*fileWriter, error) {
	w := &fileWriter{to: bufio.NewWriterSize(to, 64<<10), sum: sha256.New(), items: -1}
	line, err := json.Marshal(header{formatName, formatVersion, config.Version, now.UTC().Truncate(time.Second)})
	return w, errors.Join(err, w.write(line))
}

func (w *fileWriter) write(line []byte) error {
	w.items++
	addLine(w.sum, line)
	_, _ = w.to.Write(line) // The next write reports the same error.
	return w.to.WriteByte('\n')
}

func (w *fileWriter) writeItem(item dynamo.Item) error {
	line, err := attributevalue.MarshalMapJSON(item)
	if err != nil {
		return err
	}
	return w.write(line)
}

func (w *fileWriter) end() error {
	last := trailer{formatName, w.items, hex.EncodeToString(w.sum.Sum(nil))}
	return cmp.Or(json.NewEncoder(w.to).Encode(last), w.to.Flush())
}

func addLine(sum hash.Hash, line []byte) {
	sum.Write(line)
	sum.Write([]byte{'\n'})
}

// File is a dump that has been found whole.
type File struct {
	trailer
	text io.ReaderAt
}

var errNoDump = errors.New("it is not a dump: it must start with the line that `headcount dump` writes first, " +
	"and its lines must end in LF or CRLF; unpack it if it is compressed")

// Check reads a dump to its end, and refuses one that is cut short or changed.
func Check(text io.ReaderAt) (File, error) {
	f, lines, sum := File{text: text}, scanLines(text), sha256.New()
	var head header
	if !lines.Scan() && lines.Err() != nil && !errors.Is(lines.Err(), bufio.ErrTooLong) {
		return f, lines.Err()
	}
	if json.Unmarshal(lines.Bytes(), &head) != nil || head.Format != formatName {
		return f, errNoDump
	}
	if head.Version > formatVersion {
		return f, fmt.Errorf("it has format %d, and this release reads format %d; restore it with release %q or later",
			head.Version, formatVersion, head.Release)
	}
	last, items := bytes.Clone(lines.Bytes()), -1
	for lines.Scan() {
		addLine(sum, last)
		last, items = append(last[:0], lines.Bytes()...), items+1
	}
	switch {
	case lines.Err() != nil:
		return f, fmt.Errorf("cannot read on after item %d: %w", items+1, lines.Err())
	case json.Unmarshal(last, &f.trailer) != nil || f.End != formatName:
		return f, errors.New("it is cut short: it does not end in a dump's last line; copy it again, or take a new dump")
	case f.Items != items:
		return f, fmt.Errorf("it is damaged: it has %d items, and was written with %d", items, f.Items)
	case f.SHA256 != hex.EncodeToString(sum.Sum(nil)):
		return f, errors.New("it is damaged or was edited: its lines do not match the checksum in the last one")
	}
	return f, nil
}

// scanLines undoes what an editor or a shell may have done to a dump: a byte order mark, UTF-16, carriage returns and
// empty lines.
func scanLines(text io.ReaderAt) *bufio.Scanner {
	whole := io.NewSectionReader(text, 0, math.MaxInt64)
	lines := bufio.NewScanner(transform.NewReader(whole, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		blank := len(data) - len(bytes.TrimLeft(data, " \t\r\n"))
		advance, line, err := bufio.ScanLines(data[blank:], atEOF)
		return blank + advance, line, err
	})
	return lines
}

// items yields all but the first skip items.
func (f File) items(skip int) iter.Seq2[dynamo.Item, error] {
	return func(yield func(dynamo.Item, error) bool) {
		lines := scanLines(f.text)
		for i := -1; i < f.Items; i++ {
			if !lines.Scan() {
				yield(nil, errors.Join(errors.New("the dump changed while it was read"), lines.Err()))
				return
			}
			if i >= skip && !yield(attributevalue.UnmarshalMapJSON(lines.Bytes())) {
				return
			}
		}
	}
}
