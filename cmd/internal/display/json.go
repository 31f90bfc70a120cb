package display

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Object is a JSON object of a command's output. docs/commands.md gives the shapes.
type Object = map[string]any

// PrintJSON writes one line.
func PrintJSON(out io.Writer, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintln(out, printableJSON(data))
	}
	return err
}

// JSONLine is what PrintJSON writes, for an object of plain values, which cannot fail to encode.
func JSONLine(value Object) string {
	data, _ := json.Marshal(value)
	return printableJSON(data)
}

// printableJSON escapes the characters that JSON lets through and a terminal obeys.
func printableJSON(data []byte) string {
	var line strings.Builder
	for _, r := range string(data) {
		if strconv.IsGraphic(r) {
			line.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&line, `\u%04x`, unit)
		}
	}
	return line.String()
}
