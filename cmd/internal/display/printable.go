// Package display makes text and JSON safe to print: a terminal must not obey what a chain's users wrote.
package display

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Printable makes text from a contract or a user safe for one line of a terminal: control characters, direction
// overrides and invalid UTF-8 become Go escapes, and all else stays as it is.
func Printable(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == '\t' || strconv.IsGraphic(r) && r != utf8.RuneError {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// PrintableLines is [Printable] for text that may span lines. It puts prefix before each.
func PrintableLines(text, prefix string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = prefix + Printable(line)
	}
	return strings.Join(lines, "\n")
}
