package node

import (
	"cmp"
	"fmt"
	"math/big"
	"sync/atomic"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/trie"

	"github.com/tatami/tatami/node/internal/ledger"
)

// Block is a block with the outcome of its transactions.
type Block struct {
	Header  *types.Header
	Hash    common.Hash
	Txs     []*Tx
	Pending bool // it is what would be mined next, and not on the chain

	rules       *rules
	states      *atomic.Pointer[states] // holds nil once pruned
	genesisLogs []*types.Log            // only in a chain's first block
}

// states are the state that a block left, and the one it started from: its
// parent's, with any cheats made since.
type states struct {
	start, end ledger.State
	replayable bool // start is known
}

// Tx is a transaction, in the pool or in a block.
type Tx struct {
	*types.Transaction // without its blobs

	From    common.Address       // the signature does not give it for an impersonated sender
	Sidecar *types.BlobTxSidecar // its blobs, if it came with them
	Block   *Block               // nil in the pool
	Receipt *types.Receipt       // nil in the pool
	Err     string               // the EVM's error, if it failed
	Output  []byte               // its revert data; in a simulation, its return data too
	Console []string             // the lines that it gave to console.log

	arrival uint64 // its place in the order of arrival in the pool
}

func newBlock(header *types.Header, txs []*Tx, r *rules, s *states) *Block {
	b := &Block{Header: header, Hash: header.Hash(), Txs: txs, rules: r, states: new(atomic.Pointer[states])}
	b.states.Store(s)
	b.adoptTxs()
	return b
}

// Number is the block's height.
func (b *Block) Number() uint64 { return b.Header.Number.Uint64() }

// Eth returns the block as go-ethereum's type.
func (b *Block) Eth() *types.Block {
	return types.NewBlockWithHeader(b.Header).WithBody(types.Body{Transactions: transactions(b.Txs), Withdrawals: types.Withdrawals{}})
}

// Logs returns the logs of all its transactions.
func (b *Block) Logs() []*types.Log {
	var logs []*types.Log
	for _, tx := range b.Txs {
		logs = append(logs, tx.Receipt.Logs...)
	}
	return logs
}

func transactions(txs []*Tx) types.Transactions {
	list := make(types.Transactions, len(txs))
	for i, tx := range txs {
		list[i] = tx.Transaction
	}
	return list
}

// adoptTxs fills in all that a receipt says beyond its status, cumulative gas,
// bloom and the content of its logs.
func (b *Block) adoptTxs() {
	var gas uint64
	var logIndex uint
	for i, tx := range b.Txs {
		r := tx.Receipt
		tx.Block = b
		r.Type, r.TxHash, r.TransactionIndex = tx.Type(), tx.Hash(), uint(i)
		r.BlockHash, r.BlockNumber = b.Hash, b.Header.Number
		r.GasUsed, gas = r.CumulativeGasUsed-gas, r.CumulativeGasUsed
		r.EffectiveGasPrice = new(big.Int)
		if !b.rules.Free {
			r.EffectiveGasPrice = effectivePrice(tx.GasFeeCap(), tx.GasTipCap(), b.Header.BaseFee)
		}
		if tx.To() == nil {
			r.ContractAddress = crypto.CreateAddress(tx.From, tx.Nonce())
		}
		if tx.Type() == types.BlobTxType {
			r.BlobGasUsed, r.BlobGasPrice = tx.BlobGas(), b.rules.chargedBlobFee(b.Header)
		}
		if r.Logs == nil {
			r.Logs = []*types.Log{}
		}
		for _, log := range r.Logs {
			log.BlockNumber, log.BlockHash, log.BlockTimestamp = b.Number(), b.Hash, b.Header.Time
			log.TxHash, log.TxIndex, log.Index = r.TxHash, uint(i), logIndex
			logIndex++
		}
	}
}

func (r *rules) chargedBlobFee(header *types.Header) *big.Int {
	if r.Free {
		return new(big.Int)
	}
	return r.blobFee(header)
}

func effectivePrice(feeCap, tip, baseFee *big.Int) *big.Int {
	price := new(big.Int).Add(baseFee, tip)
	if price.Cmp(feeCap) > 0 {
		return feeCap
	}
	return price
}

// newHeader returns the header of an empty block with no place on a chain yet.
func (r *rules) newHeader(p plan) *types.Header {
	h := &types.Header{
		UncleHash: types.EmptyUncleHash, TxHash: types.EmptyTxsHash, ReceiptHash: types.EmptyReceiptsHash,
		WithdrawalsHash: &types.EmptyWithdrawalsHash, Difficulty: common.Big0,
		Coinbase: p.Coinbase, GasLimit: p.GasLimit, BaseFee: p.BaseFee,
	}
	if r.Free {
		h.BaseFee = common.Big0
	}
	if r.IsCancun {
		h.BlobGasUsed, h.ExcessBlobGas, h.ParentBeaconRoot = new(uint64), new(uint64), new(common.Hash)
	}
	if r.IsPrague {
		h.RequestsHash = &types.EmptyRequestsHash
	}
	return h
}

// childHeader returns the header of an empty child of parent, less its state root.
func (r *rules) childHeader(parent *Block, p plan, time uint64) *types.Header {
	h := r.newHeader(p)
	h.ParentHash, h.Number, h.Time = parent.Hash, new(big.Int).SetUint64(parent.Number()+1), time
	h.MixDigest = randaoAfter(parent.Hash)
	if p.PrevRandao != nil {
		h.MixDigest = *p.PrevRandao
	}
	if r.IsCancun {
		*h.ExcessBlobGas = eip4844.CalcExcessBlobGas(r.chain, parent.Header, time)
	}
	return h
}

func randaoAfter(parent common.Hash) common.Hash { return crypto.Keccak256Hash(parent[:]) }

// commitTo makes header commit to txs, which have their receipts.
func commitTo(header *types.Header, txs []*Tx) {
	if len(txs) == 0 {
		return
	}
	receipts := make(types.Receipts, len(txs))
	for i, tx := range txs {
		receipts[i] = tx.Receipt
		if header.BlobGasUsed != nil {
			*header.BlobGasUsed += tx.BlobGas()
		}
	}
	hasher := trie.NewStackTrie(nil)
	header.TxHash = types.DeriveSha(transactions(txs), hasher)
	header.ReceiptHash = types.DeriveSha(receipts, hasher)
	header.Bloom = types.MergeBloom(receipts)
	header.GasUsed = receipts[len(txs)-1].CumulativeGasUsed
}

// BlockRef names a block. The zero value is Latest.
type BlockRef struct {
	kind   refKind
	number uint64
	hash   common.Hash
}

type refKind string

const (
	byNumber refKind = "number"
	byHash   refKind = "hash"
)

// The block tags.
var (
	Latest    = BlockRef{}
	Pending   = BlockRef{kind: "pending"}
	Earliest  = BlockRef{kind: "earliest"}
	Safe      = BlockRef{kind: "safe"}
	Finalized = BlockRef{kind: "finalized"}
)

// AtNumber names the block at a height.
func AtNumber(number uint64) BlockRef { return BlockRef{kind: byNumber, number: number} }

// AtHash names the block with a hash.
func AtHash(hash common.Hash) BlockRef { return BlockRef{kind: byHash, hash: hash} }

func (r BlockRef) String() string {
	switch r.kind {
	case byNumber:
		return fmt.Sprint(r.number)
	case byHash:
		return r.hash.Hex()
	default:
		return string(cmp.Or(r.kind, "latest"))
	}
}
