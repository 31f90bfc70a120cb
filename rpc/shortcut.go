package rpc

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/tatami/tatami/rpc/internal/transport"
)

// overHTTP marks the context of a call that took the shortcut.
type overHTTP struct{}

// shortcut calls a handler directly, if the method exists and its arguments decode. Any other
// call is left to go-ethereum's server, so that the error message is that server's.
//
// That server starts a goroutine for each call, which costs a thread's wake-up
// and a stack that must grow again to hold the EVM. The connection's own
// goroutine has paid for both already.
func (s *Server) shortcut(ctx context.Context, method string, params []json.RawMessage) (out transport.Outcome, ok bool) {
	handler, ok := s.handlers()[method]
	if !ok {
		return out, false
	}
	args, ok := arguments(context.WithValue(ctx, overHTTP{}, true), handler.Type(), params)
	if !ok {
		return out, false
	}
	defer func() {
		if cause := recover(); cause != nil {
			out, ok = transport.Outcome{Err: &codedError{code: codeCrashed, message: fmt.Sprintf("%s crashed: %v", method, cause)}}, true
		}
	}()
	for _, result := range handler.Call(args) {
		switch value := result.Interface().(type) {
		case nil:
		case error:
			out.Err = value
		case json.RawMessage:
			out.Result = value
		default:
			out.Result, out.Err = json.Marshal(value)
		}
	}
	return out, true
}

// arguments decodes params for a handler. Only a pointer may be null or left out.
func arguments(ctx context.Context, handler reflect.Type, params []json.RawMessage) (args []reflect.Value, ok bool) {
	for t := range handler.Ins() {
		if t == reflect.TypeFor[context.Context]() {
			args = append(args, reflect.ValueOf(ctx))
			continue
		}
		arg, given := reflect.New(t), len(params) > 0 && string(params[0]) != "null"
		if given && json.Unmarshal(params[0], arg.Interface()) != nil || !given && t.Kind() != reflect.Pointer {
			return nil, false
		}
		args, params = append(args, arg.Elem()), params[min(1, len(params)):]
	}
	return args, len(params) == 0
}
