// Package sqltext splits a user's SQL into tokens, so that the index can see which names it uses, and
// can check its arithmetic. It has no full grammar.
package sqltext

import (
	"errors"
	"slices"
	"strings"
)

// Dialect says whose rules apply.
type Dialect int

// The dialects.
const (
	SQLite Dialect = iota
	PostgreSQL
)

// Kind is a kind of token.
type Kind int

// The kinds of token. None is what [Tokens.At] gives beyond either end.
const (
	None Kind = iota
	Word
	QuotedName
	String
	Number
	Symbol
)

// Token is a part of a query. Comments and spaces are none.
type Token struct {
	Kind Kind
	// Text is a word in lower case, or what quotes hold.
	Text       string
	Start, End int
	// Depth counts the brackets around it.
	Depth int
}

// IsName reports whether the token may name a table, column or function.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// Is reports whether the token is one of some keywords or symbols.
func (t Token) Is(texts ...string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && slices.Contains(texts, t.Text)
}

// Tokens is those of a query.
type Tokens []Token

// At returns a token, which beyond either end is of the kind None.
func (list Tokens) At(i int) Token {
	if i < 0 || i >= len(list) {
		return Token{}
	}
	return list[i]
}

// Has reports whether any token is one of some keywords or symbols.
func (list Tokens) Has(texts ...string) bool {
	return slices.ContainsFunc(list, func(t Token) bool { return t.Is(texts...) })
}

// Rewrite returns the query, up to its last token, with other text in place of some tokens.
func (list Tokens) Rewrite(query string, replacements map[int]string) string {
	var out strings.Builder
	done := 0
	for i, t := range list {
		if text, ok := replacements[i]; ok {
			out.WriteString(query[done:t.Start] + " " + text + " ")
			done = t.End
		}
	}
	return out.String() + query[done:list.At(len(list)-1).End]
}

var (
	errUnclosed = errors.New("the query has a quote, comment or bracket that is not closed")
	errMany     = errors.New("the query must be one SELECT")
	errEscapes  = errors.New("the query cannot use $, or the quotes E'…', U&'…' and U&\"…\"")
)

// Scan returns the tokens of one statement, less any semicolons at its end. It refuses those quotes of PostgreSQL's
// that have escapes, since a name could hide in them.
func Scan(query string, dialect Dialect) (list Tokens, err error) {
	depth := 0
	for at := 0; at < len(query); {
		if dialect == PostgreSQL && hasEscapes(query, at) {
			return nil, errEscapes
		}
		t, length, err := next(query[at:], dialect)
		if err != nil {
			return nil, err
		}
		if t.Is(")") {
			depth--
		}
		t.Start, t.End, t.Depth = at, at+length, depth
		if at += length; t.Is("(") {
			depth++
		}
		if depth < 0 {
			return nil, errMany
		}
		if t.Kind != None {
			list = append(list, t)
		}
	}
	for list.At(len(list) - 1).Is(";") {
		list = list[:len(list)-1]
	}
	switch {
	case depth > 0:
		return nil, errUnclosed
	case len(list) == 0 || list.Has(";"):
		return nil, errMany
	}
	return list, nil
}

// hasEscapes reports whether a token that starts here is a dollar quote, or a quote whose prefix allows escapes.
func hasEscapes(query string, at int) bool {
	before := strings.ToLower(query[max(at-2, 0):at])
	return query[at] == '$' || query[at] == '\'' && strings.HasSuffix(before, "e") || strings.ContainsRune(`'"`, rune(query[at])) && before == "u&"
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

// next returns the token that text starts with, which is of the kind None for a space or a comment, and its length.
func next(text string, dialect Dialect) (t Token, length int, err error) {
	span := func(from int, goesOn func(c byte) bool) int {
		for from < len(text) && goesOn(text[from]) {
			from++
		}
		return from
	}
	switch c := text[0]; {
	case strings.ContainsRune(" \t\n\r\f\v", rune(c)):
		return t, 1, nil
	case strings.HasPrefix(text, "--"):
		return t, span(2, func(c byte) bool { return c != '\n' && (c != '\r' || dialect == SQLite) }), nil
	case strings.HasPrefix(text, "/*"):
		length, err = comment(text, dialect)
		return t, length, err
	case c == '\'':
		return quoted(text, String, c)
	case c == '"' || c == '`' && dialect == SQLite:
		return quoted(text, QuotedName, c)
	case c == '[' && dialect == SQLite:
		return quoted(text, QuotedName, ']')
	case isDigit(c):
		length = span(1, func(c byte) bool { return isDigit(c) || c == '.' })
		return Token{Kind: Number, Text: text[:length]}, length, nil
	case isLetter(c):
		length = span(1, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' && dialect == SQLite })
		return Token{Kind: Word, Text: lowerASCII(text[:length])}, length, nil
	}
	length = 1
	if len(text) > 1 && slices.Contains([]string{"<=", ">=", "<>", "!=", "=="}, text[:2]) {
		length = 2
	}
	return Token{Kind: Symbol, Text: text[:length]}, length, nil
}

// comment returns the length of one between /* and */. PostgreSQL's nest.
func comment(text string, dialect Dialect) (int, error) {
	for i, depth := 2, 1; i+1 < len(text); i++ {
		if text[i:i+2] == "/*" && dialect == PostgreSQL {
			depth, i = depth+1, i+1
		} else if text[i:i+2] == "*/" {
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1, nil
			}
		}
	}
	return 0, errUnclosed
}

// quoted reads up to a closing quote. Two of them in a row stand for one.
func quoted(text string, kind Kind, quote byte) (Token, int, error) {
	var held []byte
	for i := 1; i < len(text); i++ {
		if text[i] == quote {
			if i++; i == len(text) || text[i] != quote || quote == ']' {
				return Token{Kind: kind, Text: string(held)}, i, nil
			}
		}
		held = append(held, text[i])
	}
	return Token{}, 0, errUnclosed
}

func lowerASCII(word string) string {
	lower := []byte(word)
	for i, c := range lower {
		if c >= 'A' && c <= 'Z' {
			lower[i] = c | 0x20
		}
	}
	return string(lower)
}
