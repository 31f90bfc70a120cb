package relay

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"
	"golang.org/x/time/rate"
)

type counter struct{ calls atomic.Int64 }

func (c *counter) Count(int) int64 { return c.calls.Add(1) }

func TestVisitorsShareAnswersAndARate(t *testing.T) {
	chain, server := new(counter), rpc.NewServer()
	defer server.Stop()
	if err := server.RegisterName("test", chain); err != nil {
		t.Fatal(err)
	}
	p := newProvider(t.Context(), rpc.DialInProc(server), 1)
	p.pace = rate.NewLimiter(rate.Every(time.Hour), 3)
	ask := func(block byte, n int) string {
		result, err := p.call(t.Context(), common.Hash{block}, time.Hour, "test_count", []any{n})
		if err != nil {
			return err.Error()
		}
		return string(result)
	}
	var visitors sync.WaitGroup
	for range 20 {
		visitors.Go(func() { ask(1, 0) })
	}
	visitors.Wait()
	got := strings.Join([]string{ask(1, 0), ask(1, 1), ask(2, 0), ask(2, 1), ask(1, 1)}, "|")
	if want := "1|2|3|too many visitors are reading the chain: try again in a moment|2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
