// Package lsp is a language server for tatami.toml. It reports the file's mistakes as it is typed, offers fixes for
// them, and completes keys, types and names.
package lsp

import (
	"context"
	"errors"
	"io"
	"path"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tliron/glsp"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

const fileName = "tatami.toml"

// server handles one message at a time, in the order in which they come.
type server struct {
	handler   protocol.Handler
	documents map[protocol.DocumentUri]*document
	shutDown  bool
	exited    chan error
}

// Serve talks to one editor, until that says to exit or closes the stream.
func Serve(ctx context.Context, stream io.ReadWriteCloser, version string) error {
	s := &server{documents: map[protocol.DocumentUri]*document{}, exited: make(chan error, 1)}
	s.handler = protocol.Handler{
		Initialize: func(*glsp.Context, *protocol.InitializeParams) (any, error) {
			return protocol.InitializeResult{
				ServerInfo: &protocol.InitializeResultServerInfo{Name: "tatami", Version: &version},
				Capabilities: protocol.ServerCapabilities{
					TextDocumentSync:   protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull), Save: true},
					CompletionProvider: &protocol.CompletionOptions{TriggerCharacters: []string{`"`, "[", "@", "."}},
					CodeActionProvider: true,
				},
			}, nil
		},
		Shutdown: func(*glsp.Context) error {
			s.shutDown = true
			return nil
		},
		TextDocumentDidOpen: s.didOpen, TextDocumentDidChange: s.didChange, TextDocumentDidSave: s.didSave, TextDocumentDidClose: s.didClose,
		TextDocumentCompletion: s.complete, TextDocumentCodeAction: s.codeActions,
	}
	handler := jsonrpc2.HandlerWithError(s.handle)
	conn := jsonrpc2.NewConn(ctx, jsonrpc2.NewBufferedStream(stream, jsonrpc2.VSCodeObjectCodec{}), handler)
	defer conn.Close()
	select {
	case err := <-s.exited:
		return err
	case <-conn.DisconnectNotify():
	case <-ctx.Done():
	}
	return nil
}

// handle joins the transport to the protocol. The library's own server would link a logger that probes the terminal
// as every command starts.
func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	if request.Method == protocol.MethodExit {
		var err error
		if !s.shutDown {
			err = errors.New("the editor said to exit, and not first to shut down")
		}
		select {
		case s.exited <- err:
		default:
		}
		return nil, nil
	}
	message := &glsp.Context{Method: request.Method, Notify: func(method string, params any) {
		_ = conn.Notify(ctx, method, params) // a broken stream ends Serve
	}}
	if request.Params != nil {
		message.Params = *request.Params
	}
	switch result, knownMethod, validParams, err := s.handler.Handle(message); {
	case !knownMethod && request.Notif:
		return nil, nil
	case !knownMethod:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "tatami does not answer " + request.Method}
	case !validParams:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: "the parameters do not fit " + request.Method}
	case err != nil:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: err.Error()}
	default:
		return result, nil
	}
}

func (s *server) didOpen(c *glsp.Context, params *protocol.DidOpenTextDocumentParams) error {
	if opened := params.TextDocument; path.Base(opened.URI) == fileName {
		s.update(c, opened.URI, opened.Version, opened.Text)
	}
	return nil
}

func (s *server) didChange(c *glsp.Context, params *protocol.DidChangeTextDocumentParams) error {
	for _, change := range params.ContentChanges {
		if whole, ok := change.(protocol.TextDocumentContentChangeEventWhole); ok && s.documents[params.TextDocument.URI] != nil {
			s.update(c, params.TextDocument.URI, params.TextDocument.Version, whole.Text)
		}
	}
	return nil
}

// didSave looks again, since a missing source may have been created.
func (s *server) didSave(c *glsp.Context, params *protocol.DidSaveTextDocumentParams) error {
	if d := s.documents[params.TextDocument.URI]; d != nil {
		s.update(c, d.uri, d.version, d.text)
	}
	return nil
}

func (s *server) didClose(c *glsp.Context, params *protocol.DidCloseTextDocumentParams) error {
	if uri := params.TextDocument.URI; s.documents[uri] != nil {
		delete(s.documents, uri)
		c.Notify(protocol.ServerTextDocumentPublishDiagnostics, protocol.PublishDiagnosticsParams{URI: uri, Diagnostics: []protocol.Diagnostic{}})
	}
	return nil
}

func (s *server) update(c *glsp.Context, uri protocol.DocumentUri, version protocol.Integer, text string) {
	d := newDocument(uri, version, text)
	s.documents[uri] = d
	diagnostics := []protocol.Diagnostic{}
	for _, fault := range d.faults {
		diagnostics = append(diagnostics, fault.Diagnostic)
	}
	c.Notify(protocol.ServerTextDocumentPublishDiagnostics,
		protocol.PublishDiagnosticsParams{URI: uri, Version: new(protocol.UInteger(version)), Diagnostics: diagnostics})
}

func (s *server) complete(_ *glsp.Context, params *protocol.CompletionParams) (any, error) {
	if d := s.documents[params.TextDocument.URI]; d != nil {
		return d.complete(params.Position), nil
	}
	return nil, nil
}

func (s *server) codeActions(_ *glsp.Context, params *protocol.CodeActionParams) (any, error) {
	if d := s.documents[params.TextDocument.URI]; d != nil {
		return d.mends(params.Range), nil
	}
	return nil, nil
}
