package backup

import (
	"bufio"
	"errors"
	"fmt"
	"iter"
	"os"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/polltable"
)

// spool sorts items into parts on disk, because a scan deals out those of one poll among all others. It keeps 16
// bytes of each in memory.
type spool struct {
	file   *os.File
	buffer *bufio.Writer
	size   int64
	parts  map[polltable.Part][]extent
}

type extent struct{ offset, length int64 }

// tempFile makes a file that only this user can read. Where the system allows, it has no name, and so does not outlast
// a killed process. closeTemp removes it elsewhere.
func tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "headcount-*")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder with room for the table", err)
	}
	_ = os.Remove(file.Name())
	return file, nil
}

func closeTemp(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

func newSpool() (*spool, error) {
	file, err := tempFile()
	return &spool{file: file, buffer: bufio.NewWriterSize(file, 64<<10), parts: map[polltable.Part][]extent{}}, err
}

func (s *spool) close() { closeTemp(s.file) }

func (s *spool) add(to polltable.Part, item dynamo.Item) error {
	line, err := attributevalue.MarshalMapJSON(item)
	if err != nil {
		return err
	}
	if _, err := s.buffer.Write(line); err != nil {
		return errors.Join(err, errors.New("set TMPDIR to a folder with room for the table"))
	}
	s.parts[to] = append(s.parts[to], extent{s.size, int64(len(line))})
	s.size += int64(len(line))
	return nil
}

// lines yields a part's items as JSON. Each line is valid until the next.
func (s *spool) lines(of polltable.Part) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if err := s.buffer.Flush(); err != nil {
			yield(nil, err)
			return
		}
		var line []byte
		for _, at := range s.parts[of] {
			line = append(line[:0], make([]byte, at.length)...)
			_, err := s.file.ReadAt(line, at.offset)
			if !yield(line, err) {
				return
			}
		}
	}
}

func (s *spool) items(of polltable.Part) iter.Seq2[dynamo.Item, error] {
	return func(yield func(dynamo.Item, error) bool) {
		for line, err := range s.lines(of) {
			var item dynamo.Item
			if err == nil {
				item, err = attributevalue.UnmarshalMapJSON(line)
			}
			if !yield(item, err) {
				return
			}
		}
	}
}
