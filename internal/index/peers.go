package index

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"
)

// Processes that share a database tell each other these, each followed by a token that pairs answer and question.
// The database itself tells them of each commit.
const (
	askSync      = "sync"
	sayCaughtUp  = "synced"
	sayBehind    = "behind"
	peerInterval = 500 * time.Millisecond // between tries for the lead, and between questions that get no answer
)

var (
	errNoAnswer     = errors.New("no process that writes the index has answered")
	errLeaderBehind = errors.New("the process that writes the index is behind the chain")
)

// question is what this process has asked of the leader. It is asked again, with the same token, until it is answered.
type question struct {
	token  string
	answer chan error
}

// askLeader waits for the process that leads to catch up with the chain.
func (w *writer) askLeader(ctx context.Context) error {
	q := w.asked.Load()
	if q == nil {
		q = &question{rand.Text(), make(chan error, 1)}
		w.asked.Store(q)
	}
	if err := w.db.Tell(ctx, askSync+" "+q.token); err != nil {
		return err
	}
	select {
	case err := <-q.answer:
		return err
	case <-time.After(peerInterval):
		return errNoAnswer
	case <-ctx.Done():
		return ctx.Err()
	}
}

// hear takes a message from a process that shares the database. It does not block.
func (x *Index) hear(message string) {
	kind, token, _ := strings.Cut(message, " ")
	switch q := x.asked.Load(); {
	case kind == askSync:
		if !x.db.Leads() {
			return
		}
		if _, busy := x.answering.LoadOrStore(token, true); !busy {
			x.running.Go(func() { x.answer(token) })
		}
	case kind != sayCaughtUp && kind != sayBehind:
		signal(x.committed)
	case q != nil && q.token == token && x.asked.CompareAndSwap(q, nil):
		if kind == sayBehind {
			q.answer <- errLeaderBehind
		}
		close(q.answer)
	}
}

func (x *Index) answer(token string) {
	defer x.answering.Delete(token)
	say := sayCaughtUp
	if x.Ready(x.ctx) != nil {
		say = sayBehind
	}
	_ = x.db.Tell(x.ctx, say+" "+token) // the other process asks again
}

// listen hears the other processes, and connects again whenever the database goes away.
func (x *Index) listen() {
	for x.ctx.Err() == nil {
		_ = x.db.Listen(x.ctx, x.hear) // the writer's goroutine meets the same failure, and reports it
		select {
		case <-time.After(firstRetry):
		case <-x.ctx.Done():
		}
	}
}

// relay passes the leader's commits on to this process's subscribers.
func (x *Index) relay() {
	for {
		select {
		case <-x.committed:
		case <-time.After(peerInterval): // a message may have been lost with a connection
		case <-x.ctx.Done():
			return
		}
		_ = x.publish(x.ctx) // the next call takes up where this one failed
	}
}

// contend shows the database that a leader is alive, and takes the lead when its holder dies. It also ends the
// writer's pause when a database that was away is back.
func (x *Index) contend() {
	for away := false; ; {
		select {
		case <-time.After(peerInterval):
		case <-x.ctx.Done():
			return
		}
		led := x.db.Leads()
		if until := x.abstainsUntil.Load(); !led && until != nil && time.Now().Before(*until) {
			continue
		}
		leads, err := x.db.Lead(x.ctx) // the writer's goroutine reports a failure
		if leads != led || away && err == nil {
			signal(x.demand)
		}
		away = err != nil
	}
}
