package config

import (
	"errors"
	"slices"
	"strings"
)

// probe is a word that no file declares.
const probe = "unknownWordAtTheCursor"

// Complete returns the keys, types or names that may stand at an offset in the text, and the span of the word that
// is there now. It puts an unknown word in that place and returns the choices that [Parse] then reports, so it
// offers just what the file may hold.
func Complete(text string, offset int) (choices []string, start, end int) {
	start, end = WordAt(text, offset)
	lineEnd := end + strings.IndexAny(text[end:]+"\n", "\r\n")
	// The line that is being typed may lack a value, a member's name, a quote or a bracket.
	for _, closing := range []string{"", `"`, `"]`, "]", "}", `"}`, `"]}`} {
		for _, following := range []string{"", " name", " = 0"} {
			_, err := Parse("", []byte(text[:start]+probe+following+text[end:lineEnd]+closing+text[lineEnd:]))
			mistakes, ok := errors.AsType[*Error](err)
			if !ok {
				continue
			}
			for _, fault := range mistakes.Faults {
				if fault.Suggestion.Given == probe {
					return slices.Compact(slices.Sorted(slices.Values(fault.Suggestion.Choices))), start, end
				}
			}
		}
	}
	return nil, start, end
}

// WordAt returns the span of the letters, digits and underscores around an offset.
func WordAt(text string, offset int) (start, end int) {
	inWord := func(r rune) bool {
		return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	}
	return len(strings.TrimRightFunc(text[:offset], inWord)), len(text) - len(strings.TrimLeftFunc(text[offset:], inWord))
}
