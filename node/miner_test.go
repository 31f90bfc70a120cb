package node

import (
	"context"
	"math/big"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/trie"
)

func TestBlocksCommitToTheirContent(t *testing.T) {
	for _, fork := range hardforks[slices.Index(hardforks, Shanghai):] { // the contracts use PUSH0
		n := start(t, Config{Hardfork: fork, NoMining: true})
		n.record(1)
		n.send(Request{To: &reverter})
		n.send(Request{To: &recorder, GasPrice: gwei(2)})
		b := n.mineBlocks(1)
		var receipts types.Receipts
		for _, tx := range b.Txs {
			receipts = append(receipts, tx.Receipt)
		}
		rebuilt := types.NewBlock(b.Header, b.Eth().Body(), receipts, trie.NewStackTrie(nil))
		equal(t, "hash under "+string(fork), rebuilt.Hash(), b.Hash)
		equal(t, "has blob fields", b.Header.BlobGasUsed != nil, !fork.Before(Cancun))
		equal(t, "has a requests hash", b.Header.RequestsHash != nil, !fork.Before(Prague))
		// The failed transaction's estimate failed too, so it asks for a whole block.
		equal(t, "transactions", len(b.Txs), 1)
		failed := n.mineBlocks(1)
		equal(t, "revert data", common.Hash(failed.Txs[0].Output), word(42))
		equal(t, "status", failed.Txs[0].Receipt.Status, types.ReceiptStatusFailed)
	}
}

func TestLogIndexCountsAcrossTheBlock(t *testing.T) {
	n := start(t, Config{NoMining: true})
	for slot := range uint64(3) {
		n.record(slot)
	}
	for i, log := range n.mineBlocks(1).Logs() {
		equal(t, "index", log.Index, uint(i))
		equal(t, "block hash", log.BlockHash, n.Head().Hash)
	}
	equal(t, "logs", len(n.Head().Logs()), 3)
}

func TestOrderAndBlockLimits(t *testing.T) {
	fee := func(g int64) func(*types.DynamicFeeTx) {
		return func(tx *types.DynamicFeeTx) { tx.GasFeeCap = gwei(g) }
	}
	txs := []*types.Transaction{signed(0, 0, fee(2)), signed(0, 1, fee(9)), signed(1, 0, fee(5)), signed(2, 0, fee(5))}
	for name, c := range map[string]struct {
		config Config
		want   []int
	}{
		"fees":             {Config{}, []int{2, 3, 0, 1}},
		"fifo":             {Config{Order: OrderFIFO}, []int{0, 1, 2, 3}},
		"max transactions": {Config{MaxTransactions: 1}, []int{2}},
		"gas limit":        {Config{GasLimit: 120_000}, []int{2, 3}},
	} {
		c.config.NoMining = true
		n := start(t, c.config)
		for _, tx := range txs {
			must(n.SendRaw(t.Context(), tx))
		}
		pending := must(n.Block(t.Context(), Pending))
		for _, b := range []*Block{pending, n.mineBlocks(1)} {
			var got []int
			for _, tx := range b.Txs {
				got = append(got, slices.Index(txs, tx.Transaction))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: order %v, want %v (pending: %v)", name, got, c.want, b.Pending)
			}
		}
		equal(t, "pending state root", pending.Header.Root, n.Head().Header.Root)
	}
}

func TestPendingStateFollowsThePool(t *testing.T) {
	n := start(t, Config{NoMining: true})
	for slot := range uint64(5) {
		n.record(slot)
		equal(t, "pending slot", n.slot(recorder, slot, Pending), 1)
		equal(t, "latest slot", n.slot(recorder, slot, Latest), 0)
		equal(t, "pending nonce", must(n.Nonce(t.Context(), alice, Pending)), slot+1)
	}
	pending, _ := n.Pool()
	equal(t, "dropped", must(n.DropTransaction(pending[3].Hash())), true)
	equal(t, "slot behind the gap", n.slot(recorder, 4, Pending), 0)
	equal(t, "queued", n.Info().Queued, 1)
	first := n.send(Request{From: bob, To: &recorder, Data: word(9).Bytes(), GasPrice: gwei(50)})
	equal(t, "first in the pending block", must(n.Block(t.Context(), Pending)).Txs[0].Hash(), first.Hash())
	check(t, n.SetAutomine(true))
	equal(t, "mined", len(n.Head().Txs), 4)
	check(t, n.DropTransactionsFrom(alice))
	equal(t, "queued", n.Info().Queued, 0)
}

func TestUnderpricedTransactionWaitsForTheBaseFee(t *testing.T) {
	n := start(t, Config{NoMining: true})
	tx := n.send(Request{To: &bob, GasPrice: gwei(1)})
	check(t, n.SetNextBaseFee(big.NewInt(params.GWei+1)))
	equal(t, "transactions in the dear block", len(n.mineBlocks(1).Txs), 0)
	equal(t, "in the next", n.mineBlocks(1).Txs[0].Hash(), tx.Hash())
}

func TestTransactionThatCannotPayAnyMoreIsDropped(t *testing.T) {
	n := start(t, Config{NoMining: true})
	tx := n.send(Request{To: &bob})
	check(t, n.SetBalance(alice, common.Big1))
	equal(t, "transactions", len(n.mineBlocks(1).Txs), 0)
	wantError(t, errorOf(n.WaitReceipt(t.Context(), tx.Hash())), ErrDropped, "dropped")
	equal(t, "balance", n.balance(alice, Latest), "1")
}

func TestEndlessTransactionDoesNotHoldTheWriter(t *testing.T) {
	n := start(t, Config{DisableBlockGasLimit: true, DisableFee: true, CallTimeout: 50 * time.Millisecond})
	endless := Request{From: alice, To: &spinner, Gas: new(uint64(1 << 60))}
	wantError(t, errorOf(n.Send(t.Context(), endless)), nil, "max-call-time")
	check(t, n.SetAutomine(false))
	n.send(endless)
	later := must(n.SendRaw(t.Context(), signed(1, 0, func(tx *types.DynamicFeeTx) { tx.GasFeeCap, tx.GasTipCap = nil, nil })))
	equal(t, "the transaction after it", n.mineBlocks(1).Txs[0].Hash(), later)
	equal(t, "nonce", must(n.Nonce(t.Context(), alice, Pending)), 0)
}

func TestTwoBulkMinesMakeOneChain(t *testing.T) {
	n := start(t, Config{SubscriberQueue: 2})
	events := n.Subscribe(Blocks)
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { must(n.Mine(t.Context(), MineOptions{Blocks: mineBatch + 100})) })
	}
	wg.Wait()
	equal(t, "height", n.Head().Number(), 2*(mineBatch+100))
	n.checkLinks()
	for number := uint64(1); number <= n.Head().Number(); number++ {
		equal(t, "block heard", must(events.Next(t.Context())).Block.Hash, n.blockAt(number).Hash)
	}
}

func TestBulkMineLetsReadersInAndCanBeStopped(t *testing.T) {
	n := start(t, Config{})
	wantError(t, errorOf(n.Mine(t.Context(), MineOptions{Blocks: MaxMine + 1})), ErrInvalid, "limit")
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- errorOf(n.Mine(ctx, MineOptions{Blocks: MaxMine})) }()
	eventually(t, "the first blocks", func() bool { return n.Head().Number() > 0 })
	must(n.Call(t.Context(), Request{To: &recorder}, AtHash(n.Head().Hash), Overrides{}))
	stop()
	wantError(t, <-done, context.Canceled, "")
}

func TestIntervalMiningKeepsToTheWallClock(t *testing.T) {
	n := start(t, Config{BlockTime: time.Millisecond})
	tx := n.record(1)
	must(n.WaitReceipt(t.Context(), tx.Hash()))
	eventually(t, "40 blocks", func() bool { return n.Head().Number() >= 40 })
	check(t, n.SetIntervalMining(0))
	if head := n.Head(); int64(head.Header.Time) > wallTime() {
		t.Fatalf("block %d is ahead of the wall clock", head.Number())
	}
	later := wallTime() + 1
	eventually(t, "the next second", func() bool { return wallTime() >= later })
	equal(t, "behind the wall clock", int64(n.mineBlocks(1).Header.Time) < later, false)
	equal(t, "receipt with mining off", n.record(2).Receipt, nil)
	check(t, n.SetIntervalMining(time.Millisecond))
	eventually(t, "mining to resume", func() bool { return n.slot(recorder, 2, Latest) > 0 })
	check(t, n.SetAutomine(true))
	equal(t, "interval under automine", n.Info().Interval, 0)
}

func TestMixedMining(t *testing.T) {
	n := start(t, Config{BlockTime: time.Millisecond, MixedMining: true})
	equal(t, "status", n.record(1).Receipt.Status, types.ReceiptStatusSuccessful)
	eventually(t, "empty blocks", func() bool { return n.Head().Number() > 3 })
}

func TestClock(t *testing.T) {
	const now = 1000
	c := clock{Floor: now}
	at := func(wall int64) uint64 { c.tick(c.peek(wall), wall); return c.Floor }
	equal(t, "a block in the same second", at(now), now)
	equal(t, "after the wall clock fell back", at(now-5), now)
	c = clock{Floor: now}
	check(t, c.advance(100, now))
	equal(t, "after a jump", at(now+1), now+101)
	wantError(t, c.setNext(now+100), ErrInvalid, "lower than previous block's timestamp")
	check(t, c.setNext(5000))
	equal(t, "the timestamp that was set", at(now+50), 5000)
	equal(t, "running on from it", at(now+53), 5003)
	c.Step = new(uint64(60))
	equal(t, "a fixed step", at(now+53), 5063)
	c.Step = nil
	equal(t, "running on after steps", at(now+54), 5064)
	wantError(t, c.advance(maxTime, now), ErrInvalid, "beyond")
	wantError(t, c.setNext(maxTime+1), ErrInvalid, "beyond")
}

func TestMineSpacesBlocksEvenly(t *testing.T) {
	n := start(t, Config{Timestamp: new(uint64)})
	equal(t, "genesis time", n.Head().Header.Time, 0)
	must(n.Mine(t.Context(), MineOptions{Blocks: 300, Interval: new(uint64(12)), Timestamp: new(uint64(year))}))
	for number := uint64(1); number <= 300; number++ {
		equal(t, "time", n.blockAt(number).Header.Time, year+12*(number-1))
	}
	wantError(t, errorOf(n.Mine(t.Context(), MineOptions{Blocks: 1, Timestamp: new(uint64(5))})), ErrInvalid, "lower than")
	equal(t, "jump back", must(n.SetTime(50)), 0)
	equal(t, "years", n.mineBlocks(1).Header.Time/year, 0)
}
