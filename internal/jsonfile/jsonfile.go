// Package jsonfile reads the JSON files that users bring, such as genesis and state files. Every mistake is reported
// with its line and its member.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A comment in a file may be in any encoding: no reader uses its text.
var options = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))

// Text returns a file's bytes as UTF-8. It drops a byte order mark, and converts UTF-16, which PowerShell writes.
func Text(data []byte) io.Reader {
	return bytes.NewBuffer(toUTF8(data))
}

func toUTF8(data []byte) []byte {
	if len(data) == 0 || data[0] < utf8.RuneSelf { // no byte order mark, so spare a copy of what may be a large file
		return data
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad UTF-16 is replaced, not refused
	return text
}

// Unmarshal decodes a file into v, by the rules of encoding/json/v2. Names match in any case, unknown members are
// skipped, and null gives the zero value. A member that is given twice is refused, and so are two spellings of one
// map key. An error reads as "line 12: alloc.0xabc.balance: what is wrong".
func Unmarshal(data []byte, v any) error {
	return inMemory(data).explain(json.Unmarshal(toUTF8(data), v, options))
}

// explain rewrites an error of the JSON library for the user who wrote the file.
func (s Source) explain(err error) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return s.placed(semantic.ByteOffset, semantic.JSONPointer, whyRefused(semantic))
	}
	if err == io.EOF { //nolint:errorlint // the decoder's own, for a file with no value in it
		err = &jsontext.SyntacticError{Err: io.ErrUnexpectedEOF}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch err = syntax.Err; {
		case errors.Is(err, jsontext.ErrDuplicateName):
			err = errors.New("it is given twice")
		case errors.Is(err, io.ErrUnexpectedEOF):
			err = errors.New("the file ends too soon")
		}
		return s.placed(syntax.ByteOffset, syntax.JSONPointer, err)
	}
	return err
}

// ErrorAt adds the line and member to cause, as Unmarshal does, for a mistake that is found after decoding. The path is made of member names
// and array indexes. If the file lacks that member, the line is that of its nearest parent.
func ErrorAt(data []byte, cause error, path ...any) error {
	return inMemory(data).ErrorAt(cause, path...)
}

// seek enters the decoder's next object or array, and stops before the value that has the given name or index.
func seek(decoder *jsontext.Decoder, name string) (found bool, err error) {
	open, err := decoder.ReadToken()
	container := open.Kind()
	if err != nil || container != '{' && container != '[' {
		return false, err
	}
	bare := func(name string) string { return strings.TrimPrefix(strings.ToLower(name), "0x") }
	for i := 0; decoder.PeekKind() != ']' || container == '{'; i++ {
		key := strconv.Itoa(i)
		if container == '{' {
			token, err := decoder.ReadToken()
			if err != nil || token.Kind() != '"' {
				return false, err
			}
			key = token.String()
		}
		if bare(key) == bare(name) {
			decoder.PeekKind() // brings the space before the value into the buffer
			return true, nil
		}
		if err := decoder.SkipValue(); err != nil {
			return false, err
		}
	}
	return false, nil
}

// plainName matches the member names that a message can show without quotes.
var plainName = regexp.MustCompile(`^[\w$-]+$`)

// placed puts the line of offset and the member's path before cause. It reads the file again to count lines.
func (s Source) placed(offset int64, pointer jsontext.Pointer, cause error) error {
	const mostNames = 12
	line := s.lineAt(offset)
	var path []string
	for name := range pointer.Tokens() {
		if len(path) == mostNames {
			path = append(path, "…")
			break
		}
		if len(name) > 66 || !plainName.MatchString(name) {
			name = fmt.Sprintf("%.66q", name)
		}
		path = append(path, name)
	}
	if len(path) == 0 {
		return fmt.Errorf("line %d: %w", line, cause)
	}
	return fmt.Errorf("line %d: %s: %w", line, strings.Join(path, "."), cause)
}

var kindNames = map[jsontext.Kind]string{
	'n': "null", 'f': "false", 't': "true", '"': "a string", '0': "a number", '{': "an object", '[': "an array",
}

// whyRefused says why a value was refused, without the names of Go's types.
func whyRefused(e *json.SemanticError) error {
	wanted := "a string"
	if t := e.GoType; t != nil && !reflect.PointerTo(t).Implements(reflect.TypeFor[interface{ UnmarshalText([]byte) error }]()) {
		switch kind := t.Kind(); {
		case kind == reflect.Struct || kind == reflect.Map:
			wanted = "an object"
		case (kind == reflect.Slice || kind == reflect.Array) && t.Elem().Kind() != reflect.Uint8:
			wanted = "an array"
		case kind == reflect.Bool:
			wanted = "true or false"
		case kind >= reflect.Int && kind <= reflect.Uint64:
			wanted = "a whole number"
		}
	}
	switch {
	case e.Err == nil:
		return fmt.Errorf("expected %s, found %s", wanted, kindNames[e.JSONKind])
	case errors.Is(e.Err, strconv.ErrSyntax) || errors.Is(e.Err, strconv.ErrRange):
		return fmt.Errorf("expected %s in range, found %s", wanted, excerpt(e.JSONValue))
	}
	return e.Err
}

// excerpt quotes the start of a value for a message.
func excerpt(text []byte) string {
	const most = 80
	if len(text) > most {
		return fmt.Sprintf("%q…", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
