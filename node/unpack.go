package node

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/jsonfile"
)

// unpack returns the JSON of a state that is given as JSON, gzipped, or gzipped in hex. What is gzipped may grow to
// limit bytes.
func unpack(data []byte, limit int64) ([]byte, error) {
	const gzipMagic, blanks = "\x1f\x8b", "\" \t\r\n"
	head, _ := io.ReadAll(io.LimitReader(jsonfile.Text(data), 64)) // reading from memory cannot fail
	if bytes.HasPrefix(bytes.TrimLeft(head, blanks), []byte("0x")) {
		text, err := io.ReadAll(jsonfile.Text(data))
		if err != nil {
			return nil, err
		}
		if data, err = hexutil.Decode(string(bytes.Trim(text, blanks))); err != nil {
			return nil, err
		}
	}
	if !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return data, nil
	}
	// Measure first, so that a little input cannot take much memory and then be refused.
	size, err := gunzip(io.Discard, data, limit+1)
	if err != nil {
		return nil, fmt.Errorf("its gzip stream: %w", err)
	} else if size > limit {
		return nil, fmt.Errorf("it unpacks to more than the limit of %d MiB: unpack it and pass the file to --load-state", limit>>20)
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = gunzip(text, data, size)
	return text.Bytes(), err
}

func gunzip(to io.Writer, data []byte, most int64) (int64, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	return io.Copy(to, io.LimitReader(r, most))
}
