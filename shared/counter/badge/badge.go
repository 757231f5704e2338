// Package badge draws a count as an SVG badge.
package badge

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/width"
)

const (
	fontSize   = 11
	padding    = 7
	maxLetters = 256
)

// The viewer's font is unknown, so textLength fits each text to its estimate.
const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" ` +
	`aria-label="%[2]s: %[3]s"><title>%[2]s: %[3]s</title>` +
	`<clipPath id="round"><rect width="%[1]d" height="20" rx="3"/></clipPath>` +
	`<g clip-path="url(#round)"><rect width="%[1]d" height="20" fill="#555"/>` +
	`<rect x="%[4]d" width="%[5]d" height="20" fill="#%[6]x"/></g>` +
	`<g font-family="Verdana,'DejaVu Sans','Apple SD Gothic Neo','Malgun Gothic','Noto Sans CJK KR',sans-serif" ` +
	`font-size="%[7]d">` +
	`<text x="%[8]d" y="14" fill="#fff" textLength="%[9]d" lengthAdjust="spacingAndGlyphs">%[2]s</text>` +
	`<text x="%[10]d" y="14" fill="%[11]s" textLength="%[12]d" lengthAdjust="spacingAndGlyphs">%[3]s</text></g></svg>`

// SVG draws a label and a count.
func SVG(label string, count int64, color Color) []byte {
	return draw(label, humanize.Comma(count), color)
}

// Mistake draws what is wrong with a badge's address, for a reader who would otherwise see a broken image.
func Mistake(cause string) []byte { return draw("badge error", cause, red) }

func draw(label, value string, color Color) []byte {
	label, value = tidy(label), tidy(value)
	labelWidth, valueWidth := textWidth(label), textWidth(value)
	left, right := labelWidth+2*padding, valueWidth+2*padding
	return fmt.Appendf(nil, drawing, left+right, escape(label), escape(value), left, right, color[:], fontSize,
		padding, labelWidth, left+padding, color.ink(), valueWidth)
}

// tidy cuts a long text short, and drops the spaces that SVG would not draw. The letters would be stretched over the
// room kept for them, as in label=C++, where each + is a space.
func tidy(text string) string {
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > maxLetters {
		letters = append(letters[:maxLetters-1], '…')
	}
	return string(letters)
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // A Builder never fails.
	return escaped.String()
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
