package node

import (
	"cmp"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node/internal/format"
)

// Block is a block with the outcome of its transactions.
type Block struct {
	Header  *types.Header
	Hash    common.Hash
	Txs     []*Tx
	Pending bool // it is what would be mined next, and not on the chain

	rules       *rules
	states      *states      // only until it joins a chain, whose history then has them
	genesisLogs []*types.Log // only in a chain's first block
	fork        *format.Fork // only in a fork's first block
	hasUndo     bool         // it was decoded from a record with the way to the state that it started from
	origin      format.Origin
}

func newBlock(header *types.Header, txs []*Tx, r *rules, s *states) *Block {
	b := &Block{Header: header, Hash: header.Hash(), Txs: txs, rules: r, states: s}
	b.adoptTxs()
	return b
}

// Number is the block's height.
func (b *Block) Number() uint64 { return b.Header.Number.Uint64() }

// Remote reports whether the block is of the chain that a fork lies on: the pinned block, or one before it.
func (b *Block) Remote() bool { return b.origin == format.Remote }

// Eth returns the block as go-ethereum's type.
func (b *Block) Eth() *types.Block {
	body := types.Body{Transactions: transactions(b.Txs)}
	if b.Header.WithdrawalsHash != nil {
		body.Withdrawals = types.Withdrawals{}
	}
	return types.NewBlockWithHeader(b.Header).WithBody(body)
}

// BlobBaseFee is the price of blob gas in the block, under the rules that it was mined with. It is nil before Cancun.
func (b *Block) BlobBaseFee() *big.Int {
	if b.Header.ExcessBlobGas == nil {
		return nil
	}
	return b.rules.blobFee(b.Header)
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
