package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/xrash/smetrics"
)

// faults gathers a file's mistakes, so that one run reports them all.
type faults struct {
	file string
	list []Fault
	// sources are the files that have been named, for [Config.CheckSources].
	sources []sourceFile
}

// Fault is a mistake in the file.
type Fault struct {
	// Line and Column count from 1, and a column counts bytes.
	Line, Column int
	Text         string
	// Suggestion is zero unless the mistake is an unknown key, type or name.
	Suggestion Suggestion
}

// add records a mistake. If one of the arguments is a [Suggestion], editors offer its choices.
func (f *faults) add(at *item, format string, args ...any) {
	fault := Fault{Line: at.line, Column: at.column, Text: fmt.Sprintf(format, args...)}
	for _, arg := range args {
		if s, ok := arg.(Suggestion); ok {
			fault.Suggestion = s
		}
	}
	f.list = append(f.list, fault)
}

// syntax reports the parser's error. Found is the character at that place.
func (f *faults) syntax(at *item, err error, found rune) {
	text := strings.TrimPrefix(err.Error(), "toml: ")
	switch {
	case strings.Contains(text, "already"):
		f.add(at, "%s: remove or rename one of the two", text)
	case found >= utf8.RuneSelf && found != utf8.RuneError: // the parser would name only its first byte
		f.add(at, "TOML allows no %#U here: use plain spaces, straight quotes and unaccented names", found)
	default:
		f.add(at, "this is not TOML: %s", text)
	}
}

// Error is the error of [Parse] for a file that has mistakes.
type Error struct {
	File string
	// Faults are in the file's order.
	Faults []Fault
}

// Error gives each mistake as FILE:LINE:COLUMN: TEXT.
func (e *Error) Error() string {
	const shown = 20
	var lines []string
	for _, fault := range e.Faults[:min(shown, len(e.Faults))] {
		lines = append(lines, fmt.Sprintf("%s:%d:%d: %s", e.File, fault.Line, fault.Column, fault.Text))
	}
	if len(e.Faults) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(e.Faults)-shown))
	}
	return strings.Join(lines, "\n")
}

func (f *faults) err() error {
	if len(f.list) == 0 {
		return nil
	}
	slices.SortStableFunc(f.list, func(a, b Fault) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return &Error{f.file, f.list}
}

// is reports whether an item is present and of the given kind. It records a mistake for one of another kind.
func (f *faults) is(it *item, kind unstable.Kind, example string) bool {
	if it != nil && it.kind != kind {
		f.add(it, "%s has the wrong form: write it as in %s", cmp.Or(it.key, "this entry"), example)
	}
	return it != nil && it.kind == kind
}

// entries returns the members of a table, which may be absent.
func (f *faults) entries(table *item, example string) []*item {
	if !f.is(table, unstable.Table, example) {
		return nil
	}
	return table.children
}

// texts returns the elements of an array of strings, which may be absent.
func (f *faults) texts(array *item, example string) (elements []*item) {
	if f.is(array, unstable.Array, example) {
		for _, element := range array.children {
			if f.is(element, unstable.String, example) {
				elements = append(elements, element)
			}
		}
	}
	return elements
}

func (f *faults) flag(it *item) bool {
	return it != nil && f.is(it, unstable.Bool, it.key+" = true") && it.text == "true"
}

// only refuses the keys of table that are not known.
func (f *faults) only(table *item, where string, known ...string) {
	for _, it := range table.children {
		if !slices.Contains(known, it.key) {
			s := suggest(it.key, known, "use "+either(known))
			// A key that has its value cannot be given again, but a table can be gone into.
			s.Choices = slices.DeleteFunc(s.Choices, func(key string) bool {
				return table.child(key) != nil && table.child(key).kind != unstable.Table
			})
			f.add(it, "unknown key %q %s: %s", it.key, where, s)
		}
	}
}

// Suggestion is what could stand in the place of an unknown word.
type Suggestion struct {
	Given   string
	Choices []string
	// Closest is the choice that was probably meant, or "".
	Closest   string
	otherwise string
}

// suggest looks for a choice that is close to the given word. Otherwise is the advice to give if there is none.
func suggest(given string, choices []string, otherwise string) Suggestion {
	s, best := Suggestion{Given: given, Choices: slices.Clone(choices), otherwise: otherwise}, min(len(given)/3+1, 3)+1
	for _, choice := range choices {
		if d := smetrics.WagnerFischer(strings.ToLower(given), strings.ToLower(choice), 1, 1, 1); d < best {
			best, s.Closest = d, choice
		}
	}
	return s
}

func (s Suggestion) String() string {
	if s.Closest == "" {
		return s.otherwise
	}
	return fmt.Sprintf("did you mean %q?", s.Closest)
}

func either(choices []string) string {
	if len(choices) < 2 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:len(choices)-1], ", ") + " or " + choices[len(choices)-1]
}
