package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/executor"
)

// race is work that each peer does on a new node. A lower figure is better.
type race struct {
	name, title string
	// prepare signs the work once, for all peers and rounds.
	prepare func(*bench) measure
	// lead is the least ratio to anvil's defaults that meets the target, or 0.
	lead      float64
	beatTuned bool
	// rounds multiplies the run's rounds, for work that is short.
	rounds int
	memory bool // the figure is bytes, not seconds
}

type measure func(*process) (float64, error)

var races = []race{
	{name: "start", title: "Start to first reply", prepare: start, lead: 2, rounds: 5},
	{name: "send", title: "Send and get the receipt, automine", prepare: send, lead: 3.5, beatTuned: true},
	{name: "call", title: "Small `eth_call`", prepare: smallCall, lead: 1},
	{name: "loop", title: "`eth_call`, a loop of 100,000 turns", prepare: loopCall, lead: 0.55},
	{name: "logs", title: "`eth_getLogs`, one topic in 1,000 blocks", prepare: logs, lead: 2},
	{name: "mine", title: "Bulk mining, each block", prepare: mine, lead: 30},
	{name: "snapshot", title: "Snapshot, set storage, mine, revert, after 1,000 transactions", prepare: snapshotAfter(1000), lead: 3},
	{name: "fresh-snapshot", title: "The same on a new chain", prepare: snapshotAfter(0), lead: 3},
	{name: "memory", title: "Peak memory, after 1,000 transactions", prepare: memory, lead: 1.3, memory: true},
	{name: "move", title: "The example's `move`, and its receipt", prepare: moves.overHTTP, lead: 4},
	{name: "message", title: "A room message, and its receipt", prepare: messages.overHTTP, lead: 4},
	{name: "concurrent", title: "Eight senders at once, each transaction", prepare: concurrent, beatTuned: true},
	{name: "block", title: "Send 1,000 transactions, and mine them in one block", prepare: bigBlock, beatTuned: true},
}

func (r race) run(b *bench) error {
	work, peers := r.prepare(b), b.peers()
	figures, err := medians(b.rounds*cmp.Or(r.rounds, 1), len(peers), func(i int) (figure float64, err error) {
		err = b.with(peers[i], func(n *process) (err error) {
			figure, err = work(n)
			return err
		})
		return figure, err
	})
	if err == nil {
		b.report.races = append(b.report.races, r.line(figures[0], figures[1], figures[2]))
	}
	return err
}

func (r race) line(tatami, anvil, tuned float64) []string {
	unit := duration
	if r.memory {
		unit = mebibytes
	}
	var targets []string
	if r.lead > 0 {
		targets = append(targets, fmt.Sprintf("%gx anvil", r.lead))
	}
	if r.beatTuned {
		targets = append(targets, "ahead of tuned")
	}
	return []string{
		r.title, unit(tatami), unit(anvil), unit(tuned), times(anvil / tatami), times(tuned / tatami),
		strings.Join(targets, ", "), verdict(anvil/tatami >= r.lead && (!r.beatTuned || tatami < tuned)),
	}
}

func start(*bench) measure {
	return func(n *process) (float64, error) { return n.startup, nil }
}

func send(b *bench) measure {
	txs := writes(b.size(1000), 1)
	return func(n *process) (float64, error) {
		if err := n.install(writer, writerCode()); err != nil {
			return 0, err
		}
		mean, err := n.transactAll(txs, 1)
		return mean, cmp.Or(err, n.checkWrites(len(txs), len(txs)))
	}
}

func memory(b *bench) measure {
	fill := send(b)
	return func(n *process) (float64, error) {
		if _, err := fill(n); err != nil {
			return 0, err
		}
		return n.peakMemory()
	}
}

// ask returns the mean time of count requests, and then checks each reply.
func (n *process) ask(count int, requestOf func(i int) request, check func(i int, answer reply) error) (float64, error) {
	requests, replies := make([]request, count), make([]reply, count)
	for i := range requests {
		requests[i] = requestOf(i)
	}
	mean, err := n.each(count, func(i int) (err error) {
		replies[i], err = n.do(requests[i])
		return err
	})
	for i := 0; i < count && err == nil; i++ {
		err = check(i, replies[i])
	}
	return mean, err
}

func (n *process) callRepeatedly(count int, to common.Address, input, want int) (float64, error) {
	call := newRequest("eth_call", callTo(to, executor.Encode(input)), "latest")
	return n.ask(count, func(int) request { return call }, func(_ int, answer reply) error { return answer.is(quoted(executor.Word(want))) })
}

func smallCall(b *bench) measure {
	return func(n *process) (float64, error) {
		err := errors.Join(n.install(reader, readerCode()), n.call(nil, "anvil_setStorageAt", reader, executor.Word(1), executor.Word(42)))
		if err != nil {
			return 0, err
		}
		return n.callRepeatedly(b.size(2000), reader, 1, 42)
	}
}

func loopCall(b *bench) measure {
	const turns = 100_000
	return func(n *process) (float64, error) {
		if err := n.install(looper, looperCode()); err != nil {
			return 0, err
		}
		return n.callRepeatedly(b.size(50), looper, turns, turns*(turns+1)*(2*turns+1)/6)
	}
}

func logs(b *bench) measure {
	fill, blocks := send(b), b.size(1000)
	topic := func(i int) common.Hash { return executor.Word(i*5%blocks + 1) }
	return func(n *process) (float64, error) {
		if _, err := fill(n); err != nil {
			return 0, err
		}
		return n.ask(b.size(200), func(i int) request {
			return newRequest("eth_getLogs", map[string]any{"fromBlock": "0x0", "toBlock": "latest", "topics": []any{nil, topic(i)}})
		}, func(i int, answer reply) error {
			var found receipt
			if err := answer.decode(&found.Logs); err != nil {
				return err
			}
			if len(found.Logs) != 1 || len(found.Logs[0].Topics) != 2 || found.Logs[0].Topics[1] != topic(i) {
				return fmt.Errorf("one log has topic %s, and it answered %.300s", topic(i), []byte(answer))
			}
			return nil
		})
	}
}

func mine(b *bench) measure {
	blocks := b.size(1000)
	return func(n *process) (float64, error) {
		all, err := n.each(1, func(int) error { return n.call(nil, "anvil_mine", hexutil.Uint64(blocks)) })
		return all / float64(blocks), cmp.Or(err, n.checkHeight(blocks))
	}
}

func snapshotAfter(transactions int) func(*bench) measure {
	return func(b *bench) measure {
		txs := writes(b.size(transactions), 1)
		return func(n *process) (float64, error) {
			if err := n.install(writer, writerCode()); err != nil {
				return 0, err
			}
			if _, err := n.transactAll(txs, 1); err != nil {
				return 0, err
			}
			return n.cycleSnapshots(b.size(200), len(txs))
		}
	}
}

// cycleSnapshots works on a chain that has one block, and one slot, for each of so many writes.
func (n *process) cycleSnapshots(count, written int) (float64, error) {
	cycle := func(slot int, look func() error) error {
		var id string
		return errors.Join(
			n.call(&id, "evm_snapshot"),
			n.expect("true", "anvil_setStorageAt", writer, executor.Word(slot), executor.Word(slot)),
			n.call(nil, "evm_mine"),
			look(),
			n.expect("true", "evm_revert", id),
		)
	}
	next := written + 1
	mean, err := n.each(count, func(i int) error { return cycle(next+i, func() error { return nil }) })
	return mean, cmp.Or(err,
		cycle(next, func() error { return n.checkWrites(next, next) }),
		n.checkHeight(written),
		n.expect(quoted(common.Hash{}), "eth_getStorageAt", writer, executor.Word(next), "latest"),
	)
}

func concurrent(b *bench) measure {
	const senders = 8
	txs := writes(b.size(1000), senders)
	return func(n *process) (float64, error) {
		if err := n.install(writer, writerCode()); err != nil {
			return 0, err
		}
		receipts := make([]reply, len(txs))
		sendShare := func(sender int) error {
			c, err := dial(n.address)
			if err != nil {
				return err
			}
			for i := sender; i < len(txs) && err == nil; i += senders {
				receipts[i], err = c.transact(txs[i])
			}
			return errors.Join(err, c.close())
		}
		all, err := n.each(1, func(int) error {
			var group sync.WaitGroup
			var failures [senders]error
			for sender := range senders {
				group.Go(func() { failures[sender] = sendShare(sender) })
			}
			group.Wait()
			return errors.Join(failures[:]...)
		})
		return all / float64(len(txs)), cmp.Or(err, checkReceipts(receipts, 1))
	}
}

func bigBlock(b *bench) measure {
	txs := writes(b.size(1000), 1)
	return func(n *process) (float64, error) {
		err := errors.Join(
			n.install(writer, writerCode()),
			n.call(nil, "evm_setAutomine", false),
			n.call(nil, "evm_setBlockGasLimit", hexutil.Uint64(100_000_000)),
		)
		if err != nil {
			return 0, err
		}
		all, err := n.each(1, func(int) error {
			for _, tx := range txs {
				if err := n.send(tx); err != nil {
					return err
				}
			}
			return n.call(nil, "evm_mine")
		})
		return all, cmp.Or(err,
			n.expect(quoted(hexutil.Uint64(len(txs))), "eth_getBlockTransactionCountByNumber", "0x1"),
			n.checkWrites(len(txs), 1),
		)
	}
}
