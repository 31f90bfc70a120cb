package node

import (
	"math/big"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

func TestParallelSendsFromOneAccountAllHaveReceipts(t *testing.T) {
	n := start(t, Config{})
	var wg sync.WaitGroup
	for range 200 {
		wg.Go(func() {
			hash, err := n.Send(t.Context(), Request{From: alice, To: &bob})
			if err != nil || n.tx(hash).Receipt == nil {
				t.Errorf("no receipt right after the send: %v", err)
			}
		})
	}
	wg.Wait()
	equal(t, "nonce", must(n.Nonce(t.Context(), alice, Latest)), 200)
	n.checkLinks()
}

func TestShuffledBurstsAreAllMined(t *testing.T) {
	n := start(t, Config{GasLimit: 500_000}) // so that a filled gap needs several blocks
	random := rand.New(rand.NewPCG(1, 2))
	for burst := range uint64(3) {
		var wg sync.WaitGroup
		for _, i := range random.Perm(30) {
			wg.Go(func() { must(n.SendRaw(t.Context(), signed(0, burst*30+uint64(i)))) })
		}
		wg.Wait()
		equal(t, "nonce", must(n.Nonce(t.Context(), alice, Latest)), (burst+1)*30)
	}
}

func TestRefusalsHaveTheWordsThatClientsMatch(t *testing.T) {
	n := start(t, Config{})
	must(n.SendRaw(t.Context(), signed(0, 0)))
	must(n.SendRaw(t.Context(), signed(0, 5)))
	type edit = func(*types.DynamicFeeTx)
	for want, c := range map[string]struct {
		nonce uint64
		edit  edit
	}{
		"nonce too low":                              {0, func(*types.DynamicFeeTx) {}},
		"transaction already imported":               {5, func(*types.DynamicFeeTx) {}},
		"replacement transaction underpriced":        {5, func(tx *types.DynamicFeeTx) { tx.Gas++ }},
		"insufficient funds for gas * price + value": {1, func(tx *types.DynamicFeeTx) { tx.Value = n.Info().DevBalance }},
		"max fee per gas less than block base fee":   {1, func(tx *types.DynamicFeeTx) { tx.GasFeeCap, tx.GasTipCap = common.Big1, common.Big1 }},
		"max priority fee per gas higher than max":   {1, func(tx *types.DynamicFeeTx) { tx.GasTipCap = gwei(101) }},
		"intrinsic gas too low":                      {1, func(tx *types.DynamicFeeTx) { tx.Gas = params.TxGas }},
		"intrinsic gas too high":                     {1, func(tx *types.DynamicFeeTx) { tx.Gas = DefaultGasLimit + 1 }},
		"invalid chain id":                           {1, func(tx *types.DynamicFeeTx) { tx.ChainID = common.Big1 }},
		"max initcode size exceeded":                 {1, func(tx *types.DynamicFeeTx) { tx.To, tx.Data, tx.Gas = nil, make([]byte, 50_000), 1e6 }},
	} {
		wantError(t, errorOf(n.SendRaw(t.Context(), signed(0, c.nonce, c.edit))), ErrRejected, want)
	}
	equal(t, "height", n.Head().Number(), 1)

	better := signed(0, 5, func(tx *types.DynamicFeeTx) { tx.GasFeeCap = gwei(101) })
	must(n.SendRaw(t.Context(), better))
	equal(t, "replaced", n.tx(signed(0, 5).Hash()), nil)
	equal(t, "by nonce", n.txByNonce(alice, 5).Hash(), better.Hash())
	check(t, n.SetNonce(alice, 5))
	equal(t, "mined once a cheat closes the gap", n.Head().Txs[0].Hash(), better.Hash())
}

func TestFullPoolRefusesButStillDrains(t *testing.T) {
	n := start(t, Config{PoolSize: 2})
	must(n.SendRaw(t.Context(), signed(0, 1)))
	must(n.SendRaw(t.Context(), signed(0, 2)))
	wantError(t, errorOf(n.SendRaw(t.Context(), signed(0, 3))), ErrRejected, "--max-pool")
	must(n.SendRaw(t.Context(), signed(0, 0)))
	equal(t, "mined", len(n.Head().Txs), 3)
}

func TestPoolIsBoundedInBytes(t *testing.T) {
	n := start(t, Config{NoMining: true})
	first, second := signed(0, 0), signed(0, 1)
	check(t, n.set(func(d *draft) { d.pool.bytes = maxPoolBytes - first.Size() }))
	must(n.SendRaw(t.Context(), first))
	wantError(t, errorOf(n.SendRaw(t.Context(), second)), ErrRejected, "512 MiB")
	n.mineBlocks(1)
	check(t, n.DropAllTransactions())
	must(n.SendRaw(t.Context(), second))
}

func TestGasCapOfOsakaIsOptional(t *testing.T) {
	large := signed(0, 0, func(tx *types.DynamicFeeTx) { tx.Gas = 20_000_000 })
	must(start(t, Config{}).SendRaw(t.Context(), large))
	wantError(t, errorOf(start(t, Config{EnableTxGasLimit: true}).SendRaw(t.Context(), large)), ErrIntrinsicGasHigh, "16777216")
}

func TestRequestsGetTheTypeThatCarriesTheirFields(t *testing.T) {
	n := start(t, Config{})
	list := types.AccessList{{Address: stranger}}
	for _, c := range []struct {
		request Request
		want    uint8
	}{
		{Request{}, 2},
		{Request{GasPrice: gwei(2)}, 0},
		{Request{Type: new(uint8(0))}, 0},
		{Request{Type: new(uint8(1))}, 1},
		{Request{GasPrice: gwei(2), AccessList: list}, 1},
		{Request{AccessList: list}, 2},
		{Request{MaxFeePerGas: big.NewInt(params.GWei - 1)}, 2},
		{Request{MaxPriorityFeePerGas: gwei(50)}, 2},
	} {
		c.request.To = &bob
		tx := n.send(c.request)
		equal(t, "type", tx.Type(), c.want)
		equal(t, "signer", must(types.Sender(types.LatestSigner(n.ChainConfig()), tx.Transaction)), alice)
	}
	wantError(t, errorOf(n.Send(t.Context(), Request{From: alice, GasPrice: gwei(1), MaxFeePerGas: gwei(1)})), ErrInvalid, "both gasPrice")
	wantError(t, errorOf(n.Send(t.Context(), Request{From: alice, Value: big.NewInt(-1)})), ErrInvalid, "value")
	wantError(t, errorOf(n.Fill(t.Context(), Request{From: alice, To: &reverter})), nil, "execution reverted")
	unprotected := types.MustSignNewTx(dev[1].Key, types.HomesteadSigner{}, &types.LegacyTx{Gas: params.TxGas, GasPrice: gwei(2), To: &alice})
	equal(t, "sender without a chain id", n.tx(must(n.SendRaw(t.Context(), unprotected))).From, bob)
}

// The hash is the one that anvil 1.7.1 gives the same request.
func TestFilledTransactionIsAnvils(t *testing.T) {
	tx := start(t, Config{}).send(Request{To: &bob})
	equal(t, "hash", tx.Hash().Hex(), "0x5f1c24b34378a21e722b114f2581e5b055c88abdf90204d39cfe9d08c7ef6937")
}

func TestImpersonatedSendersGetTheirOwnHashes(t *testing.T) {
	n := start(t, Config{NoMining: true})
	request := Request{From: stranger, To: &bob, GasPrice: gwei(2)}
	wantError(t, errorOf(n.Send(t.Context(), request)), ErrNoSigner, stranger.Hex())
	hashes := map[common.Hash]common.Address{}
	for _, request.From = range []common.Address{stranger, recorder} { // a contract too
		check(t, n.Impersonate(request.From))
		check(t, n.SetBalance(request.From, gwei(1e9)))
		hashes[n.send(request).Hash()] = request.From
		check(t, n.StopImpersonating(request.From))
	}
	equal(t, "mined", len(n.mineBlocks(1).Txs), 2)
	equal(t, "hashes", len(hashes), 2)
	for hash, from := range hashes {
		tx := n.tx(hash)
		equal(t, "hash of the raw bytes", crypto.Keccak256Hash(must(tx.MarshalBinary())), hash)
		equal(t, "sender", tx.From, from)
		check(t, new(types.Transaction).UnmarshalJSON(must(tx.MarshalJSON())))
	}
	wantError(t, errorOf(n.Send(t.Context(), request)), ErrNoSigner, "")
	check(t, n.SetAutoImpersonate(true))
	n.send(request)
}

func TestDisableFeeChargesNobody(t *testing.T) {
	n := start(t, Config{DisableFee: true, AutoImpersonate: true})
	equal(t, "gas price", n.GasPrice().Sign(), 0)
	for _, tx := range []*Tx{n.send(Request{From: stranger, To: &recorder, GasPrice: gwei(5)}), n.record(1)} {
		equal(t, "status", tx.Receipt.Status, types.ReceiptStatusSuccessful)
		equal(t, "price", tx.Receipt.EffectiveGasPrice.Sign(), 0)
	}
	equal(t, "balance", n.balance(alice, Latest), n.Info().DevBalance.String())
}

func TestDelegation(t *testing.T) {
	authorization := must(types.SignSetCode(dev[1].Key, types.SetCodeAuthorization{ChainID: *uint256.NewInt(DefaultChainID), Address: recorder}))
	request := Request{From: alice, To: &bob, Data: word(5).Bytes(), AuthorizationList: []types.SetCodeAuthorization{authorization}}
	n := start(t, Config{})
	stale := n.send(Request{From: bob, To: &alice, Nonce: new(uint64(1))})
	n.send(request)
	equal(t, "the authority's slot", n.slot(bob, 5, Latest), 1)
	equal(t, "its next transaction, which the authorization made ready", n.tx(stale.Hash()).Block.Number(), 2)
	wantError(t, errorOf(start(t, Config{Hardfork: Cancun}).Send(t.Context(), request)), ErrRejected, "Prague")
}

func TestBlobTransaction(t *testing.T) {
	n := start(t, Config{})
	request := Request{From: alice, To: &bob, Blobs: []kzg4844.Blob{{1, 2, 3}}}
	raw := must(n.SignTransaction(t.Context(), request))
	forged := raw.BlobTxSidecar().Copy()
	forged.Blobs[0][1]++
	wantError(t, errorOf(n.SendRaw(t.Context(), raw.WithBlobTxSidecar(forged))), ErrRejected, "invalid blobs")

	tx := n.tx(must(n.SendRaw(t.Context(), raw)))
	equal(t, "blob gas", *tx.Block.Header.BlobGasUsed, params.BlobTxBlobGasPerBlob)
	equal(t, "blob gas price", tx.Receipt.BlobGasPrice.Uint64(), 1)
	equal(t, "sidecar in the block", tx.BlobTxSidecar(), nil)
	other := start(t, Config{Number: 5})
	check(t, other.LoadState(must(n.DumpState(false))))
	equal(t, "blob after a load", must(other.Blob(t.Context(), tx.BlobHashes()[0]))[2], 3)
	wantError(t, errorOf(start(t, Config{Hardfork: Shanghai}).Send(t.Context(), request)), ErrRejected, "Cancun")
}

func TestFees(t *testing.T) {
	n := start(t, Config{NoMining: true})
	for i, tip := range []int64{3, 1, 2} {
		n.send(Request{From: dev[i].Address, To: &bob, MaxPriorityFeePerGas: gwei(tip)})
	}
	n.mineBlocks(1)
	history := must(n.FeeHistory(t.Context(), 5, Latest, []float64{0, 50, 100}))
	equal(t, "oldest", history.Oldest, 0)
	equal(t, "base fees", len(history.BaseFee), 3)
	equal(t, "the first block's", history.BaseFee[1].Cmp(gwei(1)), 0)
	equal(t, "the next block's", history.BaseFee[2].Int64(), 875_525_000)
	equal(t, "gas price", n.GasPrice().Int64(), 1_875_525_000)
	for i, reward := range history.Reward[1] {
		equal(t, "reward", reward.Cmp(gwei(int64(i+1))), 0)
	}
	wantError(t, errorOf(n.FeeHistory(t.Context(), 1, Latest, []float64{50, 10})), ErrInvalid, "percentiles")

	check(t, n.SetMinGasPrice(gwei(9)))
	wantError(t, errorOf(n.Send(t.Context(), Request{From: alice, To: &bob, GasPrice: gwei(8)})), ErrRejected, "minimum gas price")
	equal(t, "filled fee cap", n.send(Request{To: &bob}).GasFeeCap().Cmp(gwei(9)), 0)
	check(t, n.SetNextBaseFee(new(big.Int)))
	check(t, n.SetBlockGasLimit(params.TxGas))
	equal(t, "base fee after a full free block", n.mineBlocks(2).Header.BaseFee.Sign(), 0)
	equal(t, "configured gas price", start(t, Config{GasPrice: gwei(4)}).GasPrice().Cmp(gwei(4)), 0)
}
