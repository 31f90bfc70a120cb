package transport

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync"
	"time"

	gethrpc "github.com/ethereum/go-ethereum/rpc"
)

// writeTime is how long a client may leave one message unread once its buffers are full.
const writeTime = 30 * time.Second

var (
	errSyntax = errors.New("parse error")
	// errHalfClosed ends the input of a client that may still be reading.
	errHalfClosed = errors.New("end of input")
)

// A framer cuts one kind of connection into JSON messages.
type framer interface {
	// read returns the next message, which is valid JSON. After errSyntax it
	// may be called again; any other error is final.
	read() ([]byte, error)
	write(msg []byte, deadline time.Time) error
	// close may be called while a read or write is blocked, and ends it.
	close(reason string)
}

// A Socket is one WebSocket or IPC connection.
type Socket struct {
	front     *Front
	transport string
	name      string
	frames    framer
	ctx       context.Context
	cancel    context.CancelFunc

	unread  []byte // the rest of the message that the server is reading
	writing sync.Mutex
	closed  sync.Once
}

// Context ends when the client leaves. go-ethereum's own context for a call on
// a socket lasts until the call returns.
func (s *Socket) Context() context.Context { return s.ctx }

// Drop closes the connection, and tells a WebSocket client why if it still reads.
func (s *Socket) Drop(reason string) {
	s.closed.Do(func() {
		s.cancel()
		s.frames.close(reason)
	})
}

// serve answers calls on a connection until it or ctx ends.
func (f *Front) serve(ctx context.Context, transport string, frames framer) {
	s := &Socket{front: f, transport: transport, frames: frames}
	s.name = transport + "#" + strconv.FormatUint(f.serial.Add(1), 10)
	s.ctx, s.cancel = context.WithCancel(ctx)
	f.sockets.Store(s.name, s)
	defer f.sockets.Delete(s.name)
	defer context.AfterFunc(ctx, func() { s.Drop("") })()
	f.RPC.ServeCodec(gethrpc.NewCodec(stream{s}), 0)
}

// next returns the next message that passes the limits, and answers the others.
func (s *Socket) next() ([]byte, error) {
	for {
		// Take no more work from a client that is not reading its replies.
		s.writing.Lock()
		err := s.ctx.Err()
		s.writing.Unlock()
		if err != nil {
			return nil, err
		}

		msg, err := s.frames.read()
		var refusal []byte
		switch {
		case err == nil:
			refusal = s.front.Limits.screen(msg)
		case errors.Is(err, errSyntax):
			if refusal = s.front.Limits.screen(msg); refusal == nil {
				refusal = errorReply(nil, codeParse, err.Error())
			}
		case errors.As(err, new(tooLargeError)):
			// The call's id is unknown, so only closing ends the client's wait.
			_ = s.send(errorReply(nil, codeInvalidRequest, err.Error()))
			s.Drop(err.Error())
			return nil, err
		case errors.Is(err, errHalfClosed):
			// A client that closes only its sending half, as `echo ... | nc -U` does, looks like one that left.
			time.AfterFunc(time.Second, s.cancel)
			return nil, io.EOF
		default:
			s.Drop("")
			return nil, err
		}
		if refusal == nil {
			if s.front.Observe != nil {
				s.front.Observe(s.transport, msg)
			}
			return msg, nil
		}
		if err := s.send(refusal); err != nil {
			return nil, err
		}
	}
}

func (s *Socket) send(msg []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.frames.write(msg, time.Now().Add(writeTime))
	if err != nil {
		s.Drop("")
	}
	return err
}

// stream shows a Socket to go-ethereum's codec, which reads a stream of JSON
// values and writes one whole message with each Write.
type stream struct{ *Socket }

func (s stream) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		msg, err := s.next()
		if err != nil {
			return 0, err
		}
		s.unread = append(msg, '\n') // ends a bare number
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s stream) Write(p []byte) (int, error) {
	if err := s.send(s.front.Limits.nameReplyLimit(p)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s stream) Close() error                   { s.Drop(""); return nil }
func (s stream) RemoteAddr() string             { return s.name }
func (stream) SetWriteDeadline(time.Time) error { return nil } // send sets its own
