// Package format holds the records that the node's store and state files are made of, and reads and writes the state
// file. The records' RLP is what users have on disk: one may gain an optional field at its end, and any other change
// needs a migration.
package format

import (
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node/internal/ledger"
)

// Block is one block of a chain.
type Block struct {
	Hash common.Hash
	Time uint64
	Body *Body `rlp:"nil"` // nil in an empty block whose header follows from its parent's: see RepeatHeader
}

// Body is a block's content.
type Body struct {
	Header *types.Header
	Rules  Rules
	Txs    []MinedTx
	// Undo leads from the block's last state to its first, and from there to its parent's last. It is shorter where
	// those were not kept.
	Undo        []ledger.Diff
	GenesisLogs []*types.Log // only in the first block
	Origin      Origin       `rlp:"optional"`
	Fork        *Fork        `rlp:"optional"` // only in the first block of a fork, which is the one that it is pinned to
}

// Fork says which remote chain a fork lies on. It has no URL, as that may hold a key.
type Fork struct {
	ChainID     uint64
	Transaction common.Hash // the one that it was forked at, or zero
}

// Rules is all that decides how a block runs, beyond its header and its starting state.
type Rules struct {
	ChainID  uint64
	Hardfork string
	Engine   string
	Free     bool // nobody pays for gas

	CodeSizeLimit uint64 `rlp:"optional"`
	MemoryLimit   uint64 `rlp:"optional"`
	Signatures    string `rlp:"optional"` // the impersonated ones that the block used, each followed by its signer
	Twins         uint64 `rlp:"optional"` // which twins the node had as Go; 0 in the first release
}

// Origin says where a block was mined. One from anvil keeps the hash, parent hash and state root that anvil gave it,
// which need not be those of its header, its parent and its state here.
type Origin uint8

const (
	MinedHere Origin = iota
	Imported
	ImportedWithoutReplay // its hardfork is unknown to the node, or it lacks some of its transactions
	Remote                // on the chain that a fork lies on, which has its transactions
)

// Tx is a transaction, in the pool or in a block.
type Tx struct {
	Raw     []byte // with its blobs
	From    common.Address
	Arrival uint64
	Hash    *common.Hash `rlp:"optional"` // only if it is not the hash of Raw
}

// MinedTx is a transaction with its outcome.
type MinedTx struct {
	Tx            Tx
	Status        uint64
	CumulativeGas uint64
	Logs          []*types.Log
	Err           string
	Output        []byte
	Console       []string
	GasUsed       uint64 `rlp:"optional"` // only where CumulativeGas may not tell it, as the block lacks a transaction
}

// RandaoAfter is the PREVRANDAO of a block whose parent has this hash, unless a cheat sets another.
func RandaoAfter(parent common.Hash) common.Hash { return crypto.Keccak256Hash(parent[:]) }

// RepeatHeader returns the header of an empty block that repeats the empty block like, in all but its place and time.
func RepeatHeader(like *types.Header, parent common.Hash, number, time uint64) *types.Header {
	header := *like
	header.ParentHash, header.MixDigest = parent, RandaoAfter(parent)
	header.Number, header.Time = new(big.Int).SetUint64(number), time
	return &header
}

// RepeatBody returns the body that such a block has when it stands on its own. It leaves the state as it finds it.
func RepeatBody(like *Body, parent common.Hash, number, time uint64) *Body {
	return &Body{Header: RepeatHeader(like.Header, parent, number, time), Rules: like.Rules, Undo: make([]ledger.Diff, 2)}
}
