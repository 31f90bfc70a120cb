package config

import (
	"cmp"
	"errors"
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
	list []fault
}

type fault struct {
	at   *item
	text string
}

func (f *faults) add(at *item, format string, args ...any) {
	f.list = append(f.list, fault{at, fmt.Sprintf(format, args...)})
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

// err returns the mistakes in the file's order, each as FILE:LINE:COLUMN: TEXT.
func (f *faults) err() error {
	const shown = 20
	slices.SortStableFunc(f.list, func(a, b fault) int { return cmp.Or(a.at.line-b.at.line, a.at.column-b.at.column) })
	var errs []error
	for i, fault := range f.list {
		if i == shown {
			errs = append(errs, fmt.Errorf("and %d more", len(f.list)-shown))
			break
		}
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", f.file, fault.at.line, fault.at.column, fault.text))
	}
	return errors.Join(errs...)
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
			f.add(it, "unknown key %q %s: %s", it.key, where, suggest(it.key, known, "use "+either(known)))
		}
	}
}

// suggest asks whether a close choice was meant. If none is close it returns otherwise.
func suggest(given string, choices []string, otherwise string) string {
	best := min(len(given)/3+1, 3) + 1
	for _, choice := range choices {
		if d := smetrics.WagnerFischer(strings.ToLower(given), strings.ToLower(choice), 1, 1, 1); d < best {
			best, otherwise = d, fmt.Sprintf("did you mean %q?", choice)
		}
	}
	return otherwise
}

func either(choices []string) string {
	if len(choices) < 2 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:len(choices)-1], ", ") + " or " + choices[len(choices)-1]
}
