// Package name checks the identifiers and the text that callers choose.
package name

import (
	"hash/crc32"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"headcount/shared/platform/fault"
)

const (
	maxIDBytes    = 64
	maxKeyBytes   = 512
	maxVoterBytes = 256
)

// CheckID accepts the id of a group, poll or option. An id never holds the
// characters that separate the parts of a stored key.
func CheckID(field, id string) error {
	ok := id != "" && len(id) <= maxIDBytes && alphanumeric(rune(id[0])) &&
		!strings.ContainsFunc(id, func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("_.-", r) })
	if !ok {
		return fault.InvalidField(field, "%s %.80q must be 1 to %d of A-Z a-z 0-9 _ . - and start with a letter or digit",
			field, id, maxIDBytes)
	}
	return nil
}

func alphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// Key returns the one spelling under which a counter key is stored.
func Key(key string) (string, error) { return Text("key", key, maxKeyBytes) }

// Voter returns the one spelling under which a voter id is stored.
func Voter(voter string) (string, error) { return Text("voter", voter, maxVoterBytes) }

// Text normalises one line of text to NFC. Its errors never quote the text,
// which may identify a person.
func Text(field, text string, maxBytes int) (string, error) {
	switch {
	case text == "":
		return "", fault.InvalidField(field, "%s is missing or empty", field)
	case !utf8.ValidString(text):
		return "", fault.InvalidField(field, "%s is not UTF-8; encode it as UTF-8", field)
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", fault.InvalidField(field,
			"%s holds a control character, such as a tab or a line break; remove it", field)
	}
	text = norm.NFC.String(text)
	if len(text) > maxBytes {
		return "", fault.InvalidField(field, "%s is %d bytes long; shorten it to %d", field, len(text), maxBytes)
	}
	return text, nil
}

// Shard spreads names evenly over n places. It decides where things are
// stored, so it is part of the stored format.
func Shard(name string, n int) int {
	return int(crc32.ChecksumIEEE([]byte(name))) % n
}
