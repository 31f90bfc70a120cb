package main

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/executor"
)

// This file has the legs that use no more than the plain contracts of work.go.

// sends is how many transactions the send leg makes, each in a block of its own.
const sends = 1000

func start(*bench) (measure, error) {
	return func(n *process) (float64, error) { return n.startup, nil }, nil
}

func sendFrom(account int) func(*bench) (measure, error) {
	return func(b *bench) (measure, error) {
		txs := writes(b.size(sends), account)
		return func(n *process) (float64, error) {
			funding := n.call(nil, n.cheats+"setBalance", accounts()[account].Address, tokens(10_000).Hex())
			if err := errors.Join(funding, n.install(writer, writerCode())); err != nil {
				return 0, err
			}
			mean, err := n.transactAll(txs, 1)
			return mean, cmp.Or(err, n.checkWrites(len(txs), len(txs)))
		}, nil
	}
}

func memory(*bench) (measure, error) { return (*process).peakMemory, nil }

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

func smallCall(b *bench) (measure, error) {
	return func(n *process) (float64, error) {
		err := errors.Join(n.install(reader, readerCode()), n.setStorage(reader, executor.Word(1), executor.Word(42)))
		if err != nil {
			return 0, err
		}
		return n.callRepeatedly(b.size(1000), reader, 1, 42)
	}, nil
}

func loopCall(b *bench) (measure, error) {
	const turns = 100_000
	return func(n *process) (float64, error) {
		if err := n.install(looper, looperCode()); err != nil {
			return 0, err
		}
		return n.callRepeatedly(b.size(20), looper, turns, turns*(turns+1)*(2*turns+1)/6)
	}, nil
}

// logs searches the blocks that send left.
func logs(b *bench) (measure, error) {
	blocks := b.size(sends)
	topic := func(i int) common.Hash { return executor.Word(i*5%blocks + 1) }
	return func(n *process) (float64, error) {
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
	}, nil
}

func mine(b *bench) (measure, error) {
	blocks := b.size(1000)
	return func(n *process) (float64, error) {
		all, err := n.each(1, func(int) error { return n.call(nil, n.cheats+"mine", hexutil.Uint64(blocks)) })
		return all / float64(blocks), cmp.Or(err, n.checkHeight(blocks))
	}, nil
}

// snapshotAfter works on a chain that has had so many of send's transactions.
func snapshotAfter(transactions int) func(*bench) (measure, error) {
	return func(b *bench) (measure, error) {
		return func(n *process) (float64, error) {
			if err := n.install(writer, writerCode()); err != nil {
				return 0, err
			}
			return n.cycleSnapshots(b.size(100), b.size(transactions))
		}, nil
	}
}

// cycleSnapshots works on a chain that has one block, and one slot, for each of so many writes.
func (n *process) cycleSnapshots(count, written int) (float64, error) {
	cycle := func(slot int, look func() error) error {
		var id string
		return errors.Join(
			n.call(&id, "evm_snapshot"),
			n.setStorage(writer, executor.Word(slot), executor.Word(slot)),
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

func concurrent(b *bench) (measure, error) {
	players := [...]int{0, 1, 2, 3, 4, 5, 6, 7}
	const senders = len(players)
	txs := writes(b.size(400), players[:]...)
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
	}, nil
}

func bigBlock(b *bench) (measure, error) {
	txs := writes(b.size(1000), 0)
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
	}, nil
}
