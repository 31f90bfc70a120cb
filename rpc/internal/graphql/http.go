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
	"strconv"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/limit"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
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
	if prefersGraphQLJSON(strings.Join(r.Header.Values("Accept"), ",")) {
		w.Header().Set("Content-Type", graphqlJSON)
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
	response, err := s.query(r.Context(), request)
	status := http.StatusOK
	if w.Header().Get("Content-Type") == graphqlJSON {
		status = statusOf(err)
	}
	reply(w, status, respond(response, err))
}

// graphqlJSON is the media type of the GraphQL over HTTP specification. With it, an answer without data has an
// error status.
const graphqlJSON = "application/graphql-response+json"

// prefersGraphQLJSON reports whether an Accept header names that type, and ranks plain JSON no higher.
func prefersGraphQLJSON(accept string) bool {
	quality := map[string]float64{}
	for entry := range strings.SplitSeq(accept, ",") {
		kind, params, _ := mime.ParseMediaType(entry) // one that is malformed names no type
		quality[kind], _ = strconv.ParseFloat(cmp.Or(params["q"], "1"), 64)
	}
	return quality[graphqlJSON] > 0 && quality[graphqlJSON] >= quality["application/json"]
}

func statusOf(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.As(err, new(refusal)), errors.As(err, new(*limit.Error)), errors.Is(err, indexdb.ErrNoWorld):
		return http.StatusBadRequest
	case errors.Is(err, indexdb.ErrUnreachable):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func (s *Service) serveSQL(w http.ResponseWriter, r *http.Request) {
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	rows, err := s.index.SQL(r.Context(), worldOf(r), cmp.Or(string(body), r.URL.Query().Get("query")))
	switch {
	case err == nil:
		reply(w, http.StatusOK, rows)
	case errors.Is(err, indexdb.ErrUnreachable):
		refuse(w, http.StatusServiceUnavailable, err)
	default:
		refuse(w, http.StatusBadRequest, err)
	}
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
	reply(w, status, Response{Errors: gql.Describe(err)})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", cmp.Or(w.Header().Get("Content-Type"), "application/json"))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has left needs no answer
}
