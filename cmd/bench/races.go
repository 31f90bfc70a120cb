package main

import (
	"cmp"
	"fmt"
	"math"
)

// race is work that each peer does on a new node: its legs, one after another.
type race struct {
	name string
	legs []leg
	// rounds multiplies the run's rounds, for work that is short.
	rounds int
}

// leg is one line of the report. A lower figure is better.
type leg struct {
	title string
	// prepare signs the work once, for all peers and rounds.
	prepare  func(*bench) (measure, error)
	memory   bool // the figure is bytes, not seconds
	oldState bool // it needs the state of old blocks

	// The targets: the least ratio to anvil's defaults, or 0; and whether Tatami must be ahead of every peer.
	lead  float64
	first bool
}

type measure func(*process) (float64, error)

var races = []race{
	{name: "start", rounds: 5, legs: []leg{{title: "Start to first reply", prepare: start, lead: 2}}},
	{name: "uniswap", rounds: 3, legs: []leg{
		{title: "An ERC-20 transfer: estimate, send, receipt", prepare: onUniswap(transfers), lead: 3, first: true},
		{title: "A Uniswap V2 swap: estimate, send, receipt", prepare: onUniswap(swaps), lead: 3, first: true},
		{title: "A swap's trace, by `callTracer`", prepare: onUniswap(traces), oldState: true, lead: 3, first: true},
	}},
	{name: "suite", rounds: 3, legs: []leg{
		{title: "A test: revert to a fixture, three sends, three calls, two log searches", prepare: onUniswap(suite), lead: 3, first: true},
	}},
	{name: "send", legs: []leg{
		{title: "Send and get the receipt, 1,000 times", prepare: sendFrom(0), lead: 4, first: true},
		{title: "Then: peak memory", prepare: memory, lead: 2, memory: true},
		{title: "Then: `eth_getLogs`, one topic in those 1,000 blocks", prepare: logs, lead: 2},
		{title: "Then: snapshot, set storage, mine, revert", prepare: snapshotAfter(sends), lead: 3},
	}},
	{name: "outsider", legs: []leg{{title: "The same 1,000 sends, from a key that is not a dev account's", prepare: sendFrom(outsider)}}},
	{name: "call", legs: []leg{
		{title: "The same snapshot on a new chain", prepare: snapshotAfter(0)},
		{title: "Small `eth_call`", prepare: smallCall, lead: 1.2},
		{title: "`eth_call`, a loop of 100,000 turns", prepare: loopCall, lead: 0.8},
		{title: "Bulk mining, each block", prepare: mine, lead: 30},
	}},
	{name: "move", legs: []leg{{title: "The example's `move`, and its receipt", prepare: moves.overHTTP, lead: 4}}},
	{name: "message", legs: []leg{{title: "A room message, and its receipt", prepare: messages.overHTTP, lead: 4}}},
	{name: "concurrent", legs: []leg{{title: "Eight senders at once, each transaction", prepare: concurrent, first: true}}},
	{name: "block", legs: []leg{{title: "Send 1,000 transactions, and mine them in one block", prepare: bigBlock, first: true}}},
}

func (r race) run(b *bench) (err error) {
	work := make([]measure, len(r.legs))
	for i, l := range r.legs {
		if work[i], err = l.prepare(b); err != nil {
			return err
		}
	}
	figures, err := mediansOfEach(b.rounds*cmp.Or(r.rounds, 1), len(b.peers), func(peer int) ([]float64, error) {
		figures := make([]float64, len(work))
		return figures, b.with(b.peers[peer], func(n *process) (err error) {
			for i := range work {
				if !r.legs[i].suits(b.peers[peer]) {
					continue
				}
				if figures[i], err = work[i](n); err != nil {
					return fmt.Errorf("%s: %w", r.legs[i].title, err)
				}
			}
			return nil
		})
	})
	for i := range figures {
		r.legs[i].report(b, figures[i])
	}
	return err
}

func (l leg) suits(p peer) bool { return !l.oldState || !p.prunes }

// report adds the leg's line, from each peer's figure.
func (l leg) report(b *bench, figures []float64) {
	unit := duration
	if l.memory {
		unit = mebibytes
	}
	cells, best := []string{l.title}, math.Inf(1)
	for i, figure := range figures {
		if !l.suits(b.peers[i]) {
			cells = append(cells, "no old state")
			continue
		}
		if cells = append(cells, unit(figure)); !b.peers[i].ours {
			best = min(best, figure)
		}
	}
	toAnvil, toBest := figures[anvilPeer]/figures[tatamiPeer], best/figures[tatamiPeer]
	b.report.races.add(append(cells, times(toAnvil), times(toBest))...)
	if l.lead > 0 {
		b.report.atLeast(l.title+", against anvil", toAnvil, l.lead)
	}
	if l.first {
		b.report.atLeast(l.title+", against the best", toBest, 1)
	}
}
