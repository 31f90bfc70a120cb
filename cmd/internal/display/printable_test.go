package display

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`{"naïve": "畳\"} 🎲`:   `{"naïve": "畳\"} 🎲`,
		"\x1b[2J\r\n\x00\x7f": `\x1b[2J\r\n\x00\x7f`,
		"\u009b1m \u202eabc":  `\u009b1m \u202eabc`,
		"\x9b\xff":            `\x9b\xff`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("printable(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestJSONHoldsNothingThatATerminalObeys(t *testing.T) {
	const text = "é\x1b\x7f\u009b\u202e\U000e0001"
	var out bytes.Buffer
	var back string
	if err := PrintJSON(&out, text); err != nil || json.Unmarshal(out.Bytes(), &back) != nil || back != text {
		t.Fatalf("%s reads back as %q: %v", &out, back, err)
	}
	if want := `"é\u001b\u007f\u009b\u202e\udb40\udc01"` + "\n"; out.String() != want {
		t.Errorf("got %s, want %s", &out, want)
	}
}
