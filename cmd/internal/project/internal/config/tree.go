package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// item is a TOML value with its place. Decoding into structs would lose both places and the order of tables.
type item struct {
	key      string // empty for an array's element
	line     int
	column   int
	kind     unstable.Kind // Table for inline tables too
	text     string        // of a scalar
	children []*item       // of a table or an array
}

func (it *item) child(key string) *item {
	if i := slices.IndexFunc(it.children, func(c *item) bool { return c.key == key }); i >= 0 {
		return it.children[i]
	}
	return nil
}

// place returns FILE:LINE:COLUMN.
func (it *item) place(file string) string { return fmt.Sprintf("%s:%d:%d", file, it.line, it.column) }

// parseTree reads a document. It reports a fault of syntax, or a key that is given twice, through faults.
func parseTree(data []byte, faults *faults) *item {
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		at := &item{line: 1, column: 1}
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.line, at.column = decodeErr.Position()
		}
		faults.syntax(at, err, runeAt(data, at))
		return nil
	}

	root := &item{line: 1, column: 1, kind: unstable.Table}
	var t treeParser
	t.Reset(data)
	for table := root; t.NextExpression(); {
		if node := t.Expression(); node.Kind == unstable.KeyValue {
			t.fill(t.descend(table, node), node.Value())
		} else {
			table = t.descend(root, node)
			table.kind = node.Kind
		}
	}
	return root
}

// runeAt returns the character at a place, whose column counts bytes.
func runeAt(data []byte, at *item) rune {
	lines := bytes.Split(data, []byte("\n"))
	line := lines[min(at.line, len(lines))-1]
	r, _ := utf8.DecodeRune(line[min(at.column-1, len(line)):])
	return r
}

type treeParser struct{ unstable.Parser }

// descend follows the dotted key of node from table, and makes the items that are missing.
func (t *treeParser) descend(table *item, node *unstable.Node) *item {
	for keys := node.Key(); keys.Next(); {
		next := table.child(string(keys.Node().Data))
		if next == nil {
			at := t.Shape(keys.Node().Raw).Start
			next = &item{key: string(keys.Node().Data), line: at.Line, column: at.Column, kind: unstable.Table}
			table.children = append(table.children, next)
		}
		table = next
	}
	return table
}

func (t *treeParser) fill(it *item, value *unstable.Node) {
	it.kind, it.text = value.Kind, string(value.Data)
	switch value.Kind {
	case unstable.InlineTable:
		it.kind = unstable.Table
		for pairs := value.Children(); pairs.Next(); {
			t.fill(t.descend(it, pairs.Node()), pairs.Node().Value())
		}
	case unstable.Array:
		for elements := value.Children(); elements.Next(); {
			element := &item{line: it.line, column: it.column}
			if raw := elements.Node().Raw; raw.Length > 0 {
				at := t.Shape(raw).Start
				element.line, element.column = at.Line, at.Column
			}
			t.fill(element, elements.Node())
			it.children = append(it.children, element)
		}
	}
}
