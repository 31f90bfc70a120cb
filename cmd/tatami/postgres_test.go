//go:build postgres

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index/indextest"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

var writerKills = flag.Int("writer-kills", 3, "how often the index's writer is killed")

// Three processes follow a chain that counts. Each time the writer is killed another is started, with a subscriber of its
// own, and in the middle the database crashes. Every subscriber must hear each number once, in order, for as long as its
// process lives.
func TestTakingOverOnPostgres(t *testing.T) {
	d := tatami.ForTest(t, tatami.Config{})
	number := abitype.Type{Kind: abitype.Uint, Size: 4}
	counter := schema.Model{Name: "Counter", Keys: []abitype.Member{{Name: "id", Type: number}}, Fields: []abitype.Member{{Name: "n", Type: number}}}
	must(t, d.World().Install(t.Context(), []schema.Model{counter}, nil))
	chain, err := d.Listen("127.0.0.1:0")
	must(t, err)
	var count atomic.Int64
	stop, stopped := make(chan struct{}), make(chan error, 1)
	go func() {
		for {
			select {
			case <-stop:
				close(stopped)
				return
			case <-time.After(20 * time.Millisecond):
			}
			n := count.Load() + 1
			if _, err := d.World().SetEntity(t.Context(), counter, []any{n % 7}, []any{n}); err != nil {
				stopped <- err
				return
			}
			count.Store(n)
		}
	}()

	database := indextest.Config(t)
	start := func() *indexProcess {
		cmd := exec.Command("tatami", "index", "--rpc-url", chain, "--port", "0", "--poll", "10ms", "--metrics", "--database", database.Database)
		cmd.Env = append(os.Environ(), "TATAMI_SQL_DATABASE="+database.SQLDatabase)
		p := &indexProcess{process: startServer(t, cmd)}
		until(t, "readiness", func() bool { return strings.Contains(p.page("/ready"), `"ready"`) })
		p.subscribe()
		return p
	}
	alive := []*indexProcess{start(), start(), start()}
	allHear := func() {
		for _, p := range alive {
			next := count.Load() + 1
			until(t, "a subscriber", func() bool { return p.heard.Load() >= next || t.Failed() })
		}
	}
	for kill := range *writerKills {
		allHear()
		if kill == *writerKills/2 {
			if output, err := exec.Command(os.Getenv("TATAMI_TEST_POSTGRES_RESTART")).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			allHear()
		}
		writes := func(p *indexProcess) bool { return strings.Contains(p.page("/metrics"), "\ntatami_index_writer 1") }
		until(t, "one writer", func() bool { return len(slices.DeleteFunc(slices.Clone(alive), writes)) == 2 })
		writer := slices.IndexFunc(alive, writes)
		alive[writer].killed.Store(true)
		alive[writer].stop(os.Kill)
		alive[writer] = start()
	}
	allHear()
	close(stop)
	must(t, <-stopped)

	last := count.Load()
	for _, p := range alive {
		until(t, "the last number", func() bool { return p.heard.Load() == last || t.Failed() })
		equal(t, p.page(`/graphql?query={changes(model:"Counter"){totalCount}}`), fmt.Sprintf(`{"data":{"changes":{"totalCount":%d}}}`, last))
		equal(t, p.page("/sql?query=SELECT+sum(n)+FROM+Counter"), fmt.Sprintf(`[{"sum":%d}]`, 7*last-21))
		equal(t, strings.Contains(p.output(), indextest.Password), false)
		p.killed.Store(true)
	}
	t.Logf("%d changes, %d kills", last, *writerKills)
}

type indexProcess struct {
	*process
	heard  atomic.Int64 // the last number
	killed atomic.Bool
}

func (p *indexProcess) subscribe() {
	dialer := websocket.Dialer{Subprotocols: []string{"graphql-transport-ws"}}
	socket, _, err := dialer.Dial("ws://"+p.address+"/graphql", nil) //nolint:bodyclose // the socket owns it
	must(p.t, err)
	must(p.t, socket.WriteJSON(object{"type": "connection_init"}))
	must(p.t, socket.WriteJSON(object{"type": "subscribe", "id": "1", "payload": object{"query": "subscription { entityUpdated { models { ... on Counter { n } } } }"}}))
	done := make(chan struct{})
	p.t.Cleanup(func() {
		p.killed.Store(true)
		_ = socket.Close()
		<-done
	})
	go func() {
		defer close(done)
		for {
			_, text, err := socket.ReadMessage()
			if err != nil && p.killed.Load() {
				return
			} else if strings.Contains(string(text), "connection_ack") {
				continue
			}
			var message struct {
				Payload struct {
					Data struct {
						EntityUpdated struct{ Models [1]struct{ N int64 } }
					}
				}
			}
			_ = json.Unmarshal(text, &message) // what is no number leaves 0
			n := message.Payload.Data.EntityUpdated.Models[0].N
			if last := p.heard.Swap(n); n == 0 || last != 0 && n != last+1 {
				p.t.Errorf("after %d, a subscriber heard %s (%v)\n%s", last, text, err, p.output())
				return
			}
		}
	}()
}
