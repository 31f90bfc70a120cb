package rpc

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/tatami/tatami/rpc/internal/transport"
)

// Handle mounts a route, by a pattern of http.ServeMux, behind the Host, Origin
// and size checks. Whatever is mounted, a POST or a WebSocket upgrade on / stays
// JSON-RPC. A request's context ends with Close, which waits for h to return.
func (s *Server) Handle(pattern string, h http.Handler) { s.mux.Handle(pattern, h) }

// ServeHTTP serves what Listen does, for a caller that has its own http.Server.
// The Host rule applies as it does on loopback.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	s.serve(w, r.WithContext(ctx), false)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, public bool) {
	if !s.enter(nil) {
		http.Error(w, errClosed.Error(), http.StatusServiceUnavailable)
		return
	}
	defer s.running.Done()
	if !s.access.Admit(w, r, public) {
		return
	}
	body, ok := s.front.Limits.ReadBody(w, r)
	if !ok {
		return
	}
	post := r.Method == http.MethodPost
	if s.node == nil || r.URL.Path != "/" || !post && !transport.IsWebSocket(r) {
		s.mux.ServeHTTP(w, r)
		return
	}
	server, err := s.forClient(r.UserAgent())
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case post:
		if s.metrics != nil {
			defer s.metrics.observeSince(time.Now())
		}
		server.front.ServePost(w, r, body)
	default:
		server.front.ServeWebSocket(w, r)
	}
}

func (s *Server) serveHealth(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	health := struct {
		Status      string  `json:"status"`
		ChainID     uint64  `json:"chainId,omitempty"`
		BlockNumber *uint64 `json:"blockNumber,omitempty"`
		Error       string  `json:"error,omitempty"`
	}{Status: "ok"}
	if s.node != nil {
		health.ChainID, health.BlockNumber = s.node.ChainID(), new(s.node.Head().Number())
		if err := s.node.Health(); err != nil {
			health.Status, health.Error = "failed", err.Error()
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
	_ = json.NewEncoder(w).Encode(health) // a client that has left needs no answer
}
