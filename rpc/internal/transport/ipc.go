package transport

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"time"
)

// ServeIPC answers JSON-RPC on a connection until the client leaves or ctx ends.
func (f *Front) ServeIPC(ctx context.Context, conn net.Conn) {
	frames := &ipcFramer{conn: conn, limit: f.Limits.Bytes}
	frames.input.R = conn
	frames.decoder = json.NewDecoder(&frames.input)
	f.serve(ctx, "ipc", frames)
}

// ipcFramer reads a stream of JSON values.
type ipcFramer struct {
	conn    net.Conn
	limit   int
	input   io.LimitedReader
	decoder *json.Decoder
	broken  bool // a stream cannot be picked up again after a syntax error
}

func (f *ipcFramer) read() ([]byte, error) {
	if f.broken {
		return nil, errHalfClosed
	}
	const blanks = 1024 // between messages, and no part of either
	f.input.N = int64(f.limit) + blanks
	var msg json.RawMessage
	err := f.decoder.Decode(&msg)
	var syntax *json.SyntaxError
	switch {
	case len(msg) > f.limit || err != nil && f.input.N == 0:
		return nil, errTooLarge
	case errors.As(err, &syntax) || errors.Is(err, io.ErrUnexpectedEOF):
		f.broken = true
		return nil, errSyntax
	case errors.Is(err, io.EOF):
		return nil, errHalfClosed
	}
	return msg, err
}

func (f *ipcFramer) write(msg []byte, deadline time.Time) error {
	if err := f.conn.SetWriteDeadline(deadline); err != nil {
		return err
	}
	_, err := f.conn.Write(msg)
	return err
}

func (f *ipcFramer) close(string) { _ = f.conn.Close() }
