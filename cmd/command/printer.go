package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/node"
)

const (
	printerBacklog = 10_000                // lines that may wait for a slow reader
	printerRest    = 20 * time.Millisecond // how late a line may be
	printerGrace   = 2 * time.Second       // how long a stopping node waits for that reader
)

// printer reports what a running node does. Launchers often stop reading the output once the node listens, so
// no method waits for the reader: past printerBacklog, lines are counted and left out.
type printer struct {
	lines   chan string
	skipped atomic.Int64
	closing chan struct{}
	flushed chan struct{}

	devnet     *tatami.Devnet // set before the first setEnabled
	consoleLog bool           // whether to print console.log

	mu       sync.Mutex
	unfollow func() // nil while disabled
	enabled  atomic.Bool
}

// newPrinter returns a printer that is disabled, and writes nothing until start.
func newPrinter(consoleLog bool) *printer {
	return &printer{
		consoleLog: consoleLog,
		lines:      make(chan string, printerBacklog),
		closing:    make(chan struct{}),
		flushed:    make(chan struct{}),
	}
}

// start writes the lines gathered so far, and later ones as they come.
func (p *printer) start(out io.Writer) {
	write := func(line string) {
		fmt.Fprintln(out, line)
		if len(p.lines) == 0 && p.skipped.Load() > 0 {
			fmt.Fprintf(out, "(%d lines left out: the output was read too slowly)\n", p.skipped.Swap(0))
		}
	}
	go func() {
		defer close(p.flushed)
		for {
			select {
			case line := <-p.lines:
				write(line)
			case <-p.closing:
				for len(p.lines) > 0 {
					write(<-p.lines)
				}
				return
			}
		}
	}()
}

// close reports what has been mined so far, and stops. The devnet must still be open.
func (p *printer) close() {
	p.setEnabled(false)
	close(p.closing)
	select {
	case <-p.flushed:
	case <-time.After(printerGrace):
	}
}

func (p *printer) print(line string) {
	select {
	case p.lines <- line:
	default:
		p.skipped.Add(1)
	}
}

// console prints what a contract gave to console.log. The indent keeps it from passing for one of the node's lines.
func (p *printer) console(text string) {
	if p.consoleLog && p.enabled.Load() {
		p.print(printableLines(text, "  console.log: "))
	}
}

// setEnabled switches reporting. Exactly the transactions that are mined while it is on are reported.
func (p *printer) setEnabled(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case on && p.unfollow == nil:
		ctx, cancel := context.WithCancel(context.Background())
		feed := p.devnet.Subscribe(node.Logs)
		var following sync.WaitGroup
		following.Go(func() { p.follow(ctx, feed) })
		p.unfollow = func() {
			cancel()
			following.Wait()
		}
	case !on && p.unfollow != nil:
		p.unfollow()
		p.unfollow = nil
	}
	p.enabled.Store(on)
}

// follow reports events until ctx ends, and then those that were already queued.
func (p *printer) follow(ctx context.Context, feed *node.Subscription) {
	defer func() { feed.Close() }()
	format := newTxFormatter(p.devnet)
	for {
		event, err := nextEvent(ctx, feed)
		if errors.Is(err, node.ErrSlowSubscriber) {
			feed = p.devnet.Subscribe(node.Logs)
			format = newTxFormatter(p.devnet) // it has missed logs
			p.print("(some transactions left out: they were mined faster than they could be printed)")
			continue
		}
		if err != nil {
			break
		}
		p.report(format, event)
	}
	for {
		event, ok, err := feed.Poll()
		if !ok || err != nil {
			return
		}
		p.report(format, event)
	}
}

// nextEvent is feed.Next, but rests when the queue is empty. So a busy node wakes the printer once for many
// transactions: a wake-up costs the miner more than their lines do.
func nextEvent(ctx context.Context, feed *node.Subscription) (node.Event, error) {
	if event, ok, err := feed.Poll(); ok || err != nil {
		return event, err
	}
	select {
	case <-ctx.Done():
	case <-time.After(printerRest):
	}
	return feed.Next(ctx)
}

func (p *printer) report(format *txFormatter, event node.Event) {
	switch {
	case event.Rewound != nil:
		format.rewound()
		p.print(fmt.Sprintf("head is now block %d", event.Rewound.Number()))
	case event.Block != nil && !event.Removed:
		for _, tx := range event.Block.Txs {
			p.print(format.line(tx))
			for _, text := range tx.Console {
				p.console(text)
			}
		}
	}
}
