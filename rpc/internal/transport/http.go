package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	gethrpc "github.com/ethereum/go-ethereum/rpc"
)

// drainTime bounds how long the rest of a refused request is read and thrown away.
const drainTime = 2 * time.Second

// Front stands between the network and one go-ethereum server.
type Front struct {
	RPC    *gethrpc.Server
	Limits Limits
	// Observe, if set, sees each message that passed the limits.
	Observe func(transport string, msg []byte)
	// Shortcut, if set, may answer a lone HTTP call in place of RPC. It returns
	// false, having done nothing, for a call that it leaves to RPC.
	Shortcut func(ctx context.Context, method string, params []json.RawMessage) (Outcome, bool)

	sockets sync.Map // name -> *Socket
	serial  atomic.Uint64
}

// ReadBody reads a request's body into memory and leaves it readable again.
// It returns false once it has refused the request.
func (l Limits) ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if r.ContentLength == 0 {
		return nil, true
	}
	l.States = l.States && r.URL.Path == "/"
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), 1<<20)) + bytes.MinRead)
	_, err := body.ReadFrom(&sizeGuard{from: r.Body, limits: l, stated: r.ContentLength})
	if _, tooLarge := errors.AsType[tooLargeError](err); tooLarge {
		// Answer first, then drain: many clients read nothing until they have
		// sent everything, and would report a broken pipe and not the limit.
		rc := http.NewResponseController(w)
		drain := errors.Join(rc.EnableFullDuplex(), rc.SetReadDeadline(time.Now().Add(drainTime))) == nil
		w.Header().Set("Connection", "close")
		refuse(w, http.StatusRequestEntityTooLarge, codeInvalidRequest, err.Error())
		if drain && rc.Flush() == nil {
			_, _ = io.Copy(io.Discard, r.Body)
		}
		return nil, false
	} else if err != nil {
		refuse(w, http.StatusBadRequest, codeParse, "cannot read the request: "+err.Error())
		return nil, false
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body.Bytes())), int64(body.Len())
	return body.Bytes(), true
}

// ServePost answers a JSON-RPC request whose body ReadBody has read.
func (f *Front) ServePost(w http.ResponseWriter, r *http.Request, body []byte) {
	if len(bytes.TrimSpace(body)) == 0 {
		refuse(w, http.StatusOK, codeParse, "parse error: the request is empty")
		return
	}
	if refusal := f.Limits.screen(body); refusal != nil {
		reply(w, http.StatusOK, refusal)
		return
	}
	if f.Observe != nil {
		f.Observe("http", body)
	}
	if bytes.TrimSpace(body)[0] == '[' {
		w = batchWriter{w, f.Limits}
	} else if f.takeShortcut(w, r, body) {
		return
	}
	// The Origin rule keeps web pages out, so the content type need not: a
	// plain `curl -d` works.
	r.Header["Content-Type"] = jsonType
	f.RPC.ServeHTTP(w, r)
}

// batchWriter receives a batch's whole reply in one Write.
type batchWriter struct {
	http.ResponseWriter
	limits Limits
}

func (w batchWriter) Write(p []byte) (int, error) {
	w.Header().Del("Transfer-Encoding")
	reply(w.ResponseWriter, http.StatusOK, w.limits.nameReplyLimit(p))
	return len(p), nil
}

var jsonType = []string{"application/json"}

// Socket returns the WebSocket or IPC connection that a call arrived on, or
// nil for HTTP and in-process calls.
func (f *Front) Socket(ctx context.Context) *Socket {
	found, _ := f.sockets.Load(gethrpc.PeerInfoFromContext(ctx).RemoteAddr)
	socket, _ := found.(*Socket)
	return socket
}
