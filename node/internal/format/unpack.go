package format

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tatami/tatami/internal/jsonfile"
)

// Unpack returns the JSON of a state that is given as JSON, gzipped, or gzipped in hex. What is packed may grow to limit
// bytes. The Source unpacks the file anew for each reader, so the file must stay open.
func Unpack(file *io.SectionReader, limit int64) (jsonfile.Source, error) {
	const gzipMagic = "\x1f\x8b"
	open := func() io.Reader { return io.NewSectionReader(file, 0, file.Size()) }
	var packing string
	if hexDigits := withoutBlanks(open); begins(hexDigits(), "0x") {
		open, packing = fromHex(hexDigits), "hex"
	}
	if begins(open(), gzipMagic) {
		open, packing = gunzipped(open), "gzip stream"
	}
	if packing != "" {
		// Measure first, so that a little input cannot take much memory and then be refused.
		size, err := io.Copy(io.Discard, io.LimitReader(open(), limit+1))
		if err != nil {
			return nil, fmt.Errorf("its %s: %w", packing, err)
		} else if size > limit {
			return nil, fmt.Errorf("it unpacks to more than the limit of %d MiB: unpack it and pass the file to --load-state", limit>>20)
		}
	}
	return func() io.Reader { return jsonfile.AsUTF8(open()) }, nil
}

// opener returns a reader of some bytes, from their start.
type opener = func() io.Reader

// begins ignores a failure to read, which the next reader will meet too.
func begins(r io.Reader, prefix string) bool {
	start, _ := bufio.NewReaderSize(r, 16).Peek(len(prefix))
	return string(start) == prefix
}

func gunzipped(open opener) opener {
	return func() io.Reader {
		r := new(gzip.Reader)
		_ = r.Reset(open()) // Read returns the error too
		return r
	}
}

// fromHex decodes what follows 0x.
func fromHex(open opener) opener {
	return func() io.Reader {
		digits := bufio.NewReaderSize(open(), 1<<16)
		_, _ = digits.Discard(len("0x")) // they have been read before
		return hex.NewDecoder(digits)
	}
}

// withoutBlanks drops the quotes and white space that a shell or a client leaves around hex.
func withoutBlanks(open opener) opener {
	return func() io.Reader { return blankFilter{jsonfile.AsUTF8(open())} }
}

type blankFilter struct{ text io.Reader }

func (f blankFilter) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		n, err = f.text.Read(p)
		if bytes.ContainsAny(p[:n], blanks) {
			n = len(slices.DeleteFunc(p[:n], func(c byte) bool { return strings.IndexByte(blanks, c) >= 0 }))
		}
	}
	return n, err
}

const blanks = "\" \t\r\n"
