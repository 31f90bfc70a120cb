package node

import (
	"math/big"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/ethereum/go-ethereum/trie/trienode"
)

func verify(t *testing.T, root common.Hash, key []byte, nodes [][]byte) []byte {
	t.Helper()
	set := trienode.NewProofSet()
	for _, node := range nodes {
		check(t, set.Put(crypto.Keccak256(node), node))
	}
	value, err := trie.VerifyProof(root, crypto.Keccak256(key), set)
	check(t, err)
	return value
}

func TestCheatsLeaveOldBlocksAndProofsTrue(t *testing.T) {
	n := start(t, Config{})
	n.record(1)
	check(t, n.SetStorage(recorder, word(1), word(7)))
	equal(t, "at the head", n.slot(recorder, 1, Latest), 7)
	equal(t, "at the head, by number", n.slot(recorder, 1, AtNumber(1)), 7)
	prove := func(number uint64, want byte) {
		proof := must(n.Proof(t.Context(), recorder, []common.Hash{word(1), word(2)}, AtNumber(number)))
		var account types.StateAccount
		check(t, rlp.DecodeBytes(verify(t, n.blockAt(number).Header.Root, recorder[:], proof.Nodes), &account))
		equal(t, "storage root", account.Root, proof.StorageRoot)
		equal(t, "value", proof.Storage[0].Value, word(uint64(want)))
		equal(t, "proved value", verify(t, account.Root, word(1).Bytes(), proof.Storage[0].Nodes)[0], want)
		equal(t, "proved absence", len(verify(t, account.Root, word(2).Bytes(), proof.Storage[1].Nodes)), 0)
	}
	prove(1, 1)
	n.mineBlocks(1)
	prove(1, 1)
	prove(2, 7)
	equal(t, "in the block before", n.slot(recorder, 1, AtNumber(1)), 1)
}

func TestCheats(t *testing.T) {
	n := start(t, Config{})
	check(t, n.SetStorage(stranger, word(1), word(2)))
	n.mineBlocks(1)
	check(t, n.SetCode(stranger, contracts[getter].Code))
	equal(t, "a slot set before the code", common.Hash(must(n.Call(t.Context(), Request{To: &stranger, Data: word(1).Bytes()}, Latest, Overrides{}))), word(2))

	check(t, n.SetBalance(stranger, common.MaxHash.Big()))
	wantError(t, n.AddBalance(stranger, common.Big1), ErrInvalid, "2^256")
	wantError(t, n.SetBalance(stranger, big.NewInt(-1)), ErrInvalid, "balance")

	check(t, n.SetPrevRandao(word(3)))
	equal(t, "randao", n.mineBlocks(1).Header.MixDigest, word(3))
	equal(t, "it lasts one block", n.mineBlocks(1).Header.MixDigest == word(3), false)
}

func TestDealERC20FindsTheSlot(t *testing.T) {
	n := start(t, Config{})
	// It reads a decoy, and answers with the slot that its first argument names.
	check(t, n.SetCode(stranger, common.FromHex("5f5450600435545f5260205ff3")))
	check(t, n.DealERC20(t.Context(), stranger, common.HexToAddress("0x09"), big.NewInt(500)))
	equal(t, "balance", n.slot(stranger, 9, Latest), 500)
	equal(t, "decoy", n.slot(stranger, 0, Latest), 0)
	wantError(t, n.SetERC20Allowance(t.Context(), reverter, alice, bob, common.Big1), ErrInvalid, "no storage slot")
}

func TestTags(t *testing.T) {
	n := start(t, Config{Number: 100})
	for _, c := range []struct{ mine, safe, finalized uint64 }{{40, 108, 100}, {30, 138, 106}} {
		head := n.mineBlocks(c.mine).Number()
		for ref, want := range map[BlockRef]uint64{Earliest: 100, Safe: c.safe, Finalized: c.finalized, Latest: head, Pending: head + 1} {
			equal(t, ref.String(), must(n.Block(t.Context(), ref)).Number(), want)
		}
	}
	equal(t, "a block before genesis", n.blockAt(99), nil)
}

func TestLogs(t *testing.T) {
	n := start(t, Config{MaxLogs: 3})
	for slot := range uint64(4) {
		n.record(slot)
		n.mineBlocks(200)
	}
	for _, c := range []struct {
		query LogQuery
		want  []uint64
	}{
		{LogQuery{}, nil},
		{LogQuery{From: AtNumber(2), To: AtNumber(9999)}, []uint64{202, 403, 604}},
		{LogQuery{From: AtNumber(202), To: AtNumber(202)}, []uint64{202}},
		{LogQuery{BlockHash: &n.blockAt(403).Hash}, []uint64{403}},
		{LogQuery{From: Earliest, Topics: [][]common.Hash{{word(0), word(3)}}}, []uint64{1, 604}},
		{LogQuery{From: Earliest, Topics: [][]common.Hash{nil, nil}}, nil},
		{LogQuery{From: Earliest, Addresses: []common.Address{bob}}, nil},
	} {
		var got []uint64
		for _, log := range must(n.Logs(t.Context(), c.query)) {
			got = append(got, log.BlockNumber)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v found logs in %v, want %v", c.query, got, c.want)
		}
	}
	wantError(t, errorOf(n.Logs(t.Context(), LogQuery{From: Earliest})), nil, "--max-logs")
	wantError(t, errorOf(n.Logs(t.Context(), LogQuery{BlockHash: new(word(1))})), ErrUnknownBlock, "")
}

func TestPruneHistory(t *testing.T) {
	n := start(t, Config{PruneHistory: 2})
	first := n.record(1)
	id := must(n.Snapshot())
	before := heapInUse()
	for i := range 50 {
		check(t, n.SetCode(stranger, append(make([]byte, 100_000), byte(i))))
		n.mineBlocks(3)
	}
	heapFallsTo(t, before, 1<<20)
	head := n.Head().Number()
	equal(t, "a kept slot", n.slot(recorder, 1, AtNumber(head-1)), 1)
	wantError(t, errorOf(n.Balance(t.Context(), alice, AtNumber(head-2))), ErrPruned, "--prune-history")
	wantError(t, n.TraceTransaction(t.Context(), first.Hash(), nil), ErrPruned, "pruned")
	wantError(t, n.Rollback(5), ErrPruned, "pruned")
	equal(t, "an old receipt", n.tx(first.Hash()), first)
	n.revert(id)
	equal(t, "slot after a revert", n.slot(recorder, 1, Latest), 1)
	equal(t, "height after it", n.record(2).Block.Number(), 2)
}

func TestSlowSubscriberIsDropped(t *testing.T) {
	n := start(t, Config{SubscriberQueue: 3})
	slow, attentive, logs := n.Subscribe(Blocks), n.Subscribe(Blocks), n.Subscribe(Logs)
	for range 3 {
		n.mineBlocks(1)
	}
	equal(t, "at the limit", heard(t, attentive), "+1 +2 +3")
	n.mineBlocks(1)
	wantError(t, errorOf(slow.Next(t.Context())), ErrSlowSubscriber, "--max-subscriber-queue")
	equal(t, "empty blocks heard as logs", heard(t, logs), "")
	logs.Close()
	equal(t, "subscribers", n.Info().Subscribers, 1)

	check(t, n.Close())
	equal(t, "the last event", must(attentive.Next(t.Context())).Block.Number(), 4)
	wantError(t, errorOf(attentive.Next(t.Context())), ErrClosed, "")
	wantError(t, errorOf(n.Snapshot()), ErrClosed, "")
}

// Whatever the writer does, the head that a reader gets agrees with its own state.
func TestReadersSeeWholeViewsDuringReverts(t *testing.T) {
	n := start(t, Config{PruneHistory: 4})
	var readers sync.WaitGroup
	done := make(chan struct{})
	for range 2 {
		readers.Go(func() {
			for tick := time.Tick(100 * time.Microsecond); ; <-tick {
				select {
				case <-done:
					return
				default:
				}
				head := n.Head()
				if nonce, err := n.Nonce(t.Context(), alice, AtHash(head.Hash)); err == nil && nonce != head.Number() {
					t.Errorf("nonce %d in block %d", nonce, head.Number())
				}
				must(n.Proof(t.Context(), recorder, []common.Hash{word(1)}, Latest))
				must(n.Logs(t.Context(), LogQuery{From: Earliest}))
				must(n.Block(t.Context(), Pending))
			}
		})
	}
	for range 30 {
		id := must(n.Snapshot())
		for slot := range uint64(6) {
			n.record(slot)
		}
		n.revert(id)
		n.record(1)
	}
	close(done)
	readers.Wait()
}

func TestBadConfigIsRefused(t *testing.T) {
	for want, config := range map[string]Config{
		`hardfork "berlin"`: {Hardfork: "berlin"},
		`order "random"`:    {Order: "random"},
		`engine "wasm"`:     {Engine: "wasm"},
		"no-mining":         {NoMining: true, BlockTime: time.Second},
		"mixed-mining":      {MixedMining: true},
		"state-interval":    {StateInterval: time.Second},
		"negative":          {PoolSize: -1},
		"base fee":          {BaseFee: big.NewInt(-1)},
		"genesis: account":  {Alloc: types.GenesisAlloc{bob: {Balance: big.NewInt(-1)}}},
	} {
		wantError(t, errorOf(New(config)), ErrInvalid, want)
	}
}

func TestTransactionBlockKeeperHidesOlderTransactions(t *testing.T) {
	n := start(t, Config{TransactionBlockKeeper: 2})
	old, kept := n.record(1), n.record(2)
	n.record(3)
	equal(t, "an old transaction", n.tx(old.Hash()), nil)
	equal(t, "by its nonce", n.txByNonce(alice, 0), nil)
	equal(t, "in its block", len(n.blockAt(1).Txs)+len(must(n.Block(t.Context(), AtHash(old.Block.Hash))).Txs), 0)
	equal(t, "its state", n.slot(recorder, 1, AtNumber(1)), 1)
	equal(t, "a kept transaction", n.tx(kept.Hash()), kept)
	equal(t, "logs", len(must(n.Logs(t.Context(), LogQuery{From: Earliest}))), 2)
	equal(t, "logs for an index", len(must(n.With(Options{AllTransactions: true}).Logs(t.Context(), LogQuery{From: Earliest}))), 3)
}

func TestEventCanBeTracedAfterItsBlockHasGone(t *testing.T) {
	n := start(t, Config{PruneHistory: 1})
	events := n.Subscribe(Logs | Replays)
	tx := n.record(1)
	check(t, n.Reset())
	var traced common.Hash
	check(t, n.TraceEvent(t.Context(), must(events.Next(t.Context())), func(info TraceInfo) (*tracing.Hooks, error) {
		traced = info.TxHash
		return nil, nil
	}))
	equal(t, "traced", traced, tx.Hash())
}
