// Package badge draws a count as an SVG badge.
package badge

import (
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"headcount/shared/platform/fault"
)

const (
	fontSize = 11
	padding  = 7
)

var namedColors = map[string]string{
	"blue": "0969da", "green": "1a7f37", "yellow": "d4a72c", "orange": "bc4c00",
	"red": "cf222e", "purple": "8250df", "pink": "bf3989", "gray": "57606a", "grey": "57606a", "black": "1f2328",
}

// Color is red, green and blue.
type Color [3]byte

// ParseColor reads a colour's name, or three or six hex digits.
func ParseColor(text string) (Color, error) {
	digits := strings.ToLower(strings.TrimPrefix(text, "#"))
	if named, ok := namedColors[digits]; ok {
		digits = named
	} else if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	rgb, err := hex.DecodeString(digits)
	if err != nil || len(rgb) != len(Color{}) {
		return Color{}, fault.Invalidf("color must be 3 or 6 hex digits, or one of %s", strings.Join(slices.Sorted(maps.Keys(namedColors)), ", "))
	}
	return Color(rgb), nil
}

// ink is a text colour that can be read on c.
func (c Color) ink() string {
	if luma := 299*int(c[0]) + 587*int(c[1]) + 114*int(c[2]); luma > 150_000 {
		return "#1f2328"
	}
	return "#fff"
}

// The viewer's font is unknown, so textLength fits each text to its estimate.
const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s: %[3]s">` +
	`<title>%[2]s: %[3]s</title>` +
	`<clipPath id="round"><rect width="%[1]d" height="20" rx="3"/></clipPath>` +
	`<g clip-path="url(#round)"><rect width="%[1]d" height="20" fill="#555"/><rect x="%[4]d" width="%[5]d" height="20" fill="#%[6]x"/></g>` +
	`<g font-family="Verdana,'DejaVu Sans','Apple SD Gothic Neo','Malgun Gothic','Noto Sans CJK KR',sans-serif" font-size="%[7]d">` +
	`<text x="%[8]d" y="14" fill="#fff" textLength="%[9]d" lengthAdjust="spacingAndGlyphs">%[2]s</text>` +
	`<text x="%[10]d" y="14" fill="%[11]s" textLength="%[12]d" lengthAdjust="spacingAndGlyphs">%[3]s</text></g></svg>`

// SVG draws a label and a count.
func SVG(label string, count int64, color Color) []byte {
	number := Thousands(count)
	labelWidth, numberWidth := textWidth(label), textWidth(number)
	left, right := labelWidth+2*padding, numberWidth+2*padding
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(label)) // A Builder never fails.
	return fmt.Appendf(nil, drawing, left+right, escaped.String(), number, left, right, color[:], fontSize,
		padding, labelWidth, left+padding, color.ink(), numberWidth)
}

// Thousands writes a count with a comma between each three digits.
func Thousands(count int64) string {
	text := strconv.FormatInt(count, 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// textWidth estimates pixels from the widths, in ems, of Verdana's letters.
func textWidth(text string) int {
	ems := 0.0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth || strings.ContainsRune("mMW@%", r):
			ems++
		case strings.ContainsRune("ijl.,'| ", r):
			ems += 0.33
		case strings.ContainsRune("frtIJ:;!-/()[]", r):
			ems += 0.42
		case unicode.IsUpper(r) || strings.ContainsRune("w&#+=<>", r):
			ems += 0.73
		case unicode.IsDigit(r):
			ems += 0.636
		default:
			ems += 0.6
		}
	}
	return int(math.Ceil(ems * fontSize))
}
