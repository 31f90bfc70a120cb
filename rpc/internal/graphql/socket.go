package graphql

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/tatami/tatami/internal/limit"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
)

const (
	protocol = "graphql-transport-ws"
	// clientTimeout is how long a client may take to send connection_init, and to read each message.
	clientTimeout = 30 * time.Second
)

// The protocol's reasons for closing.
const (
	closeBadMessage   = 4400
	closeUnauthorized = 4401
	closeBadProtocol  = 4406
	closeRepeatedID   = 4409
	closeRepeatedInit = 4429
)

// The server has judged the origin before a request gets here.
var upgrader = websocket.Upgrader{Subprotocols: []string{protocol}, CheckOrigin: func(*http.Request) bool { return true }}

type message[T any] struct {
	ID      string `json:"id,omitempty"`
	Type    string `json:"type"`
	Payload T      `json:"payload,omitempty"`
}

// socket takes a client's messages in order, so the answer to one shows that all before it are in force.
type socket struct {
	service *Service
	world   string
	conn    *websocket.Conn
	greeted bool
	running sync.WaitGroup

	writing sync.Mutex
	streams sync.Map // id -> *func() that ends it
}

func (s *Service) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	k := &socket{service: s, world: worldOf(r), conn: conn}
	defer k.running.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	k.running.Go(func() {
		<-ctx.Done()
		k.close(websocket.CloseGoingAway, "")
	})
	if conn.Subprotocol() != protocol {
		k.close(closeBadProtocol, "the subprotocol must be "+protocol)
		return
	}
	for err = conn.SetReadDeadline(time.Now().Add(clientTimeout)); err == nil; {
		var m message[json.RawMessage]
		if m, err = k.read(); err == nil {
			err = k.handle(ctx, m)
		}
	}
}

func (k *socket) read() (m message[json.RawMessage], err error) {
	_, r, err := k.conn.NextReader()
	if err != nil {
		return m, err
	}
	most := k.service.limits.RequestBytes
	data, err := io.ReadAll(io.LimitReader(r, int64(most)+1))
	switch {
	case err != nil:
		return m, err
	case len(data) > most:
		return m, k.refuse(websocket.CloseMessageTooBig, limit.RequestBytes.Errorf("the message is longer than %d bytes", most).Error())
	case json.Unmarshal(data, &m) != nil:
		return m, k.refuse(closeBadMessage, "the message is not a JSON object of "+protocol)
	}
	return m, nil
}

func (k *socket) handle(ctx context.Context, m message[json.RawMessage]) error {
	switch m.Type {
	case "connection_init":
		if k.greeted {
			return k.refuse(closeRepeatedInit, "connection_init came twice")
		}
		k.greeted = true
		// Catching up now keeps the past out of this socket's subscriptions. If it fails, each of them says why.
		_ = k.service.index.Sync(ctx)
		return errors.Join(k.conn.SetReadDeadline(time.Time{}), k.send("", "connection_ack", nil))
	case "ping":
		return k.send("", "pong", nil)
	case "pong":
		return nil
	case "subscribe":
		return k.subscribe(ctx, m)
	case "complete":
		if end, ok := k.streams.LoadAndDelete(m.ID); ok {
			(*end.(*func()))()
		}
		return nil
	}
	return k.refuse(closeBadMessage, "the message's type is not one of "+protocol)
}

func (k *socket) subscribe(ctx context.Context, m message[json.RawMessage]) error {
	request := Request{World: k.world}
	switch _, taken := k.streams.Load(m.ID); {
	case !k.greeted:
		return k.refuse(closeUnauthorized, "send connection_init first")
	case m.ID == "" || json.Unmarshal(m.Payload, &request) != nil:
		return k.refuse(closeBadMessage, "subscribe needs an id, and a request as its payload")
	case taken:
		return k.refuse(closeRepeatedID, "the id is in use")
	}
	st, err := k.service.open(ctx, request)
	if err != nil {
		return k.send(m.ID, "error", gql.Describe(err))
	}
	ctx, stop := context.WithCancel(ctx)
	end := func() {
		stop()
		st.close() // at once, so that the next subscription can have its place
	}
	k.streams.Store(m.ID, &end)
	serve := func() {
		defer end()
		err := st.serve(ctx, func(r Response) error { return k.send(m.ID, "next", r) })
		// If one of these fails the socket is closed, and its reader finds that out.
		if open := k.streams.CompareAndDelete(m.ID, &end) && ctx.Err() == nil; open && err != nil {
			_ = k.send(m.ID, "error", gql.Describe(err))
		} else if open {
			_ = k.send(m.ID, "complete", nil)
		}
	}
	if st.updates == nil {
		serve() // in this goroutine, so that a client which stops reading cannot queue more work
	} else {
		k.running.Go(serve)
	}
	return nil
}

func (k *socket) send(id, kind string, payload any) error {
	k.writing.Lock()
	defer k.writing.Unlock()
	err := errors.Join(k.conn.SetWriteDeadline(time.Now().Add(clientTimeout)), k.conn.WriteJSON(message[any]{id, kind, payload}))
	if err != nil {
		k.close(websocket.ClosePolicyViolation, "the client is not reading")
	}
	return err
}

// refuse says why the socket ends, and gives the client a moment to hear it: closing on unread input would
// reset the connection.
func (k *socket) refuse(code int, reason string) error {
	deadline := time.Now().Add(time.Second)
	err := errors.Join(k.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), deadline), k.conn.SetReadDeadline(deadline))
	for err == nil {
		_, _, err = k.conn.NextReader()
	}
	return err
}

func (k *socket) close(code int, reason string) {
	// The close frame is best effort: writing it fails on a full or broken connection.
	_ = k.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(100*time.Millisecond))
	_ = k.conn.Close()
}
