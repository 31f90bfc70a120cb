package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

// Access has judged the origin before a request gets here.
var upgrader = websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}

// IsWebSocket reports whether a request asks to become a WebSocket.
func IsWebSocket(r *http.Request) bool { return websocket.IsWebSocketUpgrade(r) }

// ServeWebSocket upgrades a request and answers JSON-RPC on it until the client
// leaves or the request's context ends.
func (f *Front) ServeWebSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	f.serve(r.Context(), "ws", wsFramer{conn, f.Limits})
}

type wsFramer struct {
	conn   *websocket.Conn
	limits Limits
}

func (f wsFramer) read() ([]byte, error) {
	_, r, err := f.conn.NextReader()
	if err != nil {
		return nil, err
	}
	msg, err := io.ReadAll(&sizeGuard{from: r, limits: f.limits})
	switch {
	case errors.As(err, new(tooLargeError)):
		// Closing on unread input would reset the connection and lose the refusal.
		if f.conn.SetReadDeadline(time.Now().Add(drainTime)) == nil {
			_, _ = io.Copy(io.Discard, r)
		}
		return nil, err
	case err != nil:
		return nil, err
	case !json.Valid(msg):
		return msg, errSyntax
	}
	return msg, nil
}

func (f wsFramer) write(msg []byte, deadline time.Time) error {
	if err := f.conn.SetWriteDeadline(deadline); err != nil {
		return err
	}
	return f.conn.WriteMessage(websocket.TextMessage, bytes.TrimSuffix(msg, []byte("\n")))
}

func (f wsFramer) close(reason string) {
	code := websocket.CloseGoingAway
	if reason != "" {
		code = websocket.ClosePolicyViolation
	}
	// The close frame is best effort: writing it fails on a full or broken connection.
	_ = f.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(100*time.Millisecond))
	_ = f.conn.Close()
}
