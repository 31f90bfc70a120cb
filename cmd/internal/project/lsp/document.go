package lsp

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
)

// maxFaults bounds what an editor is sent at each key stroke.
const maxFaults = 200

// document is one version of an open file. The protocol counts columns in UTF-16 units, and package config in bytes.
type document struct {
	uri     protocol.DocumentUri
	version protocol.Integer
	text    string
	// lines holds the offset at which each begins.
	lines  []int
	faults []fault
}

type fault struct {
	protocol.Diagnostic
	// mend is what should replace the range, or "".
	mend string
}

func newDocument(uri protocol.DocumentUri, version protocol.Integer, text string) *document {
	d := &document{uri: uri, version: version, text: strings.TrimPrefix(text, "\ufeff"), lines: []int{0}}
	for i := range len(d.text) {
		if d.text[i] == '\n' {
			d.lines = append(d.lines, i+1)
		}
	}
	c, err := config.Parse(fileName, []byte(d.text))
	if err == nil {
		err = c.CheckSources(d.exists)
	}
	if mistakes, ok := errors.AsType[*config.Error](err); ok {
		for _, mistake := range mistakes.Faults[:min(maxFaults, len(mistakes.Faults))] {
			d.add(mistake)
		}
	} else if err != nil {
		d.add(config.Fault{Line: 1, Column: 1, Text: err.Error()})
	}
	return d
}

// exists reports whether the project has a file. It cannot tell for a document that is not on disk, and says yes.
func (d *document) exists(name string) bool {
	u, err := url.Parse(d.uri)
	if err != nil || u.Scheme != "file" || u.Host != "" {
		return true
	}
	if runtime.GOOS == "windows" {
		u.Path = strings.TrimPrefix(u.Path, "/") // as in /C:/game
	}
	_, err = os.Stat(filepath.FromSlash(path.Join(path.Dir(u.Path), name)))
	return err == nil
}

// token matches a string, a bare key or value, or else one character.
var token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^("(\\.|[^"\\])*"|'[^']*'|[\w-]+|.)`) })

func (d *document) add(mistake config.Fault) {
	lineStart, line := d.line(mistake.Line - 1)
	column := min(mistake.Column-1, len(line))
	start, length, mend := column, len(token().FindString(line[column:])), ""
	// A mistake in a value is reported at its key, and one in a declaration at its opening quote.
	if given := mistake.Suggestion.Given; given != "" {
		word := regexp.MustCompile(`(?:^|\W)(` + regexp.QuoteMeta(strings.ToValidUTF8(given, "")) + `)(?:\W|$)`)
		if at := word.FindStringSubmatchIndex(line[column:]); at != nil {
			start, length, mend = column+at[2], at[3]-at[2], mistake.Suggestion.Closest
		}
	}
	d.faults = append(d.faults, fault{protocol.Diagnostic{
		Range: d.span(lineStart+start, lineStart+start+length), Severity: new(protocol.DiagnosticSeverityError), Source: new("tatami"), Message: mistake.Text,
	}, mend})
}

// mends returns the quick fixes for the faults on some lines.
func (d *document) mends(within protocol.Range) []protocol.CodeAction {
	actions := []protocol.CodeAction{}
	for _, f := range d.faults {
		if line := f.Range.Start.Line; f.mend != "" && within.Start.Line <= line && line <= within.End.Line {
			actions = append(actions, protocol.CodeAction{
				Title: fmt.Sprintf("Change to %q", f.mend), Kind: new(protocol.CodeActionKindQuickFix), Diagnostics: []protocol.Diagnostic{f.Diagnostic},
				Edit: &protocol.WorkspaceEdit{Changes: map[protocol.DocumentUri][]protocol.TextEdit{d.uri: {{Range: f.Range, NewText: f.mend}}}},
			})
		}
	}
	return actions
}

func (d *document) complete(at protocol.Position) []protocol.CompletionItem {
	choices, start, end := config.Complete(d.text, d.offset(at))
	items := []protocol.CompletionItem{}
	for _, choice := range choices {
		items = append(items, protocol.CompletionItem{Label: choice, TextEdit: protocol.TextEdit{Range: d.span(start, end), NewText: choice}})
	}
	return items
}

// line returns a line's offset, and its text without the ending. Past the last line, it returns the last.
func (d *document) line(number int) (start int, text string) {
	start = d.lines[min(number, len(d.lines)-1)]
	text, _, _ = strings.Cut(d.text[start:], "\n")
	return start, strings.TrimSuffix(text, "\r")
}

func (d *document) offset(at protocol.Position) int {
	start, line := d.line(int(at.Line))
	units := 0
	for i, r := range line {
		if units >= int(at.Character) {
			return start + i
		}
		units += utf16.RuneLen(r)
	}
	return start + len(line)
}

func (d *document) span(start, end int) protocol.Range {
	position := func(offset int) protocol.Position {
		next, _ := slices.BinarySearch(d.lines, offset+1)
		units := len(utf16.Encode([]rune(d.text[d.lines[next-1]:offset])))
		return protocol.Position{Line: protocol.UInteger(next - 1), Character: protocol.UInteger(units)}
	}
	return protocol.Range{Start: position(start), End: position(end)}
}
