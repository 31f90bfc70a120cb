package nodecmd

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

const (
	backlogLines = 10_000          // that may wait for a slow reader
	backlogBytes = 32 << 20        // that they may hold
	flushGrace   = 2 * time.Second // how long a stopping node waits for that reader
)

// lineQueue writes the node's output on a goroutine of its own. Launchers often stop reading once the node listens,
// so nothing waits for the reader: past the backlog, lines are counted and left out.
type lineQueue struct {
	lines            chan queuedLine
	bytes, skipped   atomic.Int64
	closing, flushed chan struct{}
}

// queuedLine makes its text only when its turn comes, so that a request does not wait for that.
type queuedLine struct {
	text func() string
	size int64
}

func newLineQueue() *lineQueue {
	return &lineQueue{lines: make(chan queuedLine, backlogLines), closing: make(chan struct{}), flushed: make(chan struct{})}
}

// start writes the lines gathered so far, and later ones as they come. Notice formats the queue's own remarks.
func (q *lineQueue) start(out io.Writer, notice func(string) string) {
	write := func(line queuedLine) {
		if text := line.text(); text != "" {
			fmt.Fprintln(out, text)
		}
		q.bytes.Add(-line.size)
		if len(q.lines) == 0 && q.skipped.Load() > 0 {
			fmt.Fprintln(out, notice(fmt.Sprintf("%d lines left out: the output was read too slowly", q.skipped.Swap(0))))
		}
	}
	go func() {
		defer close(q.flushed)
		for {
			select {
			case line := <-q.lines:
				write(line)
			case <-q.closing:
				for len(q.lines) > 0 {
					write(<-q.lines)
				}
				return
			}
		}
	}()
}

func (q *lineQueue) print(line string) { q.printLater(len(line), func() string { return line }) }

// printLater queues the result of text, which holds about size bytes until then. An empty one is left out.
func (q *lineQueue) printLater(size int, text func() string) {
	line := queuedLine{text, int64(size)}
	if q.bytes.Add(line.size)-line.size < backlogBytes {
		select {
		case q.lines <- line:
			return
		default:
		}
	}
	q.bytes.Add(-line.size)
	q.skipped.Add(1)
}

// close writes what is queued, and stops.
func (q *lineQueue) close() {
	close(q.closing)
	select {
	case <-q.flushed:
	case <-time.After(flushGrace):
	}
}
