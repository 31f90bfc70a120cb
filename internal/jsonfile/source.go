package jsonfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Source is a file that need not fit in memory. Each call returns a reader of its UTF-8 text, from the start: a
// mistake is placed by reading the file again.
type Source func() io.Reader

// AsUTF8 is Text for a stream.
func AsUTF8(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, 1<<16), unicode.BOMOverride(transform.Nop))
}

func inMemory(data []byte) Source {
	return func() io.Reader { return Text(data) }
}

// Unmarshal is the package's Unmarshal. It holds one string or number of the file at a time, beside what v keeps.
func (s Source) Unmarshal(v any) error {
	return s.explain(json.UnmarshalRead(s(), v, options))
}

// Member returns a member of the file's outermost object, or nil if there is none. It reads no further than that.
func (s Source) Member(name string) (jsontext.Value, error) {
	decoder := jsontext.NewDecoder(s(), options)
	if found, err := seek(decoder, name); !found {
		return nil, s.explain(err)
	}
	value, err := decoder.ReadValue()
	return value, s.explain(err)
}

// ErrorAt is the package's ErrorAt.
func (s Source) ErrorAt(cause error, path ...any) error {
	decoder := jsontext.NewDecoder(s(), options)
	var pointer jsontext.Pointer
	var offset int64
	found := true
	for _, step := range path {
		name := fmt.Sprint(step)
		if found {
			found, _ = seek(decoder, name) // cause is the mistake to report
		}
		if found {
			offset = decoder.InputOffset() + int64(len(decoder.UnreadBuffer())-len(bytes.TrimLeft(decoder.UnreadBuffer(), ",: \t\r\n")))
		}
		pointer = pointer.AppendToken(name)
	}
	return s.placed(offset, pointer, cause)
}

// lineAt returns the number of the line that holds a byte.
func (s Source) lineAt(offset int64) int {
	var count newlines
	_, _ = io.CopyN(&count, s(), offset) // the file has been read this far before
	return 1 + int(count)
}

// newlines is a writer that counts line ends.
type newlines int

func (n *newlines) Write(text []byte) (int, error) {
	*n += newlines(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

// Elements decodes an array without keeping it: the function gets each element in turn. An error from it ends the
// decoding, and is reported at that element.
type Elements[T any] func(T) error

func (visit *Elements[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if open, err := decoder.ReadToken(); err != nil {
		return err
	} else if open.Kind() != '[' {
		return fmt.Errorf("expected an array, found %s", kindNames[open.Kind()])
	}
	for decoder.PeekKind() != ']' {
		var element T
		if err := json.UnmarshalDecode(decoder, &element); err != nil {
			return err
		}
		if err := (*visit)(element); err != nil {
			return &json.SemanticError{ByteOffset: decoder.InputOffset(), JSONPointer: decoder.StackPointer(), Err: err}
		}
	}
	_, err := decoder.ReadToken()
	return err
}
