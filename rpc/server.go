// Package rpc is the part of Tatami that listens: JSON-RPC over HTTP and
// WebSocket on one port, over IPC, and in process. The same port serves the
// explorer and the index.
//
// A handler decodes its arguments, calls the node and encodes the answer; the
// chain's rules are all the node's. Every HTTP route, mounted ones included,
// stands behind the same Host, Origin and size checks. Work done for a client
// stops when the client leaves, and no client can hold up the node's writer.
//
// A Server's methods are safe for concurrent use. It borrows its node: close
// the Server first, and then the node.
package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/explorer"
	"github.com/tatami/tatami/rpc/internal/transport"
)

var errClosed = errors.New("the server is closed")

// A Server answers JSON-RPC for one node, and serves any routes mounted beside it.
type Server struct {
	*shared
	// The rest differs between dialects: see dialect.go.
	node     *node.Node
	front    *transport.Front
	handlers func() map[string]reflect.Value
}

// shared is the part of a Server that all its dialects have in common.
type shared struct {
	config  Config
	access  *transport.Access
	mux     *http.ServeMux
	metrics *metrics // nil unless asked for
	filters *filterTable
	budget  *budget.Budget
	index   mountedIndex

	// hardhat returns the Server for Hardhat's clients, which is built when the first one comes.
	hardhat func() (*Server, error)

	ctx    context.Context // ends with Close
	cancel context.CancelFunc

	mu      sync.Mutex
	closers []func() error
	running sync.WaitGroup // listeners, requests, connections and subscriptions
}

// New returns a Server that listens nowhere yet. With a nil node it has no
// JSON-RPC and no explorer, and serves only /health, /metrics and what is mounted.
func New(n *node.Node, config Config) (*Server, error) {
	limits, err := config.Limits.withDefaults()
	if err != nil {
		return nil, err
	}
	if config.Dialect, err = ParseDialect(string(cmp.Or(config.Dialect, DialectAuto))); err != nil {
		return nil, err
	}
	access, err := transport.NewAccess(config.AllowOrigins, config.AllowHosts)
	if err != nil {
		return nil, err
	}
	access.NoCORS = config.NoCORS
	config.Limits, config.Version = limits, cmp.Or(config.Version, "dev")
	config.Artifacts = cmp.Or(config.Artifacts, NewArtifacts("", nil))
	sh := &shared{config: config, access: access, mux: http.NewServeMux(), filters: newFilterTable(limits.Filters)}
	sh.budget = budget.New(limits.WorkBytes, limits.ReplyBytes)
	sh.ctx, sh.cancel = context.WithCancel(context.Background())
	s, err := sh.inDialect(n, config.Dialect)
	if err != nil {
		return nil, err
	}
	sh.hardhat = sync.OnceValues(func() (*Server, error) { return sh.inDialect(n, DialectHardhat) })
	if n != nil {
		s.mux.Handle("/", explorer.Handler())
	}
	s.mux.HandleFunc("GET /health", s.serveHealth)
	if config.Metrics {
		s.metrics = newMetrics(s)
		s.mux.Handle("GET /metrics", s.metrics.handler)
	} else {
		s.mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "metrics are turned off (--metrics)", http.StatusNotFound)
		})
	}
	return s, nil
}

// serveMethods gives s its JSON-RPC server. Where an override has a method of
// the same name as one of s.services, it takes that method's place.
func (s *Server) serveMethods(overrides []gethrpc.API) error {
	limits := s.config.Limits
	s.front = &transport.Front{
		RPC:    gethrpc.NewServer(),
		Limits: transport.Limits{Bytes: limits.RequestBytes, Batch: limits.Batch, Depth: limits.JSONDepth, ReplyBytes: limits.ReplyBytes, States: s.node != nil},
	}
	s.front.RPC.SetHTTPBodyLimit(math.MaxInt) // ReadBody has bounded the body already
	s.front.RPC.SetBatchLimits(limits.Batch, limits.ReplyBytes)
	if s.config.Metrics {
		s.front.Observe = func(transport string, msg []byte) { s.metrics.observeCalls(transport, msg) }
	}
	if !s.enter(func() error { s.front.RPC.Stop(); return nil }) {
		return errClosed
	}
	defer s.running.Done()
	services := append(s.services(), overrides...)
	s.handlers = sync.OnceValue(func() map[string]reflect.Value { return findHandlers(services) })
	if s.node == nil {
		return nil
	}
	s.front.Shortcut = s.shortcut
	for _, api := range services {
		if err := s.front.RPC.RegisterName(api.Namespace, api.Service); err != nil {
			return err
		}
	}
	return nil
}

// Listen serves HTTP and WebSocket on host:port in the background, and returns
// the address that it bound. Port 0 picks a free one.
func (s *Server) Listen(hostport string) (net.Addr, error) {
	// Go would bind 0.0.0.0 on IPv6 too, and report it as [::].
	network := "tcp"
	if host, _, err := net.SplitHostPort(hostport); err == nil && net.ParseIP(host).To4() != nil {
		network = "tcp4"
	}
	l, err := net.Listen(network, hostport)
	if err != nil {
		return nil, err
	}
	addr, _ := l.Addr().(*net.TCPAddr)
	public := !addr.IP.IsLoopback()
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, public) }),
		BaseContext:       func(net.Listener) context.Context { return s.ctx },
		ReadHeaderTimeout: time.Minute,
	}
	if !s.enter(server.Close) {
		return nil, errors.Join(errClosed, l.Close())
	}
	go func() {
		defer s.running.Done()
		_ = server.Serve(l) // Serve retries temporary errors itself, and returns at Close
	}()
	return addr, nil
}

// ListenIPC serves JSON-RPC in the background on a Unix socket, or on Windows a
// named pipe.
func (s *Server) ListenIPC(path string) error {
	if s.node == nil {
		return errors.New("IPC needs a node")
	}
	l, err := transport.ListenIPC(path)
	if err != nil {
		return fmt.Errorf("IPC: %w", err)
	}
	if !s.enter(l.Close) {
		return errors.Join(errClosed, l.Close())
	}
	go func() {
		defer s.running.Done()
		for s.ctx.Err() == nil {
			if conn, err := l.Accept(); err == nil {
				s.running.Go(func() { s.front.ServeIPC(s.ctx, conn) })
			} else if s.ctx.Err() == nil {
				time.Sleep(50 * time.Millisecond) // out of file descriptors, for now
			}
		}
	}()
	return nil
}

// Client returns a new in-process client, which Close closes too. It is nil
// for a Server without a node.
func (s *Server) Client() *gethrpc.Client {
	if s.node == nil {
		return nil
	}
	client := gethrpc.DialInProc(s.front.RPC)
	if s.enter(func() error { client.Close(); return nil }) {
		s.running.Done()
	} else {
		client.Close()
	}
	return client
}

// enter counts one more piece of work for Close to wait for, and notes how to
// stop it if the context is not enough. It is false once Close has begun.
func (s *Server) enter(closer func() error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	if closer != nil {
		s.closers = append(s.closers, closer)
	}
	s.running.Add(1)
	return true
}

// Close stops listening, ends all calls, connections and filters, and waits for
// them. It leaves the node open. Closing twice is harmless.
func (s *Server) Close() error {
	s.mu.Lock()
	s.cancel()
	closers := s.closers
	s.closers = nil
	s.mu.Unlock()

	var err error
	for _, closer := range slices.Backward(closers) { // listeners and clients before the servers behind them
		err = errors.Join(err, closer())
	}
	s.running.Wait()
	s.filters.clear()
	return errors.Join(err, s.index.close())
}

// caller returns a context that ends when a call's client leaves or the server closes.
func (s *Server) caller(ctx context.Context) context.Context {
	if budget.MeterOf(ctx) != nil { // it came from here already, and a nested request must keep its turn
		return ctx
	}
	if ctx.Value(overHTTP{}) != nil || gethrpc.PeerInfoFromContext(ctx).Transport == "http" {
		return ctx
	}
	if socket := s.front.Socket(ctx); socket != nil {
		return socket.Context()
	}
	return s.ctx
}
