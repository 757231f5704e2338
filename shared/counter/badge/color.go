package badge

import (
	"encoding/hex"
	"math"
	"strings"

	"headcount/shared/platform/fault"
)

// namedColors has the names that README badges go by, and the common ones of CSS.
var namedColors = map[string]string{
	"blue": "0969da", "green": "1a7f37", "yellow": "d4a72c", "orange": "bc4c00", "red": "cf222e", "purple": "8250df",
	"pink": "bf3989", "gray": "57606a", "black": "1f2328",

	"brightgreen": "44cc11", "yellowgreen": "a4a61d", "lightgray": "9f9f9f", "blueviolet": "8a2be2",
	"success": "44cc11", "important": "bc4c00", "critical": "cf222e", "informational": "0969da", "inactive": "9f9f9f",

	"white": "ffffff", "silver": "c0c0c0", "maroon": "800000", "fuchsia": "ff00ff", "magenta": "ff00ff",
	"lime": "00ff00", "olive": "808000", "navy": "000080", "teal": "008080", "aqua": "00ffff", "cyan": "00ffff",
	"brown": "a52a2a", "gold": "ffd700", "indigo": "4b0082", "violet": "ee82ee", "crimson": "dc143c", "coral": "ff7f50",
	"salmon": "fa8072", "tomato": "ff6347", "turquoise": "40e0d0", "skyblue": "87ceeb", "hotpink": "ff69b4",
	"lightblue": "add8e6", "lightgreen": "90ee90", "darkblue": "00008b", "darkgreen": "006400", "darkred": "8b0000",
	"darkgray": "a9a9a9", "darkorange": "ff8c00", "orangered": "ff4500", "dodgerblue": "1e90ff", "royalblue": "4169e1",
	"steelblue": "4682b4", "forestgreen": "228b22", "limegreen": "32cd32",
}

// Color is red, green and blue.
type Color [3]byte

var red = Color{0xcf, 0x22, 0x2e}

// ParseColor reads a colour's name, or three or six hex digits.
func ParseColor(text string) (Color, error) {
	digits := strings.ToLower(strings.TrimPrefix(text, "#"))
	if named, ok := namedColors[strings.Replace(digits, "grey", "gray", 1)]; ok {
		digits = named
	} else if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	rgb, err := hex.DecodeString(digits)
	if err != nil || len(rgb) != len(Color{}) {
		return Color{}, fault.Invalidf("color must be 3 or 6 hex digits, or a name such as blue, brightgreen or lightgrey")
	}
	return Color(rgb), nil
}

// ink is white or black, whichever stands out more from c. By WCAG's measure the better one always has a contrast
// above 4.5, which is what small text needs.
func (c Color) ink() string {
	if shade := c.luminance() + 0.05; shade/0.05 > 1.05/shade {
		return "#000"
	}
	return "#fff"
}

// luminance is WCAG's relative luminance, from 0 for black to 1 for white.
func (c Color) luminance() float64 {
	sum := 0.0
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		if level := float64(c[i]) / 255; level <= 0.04045 {
			sum += weight * level / 12.92
		} else {
			sum += weight * math.Pow((level+0.055)/1.055, 2.4)
		}
	}
	return sum
}
