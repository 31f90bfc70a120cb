package transport

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	gethrpc "github.com/ethereum/go-ethereum/rpc"
)

// Outcome is what a method returned. A nil Result is null.
type Outcome struct {
	Result json.RawMessage
	Err    error
}

// takeShortcut reports whether Shortcut answered the request. Anything unusual
// about the request leaves it to go-ethereum's server, whose replies these equal.
func (f *Front) takeShortcut(w http.ResponseWriter, r *http.Request, body []byte) bool {
	var call struct {
		Version string            `json:"jsonrpc"`
		ID      json.RawMessage   `json:"id"`
		Method  string            `json:"method"`
		Params  []json.RawMessage `json:"params"`
	}
	if f.Shortcut == nil || json.Unmarshal(body, &call) != nil ||
		call.Version != "2.0" || len(call.ID) == 0 || call.ID[0] == '{' || call.ID[0] == '[' {
		return false
	}
	outcome, ok := f.Shortcut(r.Context(), call.Method, call.Params)
	if !ok {
		return false
	}
	key, value := `,"result":`, outcome.Result
	if outcome.Err != nil {
		key, value = `,"error":`, errorObject(outcome.Err)
	} else if value == nil {
		value = json.RawMessage("null")
	}
	reply(w, http.StatusOK, slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), call.ID, []byte(key)), value, []byte("}"))
	return true
}

func errorObject(err error) json.RawMessage {
	object := struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Data    any    `json:"data,omitempty"`
	}{Code: -32000, Message: err.Error()}
	if coded, ok := errors.AsType[gethrpc.Error](err); ok {
		object.Code = coded.ErrorCode()
	}
	if detailed, ok := errors.AsType[gethrpc.DataError](err); ok {
		object.Data = detailed.ErrorData()
	}
	encoded, _ := json.Marshal(object) // Data is hex
	return encoded
}
