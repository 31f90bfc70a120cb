package graphql

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/gorilla/websocket"
)

// Mux is where routes are mounted. It must bound the size of a request.
type Mux interface {
	Handle(pattern string, h http.Handler)
}

// Mount serves /graphql, /graphql/ui and /sql.
func (s *Service) Mount(mux Mux) {
	mux.Handle("/graphql", http.HandlerFunc(s.serveGraphQL))
	mux.Handle("/graphql/{$}", http.HandlerFunc(s.serveGraphQL))
	mux.Handle("/sql", http.HandlerFunc(s.serveSQL))
	mux.Handle("GET /graphql/ui", http.HandlerFunc(serveConsole))
	mux.Handle("GET /graphql/ui/{$}", http.HandlerFunc(serveConsole))
	mux.Handle("GET /graphql/ui/{file}", http.HandlerFunc(serveConsole))
}

// MountRefusal answers on the same routes that there is no index, and why.
func MountRefusal(mux Mux, why error) {
	for _, pattern := range []string{"/graphql", "/graphql/", "/sql"} {
		mux.Handle(pattern, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, why) }))
	}
}

func worldOf(r *http.Request) string { return r.URL.Query().Get("world") }

func (s *Service) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	if websocket.IsWebSocketUpgrade(r) {
		s.serveSocket(w, r)
		return
	}
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	given := r.URL.Query()
	request := Request{Query: given.Get("query"), OperationName: given.Get("operationName"), Variables: []byte(given.Get("variables")), World: worldOf(r)}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/graphql" {
		request.Query = string(body)
	} else if err := json.Unmarshal(body, &request); len(body) > 0 && err != nil {
		refuse(w, http.StatusBadRequest, fmt.Errorf(`the body must be JSON such as {"query": "{ world { name } }"}: %w`, err))
		return
	}
	if request.Query == "" {
		refuse(w, http.StatusBadRequest, errors.New("the request has no query; there is a console at /graphql/ui"))
		return
	}
	reply(w, http.StatusOK, s.Query(r.Context(), request))
}

func (s *Service) serveSQL(w http.ResponseWriter, r *http.Request) {
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	rows, err := s.index.SQL(r.Context(), worldOf(r), cmp.Or(string(body), r.URL.Query().Get("query")))
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	reply(w, http.StatusOK, rows)
}

// readBody returns false once it has refused the request.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, POST")
		refuse(w, http.StatusMethodNotAllowed, errors.New("use GET or POST"))
		return nil, false
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), err == nil
}

func refuse(w http.ResponseWriter, status int, err error) {
	reply(w, status, Response{Errors: describe(err)})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has left needs no answer
}
