package command

import "testing"

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`{"naïve": "畳\"} 🎲`:   `{"naïve": "畳\"} 🎲`,
		"\x1b[2J\r\n\x00\x7f": `\x1b[2J\r\n\x00\x7f`,
		"\u009b1m \u202eabc":  `\u009b1m \u202eabc`,
		"\x9b\xff":            `\x9b\xff`,
	} {
		if got := printable(text); got != want {
			t.Errorf("printable(%q) = %s, want %s", text, got, want)
		}
	}
}
