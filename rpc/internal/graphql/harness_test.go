package graphql_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/gorilla/websocket"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indextest"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

var ctx = context.Background()

// must is for a step that the test is not about.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func model(name, keys, fields string) schema.Model {
	members := func(declarations string, named map[string]abitype.Type) (list []abitype.Member) {
		for declaration := range strings.SplitSeq(declarations, ",") {
			list = append(list, must(abitype.ParseMember(declaration, named)))
		}
		return list
	}
	named := map[string]abitype.Type{
		"Mood": {Kind: abitype.Enum, Name: "Mood", Variants: []string{"Sad", "Glad", "null"}},
		"Vec":  {Kind: abitype.Struct, Name: "Vec", Members: members("uint32 x, int8 y", nil)},
		"Bag":  {Kind: abitype.Struct, Name: "Vec", Members: members("uint8[] items", nil)},
	}
	return schema.Model{Name: name, Keys: members(keys, named), Fields: members(fields, named)}
}

var score = model("Score", "uint32 id", "uint32 points")

type devnet struct {
	*tatami.Devnet
	t      testing.TB
	url    string
	server *rpc.Server
}

func start(t testing.TB, config tatami.Config, models ...schema.Model) devnet {
	config.Index.Index.SQLTime = cmp.Or(config.Index.Index.SQLTime, time.Minute) // the machine may be loaded
	if indextest.Postgres {
		config.Chain.MaxLogs = 0 // only the node's own index can read past that limit
	}
	d := tatami.ForTest(t, config)
	check(d.World().Install(ctx, models, nil))
	if !indextest.Postgres || config.NoIndex {
		return devnet{d, t, must(d.Listen("127.0.0.1:0")), d.Server()}
	}
	// The node's own index is always on SQLite, so this one is served beside it, as tatami index does.
	database := indextest.Config(t)
	database.Source = index.Remote(d.Client().Client(), common.Address{}, 10*time.Millisecond)
	server := serve(t, database, config)
	return devnet{d, t, "http://" + must(server.Listen("127.0.0.1:0")).String(), server}
}

func serve(t testing.TB, database index.Config, config tatami.Config) *rpc.Server {
	server := must(rpc.New(nil, config.RPC))
	t.Cleanup(func() { check(server.Close()) })
	must(server.ServeIndex(database, config.Index))
	return server
}

func (d devnet) Close() error { return errors.Join(d.server.Close(), d.Devnet.Close()) }

// Query asks the index that the test is about.
func (d devnet) Query(ctx context.Context, query string, variables map[string]any, result any) error {
	return d.server.Query(ctx, "", query, variables, result)
}

// set takes one key, then the fields.
func (d devnet) set(m schema.Model, values ...any) {
	must(d.World().SetEntity(ctx, m, values[:1], values[1:]))
}

func (d devnet) send(method, path, body string, headers ...string) (status int, answer string) {
	request := must(http.NewRequest(method, d.url+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	return response.StatusCode, strings.TrimSpace(string(must(io.ReadAll(response.Body))))
}

// post takes a query, and perhaps its variables as JSON.
func (d devnet) post(query string, variables ...string) string {
	request := map[string]any{"query": query}
	for _, v := range variables {
		request["variables"] = json.RawMessage(v)
	}
	_, answer := d.send(http.MethodPost, "/graphql", string(must(json.Marshal(request))))
	return answer
}

func (d devnet) expect(want, query string, variables ...string) {
	d.t.Helper()
	if got, want := d.post(query, variables...), `{"data":`+want+`}`; got != want {
		d.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func (d devnet) refused(why, query string, variables ...string) {
	d.t.Helper()
	if got := d.post(query, variables...); !strings.Contains(got, `"errors"`) || !strings.Contains(got, why) {
		d.t.Errorf("%.200s\n got %.500s\nwant an error with %q", query, got, why)
	}
}

// nodes is the answer of a list that has the alias a, and selects edges { node }.
func nodes(list ...string) string {
	for i := range list {
		list[i] = `{"node":` + list[i] + `}`
	}
	return `{"a":{"edges":[` + strings.Join(list, ",") + `]}}`
}

type socket struct {
	*websocket.Conn
	t testing.TB
}

func (d devnet) dial(path string) socket {
	dialer := websocket.Dialer{Subprotocols: []string{"graphql-transport-ws"}}
	conn, _, err := dialer.Dial("ws"+strings.TrimPrefix(d.url, "http")+path, nil) //nolint:bodyclose // the socket owns it
	check(err)
	d.t.Cleanup(func() { _ = conn.Close() })
	return socket{conn, d.t}
}

func (d devnet) greeted(path string) socket {
	s := d.dial(path)
	s.say(`{"type":"connection_init"}`)
	s.hear(`{"type":"connection_ack"}`)
	return s
}

func (s socket) say(message string) { check(s.WriteMessage(websocket.TextMessage, []byte(message))) }

func (s socket) ask(id, query string) {
	check(s.WriteJSON(map[string]any{"id": id, "type": "subscribe", "payload": map[string]string{"query": query}}))
}

// quiet shows that all that was said is in force, and that nothing has been sent meanwhile.
func (s socket) quiet() {
	s.t.Helper()
	s.say(`{"type":"ping"}`)
	s.hear(`{"type":"pong"}`)
}

// hear reads a message, or the reason for closing, which must contain want.
func (s socket) hear(want string) {
	s.t.Helper()
	check(s.SetReadDeadline(time.Now().Add(time.Minute)))
	_, got, err := s.ReadMessage()
	if err != nil {
		got = []byte(err.Error())
	}
	if !strings.Contains(string(got), want) {
		s.t.Fatalf("heard %s\n want %s", got, want)
	}
}

func (d devnet) subscribe(query string) socket {
	d.t.Helper()
	s := d.greeted("/graphql")
	s.ask("1", query)
	s.quiet()
	return s
}

// next hears the answer of a field that has the alias a.
func (s socket) next(want string) {
	s.t.Helper()
	s.hear(`"type":"next","payload":{"data":{"a":` + want + `}}}`)
}
