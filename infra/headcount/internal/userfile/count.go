package userfile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	// wholeNumbers match the spellings that can mean only one number, and capture
	// its digits. A fraction of one or two zeros is no group of thousands.
	wholeNumbers = []*regexp.Regexp{
		regexp.MustCompile(`^(\d+)(?:[.,]00?)?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:,\d{3})+)(?:\.0+)?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:[\p{Zs}'’]\d{3})+)(?:[.,]0+)?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:\.\d{3}){2,})$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:\.\d{3})+),0+$`),
	}
	pointAndThree = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	commaAndZeros = regexp.MustCompile(`^[1-9]\d{0,2},000$`)
	scientific    = regexp.MustCompile(`^\d(?:[.,]\d+)?[eE][-+]\d+$`)
	negative      = regexp.MustCompile(`^[-−(]\s*\d`)
	notAnID       = regexp.MustCompile(`^(?:\d+\.0|[1-9]\d{0,2}(?:,\d{3})+|[-–—]|NULL|\\N|#N/A|#[A-Z/0]+[!?])$`)
	nonDigits     = regexp.MustCompile(`\D`)
)

var (
	errAmbiguous  = errors.New("could hold a decimal point or a thousands separator; write it with digits only")
	errScientific = errors.New("is in scientific notation, which drops digits; " +
		"format the column as whole numbers and save it again")
	errNegative = errors.New("is negative; a count is 0 or more")
	errTooLarge = errors.New("is over the limit of 10^15")
	errNotWhole = errors.New("is not a whole number")
)

// parseCount reads a whole number as a spreadsheet shows it. Where a comma may
// be the decimal mark, 18,815 is still no whole number but 18815, while 18,000
// could be 18.
func parseCount(text string, limit int64, decimalComma bool) (int64, error) {
	text = strings.TrimSpace(text)
	// Nearly every count is plain digits, and a million of them should not wait for the patterns.
	if count, err := strconv.ParseUint(text, 10, 63); err == nil && int64(count) <= limit {
		return int64(count), nil
	}
	if decimalComma && commaAndZeros.MatchString(text) {
		return 0, errAmbiguous
	}
	for _, spelling := range wholeNumbers {
		if match := spelling.FindStringSubmatch(text); match != nil {
			count, err := strconv.ParseInt(nonDigits.ReplaceAllString(match[1], ""), 10, 64)
			if err != nil || count > limit {
				return 0, errTooLarge
			}
			return count, nil
		}
	}
	switch {
	case pointAndThree.MatchString(text):
		return 0, errAmbiguous
	case scientific.MatchString(text):
		return 0, errScientific
	case negative.MatchString(text):
		return 0, errNegative
	}
	return 0, errNotWhole
}

func isCount(cell string) bool {
	_, err := parseCount(cell, math.MaxInt64, false)
	return err == nil
}

// checkID refuses what a spreadsheet or a database has put in an id's place.
func checkID(noun, id string) error {
	switch {
	case scientific.MatchString(id):
		return fmt.Errorf("%s %q %w", noun, id, errScientific)
	case notAnID.MatchString(id):
		return fmt.Errorf("%s %q is a formatted number or a missing value; format the column as text, or remove the row",
			noun, id)
	}
	return nil
}
