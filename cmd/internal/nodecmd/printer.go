package nodecmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/internal/artifacts/stack"
	"github.com/tatami/tatami/node"
)

// printerRest is how long the printer sleeps when it has nothing to print, and so the most that a line is delayed.
const printerRest = 20 * time.Millisecond

// printer reports what a running node does. No method waits for whoever reads the output.
type printer struct {
	*lineQueue
	style outputStyle
	// These two are set before the first setEnabled.
	devnet    *tatami.Devnet
	artifacts *artifacts.Store

	ofCalls         *txFormatter // see callFormatter
	ofCallsRevision uint64

	omitted sync.Map // of the hashes that Node.Omit was given, until they are mined

	mu               sync.Mutex
	unfollow         func() // nil while disabled
	enabled, started atomic.Bool
}

// newPrinter returns a printer that is disabled, and writes nothing until start.
func newPrinter(style outputStyle) *printer { return &printer{lineQueue: newLineQueue(), style: style} }

func (p *printer) start(out io.Writer) {
	p.lineQueue.start(out, p.style.notice)
	p.started.Store(true)
}

// close reports what has been mined so far, and stops. The devnet must still be open.
func (p *printer) close() {
	p.setEnabled(false)
	p.lineQueue.close()
}

// console prints what a contract gave to console.log. The indent keeps it from passing for one of the node's lines.
func (p *printer) console(text string) {
	switch {
	case !p.style.consoleLog || !p.enabled.Load():
	case p.style.json:
		p.print(display.JSONLine(display.Object{"type": "console", "message": text}))
	default:
		p.print(display.PrintableLines(text, "  console.log: "))
	}
}

func (p *printer) omit(tx common.Hash) {
	if p.enabled.Load() && !p.style.json {
		p.omitted.Store(tx, nil)
	}
}

// traceCall returns a tracer that prints a client's call. The reads that the banner and the decoder make get none.
func (p *printer) traceCall(ctx context.Context) *tracing.Hooks {
	if !p.enabled.Load() || !p.started.Load() || artifacts.IsQuiet(ctx) {
		return nil
	}
	trace := new(callTrace)
	return trace.hooks(p.style.verbosity >= traceStorage, func() {
		p.printLater(trace.size(), func() string { return p.callFormatter().tracedCall(trace) })
	})
}

func (p *printer) newFormatter() *txFormatter { return newTxFormatter(p.devnet, p.artifacts, p.style) }

// callFormatter returns the formatter of the lines about calls, which only the queue's goroutine makes. It hears no
// events, so what it has learnt of worlds stands only until the node changes.
func (p *printer) callFormatter() *txFormatter {
	if revision := p.devnet.Node.Revision(); p.ofCalls == nil || revision != p.ofCallsRevision {
		p.ofCalls, p.ofCallsRevision = p.newFormatter(), revision
	}
	p.ofCalls.readAt(p.devnet.Node.Freeze(), node.Latest)
	return p.ofCalls
}

func (p *printer) subscribe() *node.Subscription {
	return p.devnet.Node.Subscribe(node.Logs | node.Drops | node.Replays)
}

// setEnabled switches reporting. Exactly the transactions that are mined while it is on are reported.
func (p *printer) setEnabled(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case on && p.unfollow == nil:
		ctx, cancel := context.WithCancel(context.Background())
		feed := p.subscribe()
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
	format := p.newFormatter()
	for {
		event, err := nextEvent(ctx, feed)
		if errors.Is(err, node.ErrSlowSubscriber) {
			feed = p.subscribe()
			format = p.newFormatter() // it has missed logs
			p.print(p.style.notice("some transactions left out: they were mined faster than they could be printed"))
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
	format.readAt(p.devnet.Node.FreezeEvent(event), node.Latest)
	switch {
	case event.Rewound != nil:
		p.print(format.rewound(event.Rewound))
	case event.Dropped != nil:
		p.print(format.dropped(event.Dropped, event.Reason))
	case event.Block != nil && !event.Removed:
		p.reportBlock(format, event)
	}
}

// reportBlock prints a block's transactions. For stack traces, and the traces that the verbosity asks for, it runs the
// block again, away from the miner, and prints each before it makes the next, so that it holds only one.
func (p *printer) reportBlock(format *txFormatter, event node.Event) {
	txs, printed := event.Block.Txs, 0
	var frames []stack.Frame // of txs[printed]
	var finished *callTrace  // of txs[printed]
	failed := func(tx *node.Tx) bool { return tx.Receipt.Status != types.ReceiptStatusSuccessful }
	printUpTo := func(end int) {
		for ; printed < end; printed, frames, finished = printed+1, nil, nil {
			tx := txs[printed]
			line := format.mined(tx, frames, finished) // the formatter learns from every transaction's logs
			if _, omit := p.omitted.LoadAndDelete(tx.Hash()); !omit || failed(tx) || finished != nil || len(tx.Console) > 0 {
				p.print(line)
			}
			for _, text := range tx.Console {
				p.console(text)
			}
		}
	}
	wantsStack := func(tx *node.Tx) bool { return failed(tx) && !p.artifacts.IsEmpty() }
	wantsTrace := func(tx *node.Tx) bool {
		return p.style.verbosity >= traceAll || p.style.verbosity == traceFailures && failed(tx)
	}
	var err error
	if slices.ContainsFunc(txs, wantsTrace) || slices.ContainsFunc(txs, wantsStack) {
		err = p.devnet.Node.TraceEvent(context.Background(), event, func(info node.TraceInfo) (*tracing.Hooks, error) {
			printUpTo(info.TxIndex)
			hooks := new(tracing.Hooks)
			if wantsTrace(txs[info.TxIndex]) {
				trace := new(callTrace)
				hooks = trace.hooks(p.style.verbosity >= traceStorage, func() { finished = trace })
			}
			if wantsStack(txs[info.TxIndex]) {
				stack.Follow(p.artifacts, hooks, func(found []stack.Frame) { frames = found })
			}
			return hooks, nil
		})
	}
	if printUpTo(len(txs)); err != nil {
		p.print(p.style.notice(fmt.Sprintf("block %d could not be traced to its end: %v", event.Block.Number(), err)))
	}
}
