package transport

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tatami/tatami/internal/limit"
)

const (
	codeParse          = -32700
	codeInvalidRequest = -32600
)

// Limits bounds one request, and the replies to a batch.
type Limits struct {
	Bytes, Batch, Depth, ReplyBytes int
	States                          bool // a request that loads a state may be larger than Bytes
}

// nameReplyLimit adds the limit and its flag to the errors with which
// go-ethereum ends a batch whose replies have grown too large.
func (l Limits) nameReplyLimit(reply []byte) []byte {
	const plain = `"message":"response too large"}}`
	if !bytes.HasSuffix(bytes.TrimSpace(reply), []byte(plain+"]")) {
		return reply
	}
	named := fmt.Appendf(nil, `"message":%q}}`, limit.ReplyBytes.Errorf("not run: the batch's replies are past %d bytes", l.ReplyBytes))
	return bytes.ReplaceAll(reply, []byte(plain), named)
}

// screen returns the reply to a message that nests too deeply or holds too many
// calls, and nil for any other. It runs before any parser does.
func (l Limits) screen(msg []byte) []byte {
	depth, calls, batch := 0, 1, false
	for i := 0; i < len(msg); i++ {
		switch msg[i] {
		case '"':
			for i++; i < len(msg) && msg[i] != '"'; i++ {
				if msg[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			if depth == 0 {
				batch = msg[i] == '['
			}
			if depth++; depth > l.Depth {
				return refuseAll(msg, limit.JSONDepth.Errorf("JSON nests more than %d deep", l.Depth).Error())
			}
		case ']', '}':
			depth--
		case ',':
			if !batch || depth != 1 {
				continue
			}
			if calls++; calls > l.Batch {
				return errorReply(nil, codeInvalidRequest, limit.Batch.Errorf("batch holds more than %d calls", l.Batch).Error())
			}
		}
	}
	return nil
}

// refuseAll answers a whole message with one error. A single call keeps its id,
// without which a socket's client would wait for ever.
func refuseAll(msg []byte, reason string) []byte {
	var call struct{ ID json.RawMessage }
	if json.Unmarshal(msg, &call) != nil {
		return errorReply(nil, codeInvalidRequest, reason)
	}
	return errorReply(call.ID, codeInvalidRequest, reason)
}

func errorReply(id json.RawMessage, code int, message string) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	text, _ := json.Marshal(message) // a string always encodes
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`+"\n", id, code, text)
}

func refuse(w http.ResponseWriter, status, code int, message string) {
	reply(w, status, errorReply(nil, code, message))
}

// reply writes a body that is in parts. Joining them would copy a large result.
func reply(w http.ResponseWriter, status int, body ...[]byte) {
	size := 0
	for _, part := range body {
		size += len(part)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(size))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	for _, part := range body {
		_, _ = w.Write(part) // a client that has left needs no answer
	}
}
