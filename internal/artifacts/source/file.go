// Package source reads what a stack trace needs of Solidity: where a file's lines and functions are, and solc's map
// from instructions to ranges of the text.
package source

import (
	"regexp"
	"sort"
	"strings"
	"sync"
)

// File is the text of a source file, as it was compiled.
type File struct {
	Path, Text string
	functions  []*Function // in the order of the text
	lineStarts []int
}

// Function is a function, modifier, constructor, fallback or receive that has a body.
type Function struct {
	File *File
	// Contract is empty for a free function.
	Contract, Name string
	IsModifier     bool
	Start, End     int
	// mentions has, for each word and string literal after the function's own name, where it stands.
	mentions map[string][]int
}

var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`//[^\n]*|/\*(?s:.*?)(?:\*/|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|[\w$]+|[{}();]`)
})

// Parse finds the lines and functions of a text. Forge's artifacts have no syntax tree, so it goes by keywords and
// braces, which is enough for a text that has compiled.
func Parse(path, text string) *File {
	f := &File{Path: path, Text: text, lineStarts: []int{0}}
	for i := range len(text) {
		if text[i] == '\n' {
			f.lineStarts = append(f.lineStarts, i+1)
		}
	}
	o := outline{file: f}
	for _, at := range tokens().FindAllStringIndex(text, -1) {
		if token := text[at[0]:at[1]]; token[0] != '/' {
			o.add(token, at[0])
			o.previous = token
		}
	}
	return f
}

// outline is the state of Parse between two tokens.
type outline struct {
	file                *File
	previous, contract  string
	braces, parentheses int
	open                *Function // being read
	openBraces          int       // around it
}

func (o *outline) add(token string, at int) {
	switch token {
	case "(":
		o.parentheses++
	case ")":
		o.parentheses--
	case "{":
		o.braces++
	case "}":
		if o.braces--; o.open != nil && o.braces == o.openBraces && o.parentheses == 0 {
			o.open.End = at + 1
			o.file.functions, o.open = append(o.file.functions, o.open), nil
		}
		if o.braces == 0 && o.parentheses == 0 {
			o.contract = ""
		}
	case ";":
		if o.braces == o.openBraces { // it was a declaration with no body, or a variable of a function type
			o.open = nil
		}
	default:
		o.addWord(token, at)
	}
}

func (o *outline) addWord(word string, at int) {
	switch {
	case o.open != nil && o.open.Name == "":
		o.open.Name = word
	case o.open != nil:
		o.open.mentions[word] = append(o.open.mentions[word], at)
	case o.braces == 0 && (o.previous == "contract" || o.previous == "library" || o.previous == "interface"):
		o.contract = word
	case o.parentheses > 0 || o.braces > 1:
	case word == "function" || word == "modifier":
		o.begin("", at).IsModifier = word == "modifier"
	case word == "constructor" || word == "fallback" || word == "receive":
		o.begin(word, at)
	}
}

func (o *outline) begin(name string, at int) *Function {
	o.open = &Function{File: o.file, Contract: o.contract, Name: name, Start: at, mentions: map[string][]int{}}
	o.openBraces = o.braces
	return o.open
}

// FunctionAt returns the function that holds a range of the text, or nil.
func (f *File) FunctionAt(start, end int) *Function {
	i := sort.Search(len(f.functions), func(i int) bool { return f.functions[i].End > start })
	if i < len(f.functions) && f.functions[i].Start <= start && end <= f.functions[i].End {
		return f.functions[i]
	}
	return nil
}

// Line returns the number, from 1, and the text of the line that holds an offset.
func (f *File) Line(offset int) (number int, text string) {
	number = sort.SearchInts(f.lineStarts, offset+1)
	text, _, _ = strings.Cut(f.Text[f.lineStarts[number-1]:], "\n")
	return number, strings.TrimSpace(text)
}

// Functions returns the functions in the order of the text.
func (f *File) Functions() []*Function { return f.functions }

// Mentions returns the offsets at which a name, or a string with its quotes, stands in the function.
func (fn *Function) Mentions(name string) []int { return fn.mentions[name] }
