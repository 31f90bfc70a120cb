package node

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"
)

// burner uses all the gas that it is given, at once.
var burner = common.HexToAddress("0x1008")

func (n testNode) mined(txs ...*Tx) bool {
	for _, tx := range txs {
		if now := n.tx(tx.Hash()); now == nil || now.Receipt == nil {
			return false
		}
	}
	return true
}

func TestEarlierCopyOfATransactionKeepsItsReceipt(t *testing.T) {
	n := start(t, Config{})
	hash := must(n.SendRaw(t.Context(), signed(0, 0)))
	for _, undo := range []func(id uint64){n.revert, func(uint64) { check(t, n.Rollback(2)) }} {
		id := must(n.Snapshot())
		for range 2 {
			check(t, n.SetNonce(alice, 0))
			must(n.SendRaw(t.Context(), signed(0, 0)))
		}
		equal(t, "block of the newest copy", n.tx(hash).Block.Number(), 3)
		undo(id)
		if tx := n.tx(hash); tx == nil || tx.Block.Number() != 1 {
			t.Fatalf("the first copy is %v", tx)
		}
	}
	check(t, n.Rollback(1))
	equal(t, "with no copy left", n.tx(hash), nil)
}

func TestFeesThatTheNodeChoseStrandNothing(t *testing.T) {
	for name, c := range map[string]struct {
		config  Config
		request Request
	}{
		"full blocks":         {Config{}, Request{To: &burner, Gas: new(uint64(DefaultGasLimit))}},
		"legacy":              {Config{}, Request{To: &burner, Gas: new(uint64(DefaultGasLimit)), Type: new(uint8(0))}},
		"a base fee of 1 wei": {Config{BaseFee: common.Big1, DisableMinPriorityFee: true}, Request{To: &burner, Gas: new(uint64(DefaultGasLimit))}},
		"blobs":               {Config{Hardfork: Cancun}, Request{To: &bob, BlobHashes: []common.Hash{{1}, {1}, {1}, {1}, {1}, {1}}}},
	} {
		c.config.NoMining = true
		n := start(t, c.config)
		check(t, n.SetCode(burner, []byte{0xfe}))
		var txs []*Tx
		for range 10 {
			txs = append(txs, n.send(c.request))
		}
		check(t, n.SetAutomine(true))
		if !n.mined(txs...) || !n.mined(n.record(1)) {
			t.Errorf("%s: %d transactions still wait", name, n.Info().Pending)
		}
	}
}

func TestEveryChangeUnderAutomineMinesWhatItMadeReady(t *testing.T) {
	for name, change := range map[string]func(n testNode){
		"revert": func(n testNode) {
			check(t, n.SetAutomine(false))
			n.record(1)
			id := must(n.Snapshot())
			check(t, n.SetAutomine(true))
			n.revert(id)
		},
		"a higher gas limit": func(n testNode) {
			check(t, n.SetAutomine(false))
			n.record(1)
			check(t, n.SetBlockGasLimit(21_000))
			check(t, n.SetAutomine(true))
			check(t, n.SetBlockGasLimit(1e6))
		},
		"a reorg that fills a gap": func(n testNode) {
			n.mineBlocks(1)
			must(n.SendRaw(t.Context(), signed(0, 1)))
			check(t, n.Reorg(t.Context(), 1, []ReorgTx{{Signed: signed(0, 0)}}))
		},
	} {
		n := start(t, Config{})
		if change(n); n.Info().Pending > 0 || len(n.Head().Txs) != 1 {
			t.Errorf("after %s, %d transactions wait", name, n.Info().Pending)
		}
	}
}

func TestTransactionForAnotherChainIsNeverMined(t *testing.T) {
	for name, change := range map[string]func(n testNode){
		"a new chain id": func(n testNode) { check(t, n.SetChainID(5)) },
		"a revert to its pool": func(n testNode) {
			id := must(n.Snapshot())
			check(t, n.SetChainID(5))
			n.revert(id)
		},
		"a load of its pool": func(n testNode) {
			dump := must(n.DumpState(false))
			check(t, n.SetChainID(5))
			check(t, n.LoadState(dump))
		},
	} {
		n := start(t, Config{NoMining: true})
		tx := n.record(1)
		anywhere := must(n.SendRaw(t.Context(), types.MustSignNewTx(dev[1].Key, types.HomesteadSigner{}, &types.LegacyTx{Gas: 21_000, GasPrice: gwei(2), To: &alice})))
		change(n)
		if b := n.mineBlocks(1); n.tx(tx.Hash()) != nil || len(b.Txs) != 1 || b.Txs[0].Hash() != anywhere {
			t.Errorf("after %s, the block has %d transactions", name, len(b.Txs))
		}
	}
}

func authorize(account int, nonce uint64) types.SetCodeAuthorization {
	return must(types.SignSetCode(dev[account].Key, types.SetCodeAuthorization{ChainID: *uint256.NewInt(DefaultChainID), Address: getter, Nonce: nonce}))
}

func TestPooledAuthorizationsTakeTheirNonces(t *testing.T) {
	type list = []types.SetCodeAuthorization
	for name, c := range map[string]struct {
		first  Request
		nonce  uint64
		blocks uint64
	}{
		"its own":              {Request{AuthorizationList: list{authorize(0, 1)}}, 2, 1},
		"two of its own":       {Request{AuthorizationList: list{authorize(0, 1), authorize(0, 2)}}, 3, 1},
		"one that cannot work": {Request{AuthorizationList: list{authorize(0, 0), authorize(1, 1)}}, 1, 1},
		"a sponsor's":          {Request{From: bob, AuthorizationList: list{authorize(0, 0)}}, 1, 2},
	} {
		n := start(t, Config{NoMining: true})
		c.first.To = &stranger
		first, second, third := n.send(c.first), n.record(1), n.record(2)
		n.mineBlocks(c.blocks)
		if second.Nonce() != c.nonce || !n.mined(first, second, third) {
			t.Errorf("%s: the next nonce was %d, want %d; all mined: %v", name, second.Nonce(), c.nonce, n.mined(first, second, third))
		}
	}
}

func TestEveryDropIsReported(t *testing.T) {
	for reason, drop := range map[string]func(n testNode){
		"insufficient funds": func(n testNode) {
			check(t, n.SetBalance(alice, common.Big1))
			n.mineBlocks(1)
		},
		"replaced by 0x":        func(n testNode) { n.send(Request{To: &bob, Nonce: new(uint64), GasPrice: gwei(200)}) },
		"its sender's is now 3": func(n testNode) { check(t, n.SetNonce(alice, 3)) },
		"invalid chain id":      func(n testNode) { check(t, n.SetChainID(5)) },
		"on request":            func(n testNode) { check(t, n.DropAllTransactions()) },
		"reset":                 func(n testNode) { check(t, n.Reset()) },
		"nonce too low": func(n testNode) {
			n.send(Request{From: bob, To: &bob, MaxFeePerGas: gwei(200), AuthorizationList: []types.SetCodeAuthorization{authorize(0, 0)}})
			n.mineBlocks(1)
		},
	} {
		n := start(t, Config{NoMining: true})
		drops, hash := n.Subscribe(Drops), must(n.SendRaw(t.Context(), signed(0, 0)))
		drop(n)
		if e, ok, _ := drops.Poll(); !ok || e.Dropped.Hash() != hash || !strings.Contains(e.Reason.Error(), reason) {
			t.Errorf("heard %+v, want a drop that says %q", e, reason)
		}
		equal(t, "further drops", heard(t, drops), "")
	}
}

func TestDropAtStartIsReported(t *testing.T) {
	path := scratchFile(t)
	n := start(t, Config{State: path, NoMining: true})
	tx := n.record(1)
	var reported error
	n.restart(Config{State: path, ChainID: 5, OnError: func(err error) { reported = err }})
	wantError(t, reported, ErrRejected, tx.Hash().Hex()+" was dropped: invalid chain id")
}

func TestUncheckedPoolAdmitsWhatCannotPay(t *testing.T) {
	n := start(t, Config{DisablePoolBalanceChecks: true, AutoImpersonate: true, NoMining: true})
	poor := Request{From: stranger, To: &bob, Value: big.NewInt(1)}
	fundedInTime := n.send(poor)
	check(t, n.SetBalance(stranger, gwei(1e9)))
	check(t, n.SetAutomine(true))
	equal(t, "mined", n.mined(fundedInTime), true)

	drops := n.Subscribe(Drops)
	check(t, n.SetBalance(stranger, common.Big0))
	hash := must(n.Send(t.Context(), poor))
	equal(t, "the drop", must(drops.Next(t.Context())).Dropped.Hash(), hash)
	n.send(Request{To: &bob, GasPrice: big.NewInt(100)})
	equal(t, "height and waiting, after too low an offer", fmt.Sprint(n.Head().Number(), n.Info().Pending), "1 1")
}
