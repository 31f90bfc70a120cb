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
	frames := &ipcFramer{conn: conn, limits: f.Limits}
	frames.decoder = json.NewDecoder(&frames.input)
	f.serve(ctx, "ipc", frames)
}

// ipcFramer reads a stream of JSON values.
type ipcFramer struct {
	conn    net.Conn
	limits  Limits
	input   sizeGuard
	decoder *json.Decoder
	broken  bool // a stream cannot be picked up again after a syntax error
}

func (f *ipcFramer) read() ([]byte, error) {
	if f.broken {
		return nil, errHalfClosed
	}
	// The decoder reads ahead, so the guard only keeps it from reading on for ever. The message is measured below.
	head, _ := io.ReadAll(io.LimitReader(f.decoder.Buffered(), headBytes)) // reading from memory cannot fail
	f.input = sizeGuard{from: f.conn, limits: f.limits, size: -readBytes, head: head}
	var msg json.RawMessage
	err := f.decoder.Decode(&msg)
	if err == nil {
		err = f.limits.checkSize(msg, int64(len(msg)))
	}
	var syntax *json.SyntaxError
	switch {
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
