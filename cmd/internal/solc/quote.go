package solc

import (
	"fmt"
	"strings"
)

// Quote returns text as a string literal of Solidity. That has no escape for a character past U+FFFF, so each byte
// that is not plain ASCII gets its own.
func Quote(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&out, `\x%02x`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return `"` + out.String() + `"`
}
