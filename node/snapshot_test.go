package node

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
)

const year = 365 * 24 * 3600

func TestRevertRestoresClockFeesAndPool(t *testing.T) {
	n := start(t, Config{NoMining: true})
	must(n.IncreaseTime(year))
	check(t, n.SetNextBaseFee(gwei(7)))
	check(t, n.SetBalance(stranger, big.NewInt(5)))
	kept := n.record(1)
	id := must(n.Snapshot())

	must(n.IncreaseTime(year))
	n.mineBlocks(3)
	check(t, n.SetBalance(stranger, big.NewInt(6)))
	check(t, n.SetCoinbase(bob))
	dropped := n.record(2)
	n.revert(id)

	equal(t, "receipt of the pooled transaction", n.tx(kept.Hash()).Receipt, nil)
	equal(t, "the later transaction", n.tx(dropped.Hash()), nil)
	equal(t, "balance", n.balance(stranger, Latest), "5")
	b := n.mineBlocks(1)
	equal(t, "number", b.Number(), 1)
	equal(t, "transactions", len(b.Txs), 1)
	equal(t, "base fee", b.Header.BaseFee.Cmp(gwei(7)), 0)
	equal(t, "coinbase", b.Header.Coinbase, common.Address{})
	equal(t, "years ahead", (b.Header.Time-n.Info().Genesis.Header.Time)/year, 1)
}

func TestSpentSnapshotsChangeNothing(t *testing.T) {
	n := start(t, Config{})
	outer, inner := must(n.Snapshot()), must(n.Snapshot())
	n.revert(outer)
	beforeReset := must(n.Snapshot())
	equal(t, "id after a revert", beforeReset, 2)
	check(t, n.Reset())
	head := n.mineBlocks(1)
	for _, id := range []uint64{outer, inner, beforeReset, 99} {
		equal(t, "reverted", must(n.Revert(id)), false)
		equal(t, "head", n.Head(), head)
	}
	equal(t, "id after a reset", must(n.Snapshot()), 3)
}

func TestRevertForgetsDroppedBlocksAndAnnouncesTheirLogs(t *testing.T) {
	n := start(t, Config{})
	n.record(1)
	id := must(n.Snapshot())
	old := n.record(2)
	n.mineBlocks(2)
	n.record(3)
	events, logs := n.Subscribe(Blocks|PendingTxs), n.Subscribe(Logs)
	n.revert(id)
	n.record(4)

	equal(t, "events", heard(t, events), "-5 -2 rewound:1 pending +2")
	removed := must(logs.Next(t.Context())).Logs()[0]
	equal(t, "removed", removed.Removed, true)
	equal(t, "its topic", removed.Topics[0], word(3))
	equal(t, "the original is marked", old.Receipt.Logs[0].Removed, false)
	equal(t, "transaction", n.tx(old.Hash()), nil)
	equal(t, "block", must(n.Block(t.Context(), AtHash(old.Block.Hash))), nil)
	equal(t, "logs", len(must(n.Logs(t.Context(), LogQuery{From: Earliest}))), 2)
	equal(t, "slot", n.slot(recorder, 2, Latest), 0)
}

func TestMemoryLevelsOffOverManyReverts(t *testing.T) {
	n := start(t, Config{})
	round := func(i uint64) {
		id := must(n.Snapshot())
		n.mineBlocks(1000)
		must(n.SendRaw(t.Context(), signed(0, 0)))
		check(t, n.SetCode(stranger, append(make([]byte, 100_000), byte(i))))
		n.mineBlocks(1)
		n.revert(id)
	}
	round(0)
	before := heapInUse()
	for i := range uint64(20) {
		round(i)
	}
	heapFallsTo(t, before, 1<<20)
}

func TestResetBringsBackAllOfGenesis(t *testing.T) {
	n := start(t, Config{Timestamp: new(uint64(1000))})
	before := n.Info()
	check(t, n.SetCode(params.DeterministicFactoryAddress, nil))
	must(n.IncreaseTime(year))
	n.record(1)
	n.send(Request{To: &bob, Nonce: new(uint64(9))})
	events := n.Subscribe(Logs)
	check(t, n.Reset())

	after := n.Info()
	equal(t, "events", heard(t, events), "-1 rewound:0")
	equal(t, "head", after.Head.Hash, before.Head.Hash)
	equal(t, "queued", after.Queued, 0)
	equal(t, "same instance", after.InstanceID == before.InstanceID, false)
	init := common.FromHex("60015ff3")
	tx := n.send(Request{To: &params.DeterministicFactoryAddress, Data: append(word(7).Bytes(), init...)})
	equal(t, "years ahead", tx.Block.Header.Time/year, 0)
	equal(t, "code size", len(must(n.Code(t.Context(), crypto.CreateAddress2(params.DeterministicFactoryAddress, word(7), crypto.Keccak256(init)), Latest))), 1)
}

func TestRollback(t *testing.T) {
	n := start(t, Config{})
	n.record(1)
	must(n.IncreaseTime(year))
	second := n.record(2)
	id := must(n.Snapshot())
	wantError(t, n.Rollback(3), ErrInvalid, "current height 2, depth 3")
	check(t, n.Rollback(1))
	equal(t, "slot", n.slot(recorder, 2, Latest), 0)
	b := n.mineBlocks(1)
	equal(t, "base fee", b.Header.BaseFee.Cmp(second.Block.Header.BaseFee), 0)
	equal(t, "the jump is undone", b.Header.Time < second.Block.Header.Time, true)

	n.revert(id)
	equal(t, "the transaction is back", n.tx(second.Hash()), second)
	equal(t, "slot", n.slot(recorder, 2, Latest), 2)
	n.checkLinks()
}

func TestReorg(t *testing.T) {
	n := start(t, Config{})
	n.record(1)
	n.record(2)
	n.record(3)
	waiting := n.send(Request{From: dev[2].Address, To: &bob, Nonce: new(uint64(1))})
	head, events := n.Head(), n.Subscribe(Blocks)

	wantError(t, n.Reorg(t.Context(), 2, []ReorgTx{{Block: 2, Signed: signed(1, 0)}}), ErrInvalid, "depth")
	wantError(t, n.Reorg(t.Context(), 2, []ReorgTx{{Block: 1, Signed: signed(1, 5)}}), ErrRejected, "gap")
	equal(t, "head after refusals", n.Head(), head)

	check(t, n.Reorg(t.Context(), 2, []ReorgTx{
		{Block: 1, Request: &Request{From: alice, To: &recorder, Data: word(9).Bytes()}},
		{Block: 1, Signed: signed(1, 0)},
	}))
	equal(t, "events", heard(t, events), "-3 -2 rewound:1 +2 +3")
	equal(t, "first sender", n.Head().Txs[0].From, alice)
	equal(t, "second sender", n.Head().Txs[1].From, bob)
	equal(t, "old slot", n.slot(recorder, 2, Latest), 0)
	equal(t, "new slot", n.slot(recorder, 9, Latest), 3)
	equal(t, "the pool's transaction", n.tx(waiting.Hash()), waiting)
	n.checkLinks()
}
