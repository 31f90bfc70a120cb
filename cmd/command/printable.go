package command

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// printable makes text from a contract or a user safe for one line of a terminal: control characters, direction
// overrides and invalid UTF-8 become Go escapes, and all else stays as it is.
func printable(text string) string {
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

// printableLines is printable for text that may span lines. It puts prefix before each.
func printableLines(text, prefix string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = prefix + printable(line)
	}
	return strings.Join(lines, "\n")
}
