package node

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/holiman/uint256"
)

// replayed traces a mined transaction, and describes how it ended and what its outermost frame returned.
func (n testNode) replayed(tx *Tx) string {
	n.t.Helper()
	var end string
	check(n.t, n.TraceTransaction(n.t.Context(), tx.Hash(), func(TraceInfo) (*tracing.Hooks, error) {
		return &tracing.Hooks{
			OnExit:  func(_ int, output []byte, _ uint64, err error, _ bool) { end = fmt.Sprintf("%.32x %v", output, err) },
			OnTxEnd: func(r *types.Receipt, _ error) { equal(n.t, "gas of the replay", r.GasUsed, tx.Receipt.GasUsed) },
		}, nil
	}))
	return end
}

func TestEachBlockRemembersItsLimits(t *testing.T) {
	dir := t.TempDir()
	var txs []*Tx
	var ends []string
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{CodeSizeLimit: 30_000}, ""},
		{Config{}, "max code size exceeded"},
		{Config{DisableCodeSizeLimit: true}, ""},
		{Config{DisableCodeSizeLimit: true, MemoryLimit: 29_999}, "memory limit exceeded"},
		{Config{CodeSizeLimit: 29_999}, "max code size exceeded"},
	} {
		c.config.Dir = dir
		n := start(t, c.config)
		request := Request{From: alice, Data: program.New().Return(0, 30_000).Bytes()}
		if _, err := n.EstimateGas(t.Context(), request, Latest, Overrides{}); c.want != "" {
			wantError(t, err, nil, c.want)
		}
		tx := n.send(request)
		if (tx.Err == "") != (c.want == "") {
			t.Fatalf("the creation ended with %q, want %q", tx.Err, c.want)
		}
		txs, ends = append(txs, tx), append(ends, n.replayed(tx))
		for i, old := range txs {
			equal(t, "replay", n.replayed(old), ends[i])
		}
		check(t, n.Close())
	}
	wantError(t, errorOf(New(Config{CodeSizeLimit: 1, DisableCodeSizeLimit: true})), ErrInvalid, "conflicts")
}

func TestInitCodeMayBeTwiceTheLimit(t *testing.T) {
	for _, fork := range hardforks {
		n := start(t, Config{Hardfork: fork, CodeSizeLimit: 30_000})
		equal(t, "status", n.send(Request{Data: make([]byte, 60_000)}).Receipt.Status, types.ReceiptStatusSuccessful)
		long := Request{From: alice, Data: make([]byte, 60_001)}
		for _, err := range []error{errorOf(n.Call(t.Context(), long, Latest, Overrides{})), errorOf(n.Send(t.Context(), long))} {
			if fork.Before(Shanghai) {
				check(t, err)
			} else {
				wantError(t, err, vm.ErrMaxInitCodeSizeExceeded, "limit 60000")
			}
		}
	}
}

func TestHardforkNames(t *testing.T) {
	for name, want := range map[string]Hardfork{"London": London, "grayGlacier": London, "merge": Paris, "latest": Osaka} {
		equal(t, name, must(ParseHardfork(name)), want)
		equal(t, name+" is before Shanghai", Hardfork(name).Before(Shanghai), want != Osaka)
	}
	equal(t, "an empty name is before Shanghai", Hardfork("").Before(Shanghai), false)
	wantError(t, errorOf(ParseHardfork("berlin")), ErrInvalid, "london")
}

func TestAStoreMayChangeHardfork(t *testing.T) {
	dir, randomness := t.TempDir(), Request{Data: program.New().Op(vm.DIFFICULTY).Push(0).Op(vm.MSTORE).Return(1, 31).Bytes(), Gas: new(uint64(100_000))}
	var txs []*Tx
	var ends []string
	for _, fork := range []Hardfork{London, Osaka, Paris, Cancun, London, Shanghai} {
		n := start(t, Config{Hardfork: fork, Dir: dir})
		check(t, n.SetPrevRandao(common.Hash{1: 7}))
		tx := n.send(randomness)
		txs, ends = append(txs, tx), append(ends, n.replayed(tx))
		equal(t, "PREVRANDAO", must(n.Code(t.Context(), tx.Receipt.ContractAddress, Latest))[0] == 7, fork != London)
		b := n.mineBlocks(3)
		equal(t, "withdrawals root", b.Header.WithdrawalsHash == nil, fork.Before(Shanghai))
		equal(t, "withdrawals", b.Eth().Withdrawals() == nil, fork.Before(Shanghai))
		n.checkLinks()
		for i, old := range txs {
			equal(t, "replay", n.replayed(old), ends[i])
		}
		check(t, n.Close())
	}
}

func TestImpersonatedSignatures(t *testing.T) {
	dir, ecrecover := t.TempDir(), common.Address{19: 1}
	n := start(t, Config{Dir: dir})
	forged := slices.Concat(word(0).Bytes(), word(2).Bytes(), []byte{28}) // an r of zero has no signer
	recovery := Request{To: &ecrecover, Data: slices.Concat(word(9).Bytes(), word(28).Bytes(), forged[:64])}
	delegation := func(nonce uint64) Request {
		return Request{To: &stranger, AuthorizationList: []types.SetCodeAuthorization{{Address: getter, Nonce: nonce, V: 1, S: *uint256.NewInt(2)}}}
	}
	txs := []*Tx{n.send(recovery), n.send(delegation(0))}

	wantError(t, n.ImpersonateSignature(forged[:64], stranger), ErrInvalid, "65 bytes")
	check(t, n.ImpersonateSignature(forged, stranger))
	check(t, n.ImpersonateSignature(make([]byte, 65), bob))
	check(t, n.SetChainID(5))
	for _, at := range []BlockRef{Earliest, Latest, Pending} {
		equal(t, "signer", common.BytesToAddress(must(n.Call(t.Context(), recovery, at, Overrides{}))), stranger)
	}
	txs = append(txs, n.send(recovery), n.send(delegation(0)), n.send(delegation(7)))
	equal(t, "code", string(must(n.Code(t.Context(), stranger, Latest))), string(types.AddressToDelegation(getter)))
	equal(t, "nonce, which a wrong one leaves alone", must(n.Nonce(t.Context(), stranger, Latest)), 1)
	equal(t, "bytes stored with a block", len(txs[2].Block.rules.Signatures), 85)
	equal(t, "bytes stored with a block that used none", len(n.record(1).Block.rules.Signatures), 0)
	check(t, n.ImpersonateSignature(forged, bob))
	txs = append(txs, n.send(recovery))

	returned := func(a common.Address) string { return fmt.Sprintf("%x <nil>", common.LeftPadBytes(a[:], 32)) }
	want := []string{" <nil>", " <nil>", returned(stranger), returned(common.Address{}), returned(common.Address{}), returned(bob)}
	for range 2 {
		for i, tx := range txs {
			equal(t, fmt.Sprint("replay ", i), n.replayed(tx), want[i])
		}
		check(t, n.Close())
		n = start(t, Config{Dir: dir})
		check(t, n.ImpersonateSignature(forged, alice))
	}
}
