package badge

import "testing"

func TestTheUsualNamesAndHexDigitsAreColors(t *testing.T) {
	for text, want := range map[string]Color{
		"brightgreen": {0x44, 0xcc, 0x11}, "LightGrey": {0x9f, 0x9f, 0x9f}, "grey": {0x57, 0x60, 0x6a},
		"critical": red, "0f0": {0, 0xff, 0}, "#FF8000": {0xff, 0x80, 0},
	} {
		if got, err := ParseColor(text); got != want || err != nil {
			t.Errorf("%s: got %x and %v, want %x", text, got, err, want)
		}
	}
	for name := range namedColors {
		if _, err := ParseColor(name); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, text := range []string{"", "plaid", "12345", `"/><a`} {
		if _, err := ParseColor(text); err == nil {
			t.Errorf("%q was taken for a colour", text)
		}
	}
}

func TestTheCountCanBeReadOnEveryColor(t *testing.T) {
	for color, want := range map[Color]string{{0, 0xff, 0}: "#000", {0x44, 0xcc, 0x11}: "#000", {0, 0, 0xff}: "#fff"} {
		if got := color.ink(); got != want {
			t.Errorf("%x: got %s, want %s", color, got, want)
		}
	}
	for n := range 1 << 12 {
		color := Color{byte(n>>8) * 17, byte(n>>4&15) * 17, byte(n&15) * 17}
		shade := color.luminance() + 0.05
		if contrast := map[string]float64{"#000": shade / 0.05, "#fff": 1.05 / shade}[color.ink()]; contrast < 4.5 {
			t.Errorf("%x: the contrast is %.2f", color, contrast)
		}
	}
}
