package tracer

import (
	"bytes"
	"encoding/hex"
	"slices"
)

const chunkSize = 256 << 10

// Output gathers JSON in chunks. A bytes.Buffer would double as it grows, and so take several times its size at the
// reply limit. The zero value is empty.
type Output struct {
	full [][]byte
	last []byte
	size int
}

// Len is the number of bytes written.
func (o *Output) Len() int { return o.size }

// Write never fails.
func (o *Output) Write(p []byte) (int, error) {
	if len(o.last) >= chunkSize/2 && len(o.last)+len(p) > cap(o.last) {
		o.full, o.last = append(o.full, o.last), make([]byte, 0, max(chunkSize, len(p)))
	}
	o.last, o.size = append(o.last, p...), o.size+len(p)
	return len(p), nil
}

// Text writes JSON as it is.
func (o *Output) Text(json string) { _, _ = o.Write([]byte(json)) }

// Hex writes bytes as hex digits.
func (o *Output) Hex(data []byte) {
	var digits [512]byte
	for part := range slices.Chunk(data, len(digits)/2) {
		_, _ = o.Write(digits[:hex.Encode(digits[:], part)])
	}
}

// Words writes an array of strings, one for each 32 bytes of data: a prefix, and then their hex digits.
func (o *Output) Words(prefix string, data []byte) {
	o.Text("[")
	for i := 0; i < len(data); i += 32 {
		if i > 0 {
			o.Text(",")
		}
		var word [32]byte
		copy(word[:], data[i:])
		o.Text(`"` + prefix)
		o.Hex(word[:])
		o.Text(`"`)
	}
	o.Text("]")
}

// Bytes joins all that was written.
func (o *Output) Bytes() []byte {
	if len(o.full) == 0 {
		return o.last
	}
	return bytes.Join(append(o.full, o.last), nil)
}
