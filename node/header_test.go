package node

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// blobs is a transaction with only the hashes of its blobs, which is quick to check.
func blobs(count int) Request {
	return Request{From: alice, To: &bob, Gas: new(params.TxGas), BlobHashes: slices.Repeat([]common.Hash{{1}}, count)}
}

// reopened closes n, and starts a node on its dump.
func (n testNode) reopened(t *testing.T, config Config) testNode {
	t.Helper()
	check(t, n.Close())
	config.LoadState = n.config.DumpState
	again := start(t, config)
	equal(t, "head", again.Head().Hash, n.Head().Hash)
	return again
}

func TestFreeBlobsLeaveAChainThatOpens(t *testing.T) {
	n := start(t, Config{Hardfork: BPO2, DisableFee: true, NoMining: true, DumpState: t.TempDir()})
	for range 20 { // each block is 7 blobs over the target
		for _, count := range []int{6, 6, 6, 3} {
			n.send(blobs(count))
		}
		n.mineBlocks(1)
	}
	equal(t, "blobs in a block", *n.Head().Header.BlobGasUsed, 21*params.BlobTxBlobGasPerBlob)
	n = n.reopened(t, Config{Hardfork: Cancun}) // whose fee rises fastest
	equal(t, "blob fee once fees are on", n.send(blobs(1)).Receipt.BlobGasPrice.String(), "1")
}

func TestEveryHeaderThatOpensHasAChildThatOpens(t *testing.T) {
	dearest := new(big.Int).Sub(new(big.Int).Lsh(common.Big1, 255), common.Big1)
	for _, fork := range hardforks {
		r := newRules(ruleChoice{ChainID: 1, Hardfork: fork})
		for _, limit := range []uint64{0, 1, 2, 3, params.TxGas, math.MaxUint64} {
			for _, fee := range []*big.Int{common.Big0, common.Big1, dearest} {
				for _, blobGas := range []uint64{0, 499_999_999, 900_000_000, math.MaxUint64} {
					p := nextBlock{BaseFee: fee, GasLimit: limit}
					h := r.newHeader(p)
					h.Number, h.GasUsed, h.ExcessBlobGas, h.BlobGasUsed = common.Big1, limit, &blobGas, new(min(blobGas, 1<<20))
					check(t, checkHeader(h))
					p.BaseFee = r.baseFeeAfter(h)
					check(t, checkNextBlock(p))
					child := r.childHeader(&Block{Header: h, rules: r}, p, maxTime)
					check(t, checkHeader(child))
					equal(t, "blob fees fit a word", max(r.blobFee(h).BitLen(), r.blobFee(child).BitLen()) <= 256, true)
				}
			}
		}
	}
}

func TestAChainAtItsBoundsOpensAndMinesOn(t *testing.T) {
	n := start(t, Config{Number: maxHeight, Timestamp: new(uint64(maxTime)), DisableBlockGasLimit: true, DumpState: t.TempDir()})
	n.record(1)
	n.send(Request{Data: []byte{0xfe}, Gas: new(uint64(math.MaxUint64)), GasPrice: gwei(1), From: n.fund(stranger)})
	for _, limit := range []uint64{0, 1, DefaultGasLimit} {
		check(t, n.SetBlockGasLimit(limit))
		n.mineBlocks(2)
	}
	n = n.reopened(t, Config{})
	equal(t, "number", n.record(2).Block.Number(), maxHeight+9)
}

func TestABaseFeeThatGrowsForEverOpens(t *testing.T) {
	n := start(t, Config{GasLimit: params.TxGas, BaseFee: new(big.Int).Sub(new(big.Int).Lsh(common.Big1, feeBits), common.Big1), DumpState: t.TempDir()})
	var err error
	for err == nil { // until no balance can pay
		_, err = n.Send(t.Context(), Request{From: n.fund(stranger), To: &bob, Gas: new(params.TxGas), Type: new(uint8(types.LegacyTxType))})
	}
	wantError(t, err, ErrRejected, "insufficient funds")
	equal(t, "bits of the base fee", n.Info().BaseFee.BitLen(), 242)
	n.reopened(t, Config{}).mineBlocks(1)
}

// fund gives an account the largest balance, and impersonates it.
func (n testNode) fund(account common.Address) common.Address {
	check(n.t, n.SetBalance(account, common.MaxHash.Big()))
	check(n.t, n.Impersonate(account))
	return account
}
