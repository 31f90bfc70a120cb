package origin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
)

// Header is a remote block's header. Number and Difficulty are never nil.
type Header struct {
	*types.Header
	// Hash is the provider's: not every chain hashes its headers as Ethereum does.
	Hash common.Hash
}

func (h *Header) height() uint64 { return h.Number.Uint64() }

// Block is a remote block with its transactions.
type Block struct {
	Header
	Txs []Tx
}

// Tx is a remote transaction.
type Tx struct {
	// Transaction is, for a type that Ethereum lacks, an unsigned legacy one with the same call and no price.
	*types.Transaction
	Hash    common.Hash
	From    common.Address
	Foreign bool     // of such a type, as an OP Stack deposit is
	Mint    *big.Int // the ether that a deposit creates, or nil
}

// parseHeader needs only the members that every chain has, where go-ethereum's decoder needs all of Ethereum's.
func parseHeader(raw json.RawMessage) (*Header, error) {
	h, err := decode[struct {
		Hash, ParentHash, Sha3Uncles, StateRoot, TransactionsRoot, ReceiptsRoot, MixHash common.Hash
		WithdrawalsRoot, ParentBeaconBlockRoot, RequestsHash                             *common.Hash
		Number, BlobGasUsed, ExcessBlobGas                                               *hexutil.Uint64
		GasLimit, GasUsed, Timestamp                                                     hexutil.Uint64
		Difficulty, BaseFeePerGas                                                        *hexutil.Big
		LogsBloom, ExtraData                                                             hexutil.Bytes
		Miner                                                                            common.Address
		Nonce                                                                            string
	}](raw)
	if err != nil || h.Number == nil || h.Hash == (common.Hash{}) {
		return nil, cmp.Or(err, errors.New("a block needs a number and a hash"))
	}
	header := &types.Header{
		ParentHash: h.ParentHash, UncleHash: h.Sha3Uncles, Coinbase: h.Miner, Root: h.StateRoot, TxHash: h.TransactionsRoot,
		ReceiptHash: h.ReceiptsRoot, Difficulty: cmp.Or(h.Difficulty.ToInt(), new(big.Int)), Number: new(big.Int).SetUint64(uint64(*h.Number)),
		GasLimit: uint64(h.GasLimit), GasUsed: uint64(h.GasUsed), Time: uint64(h.Timestamp), Extra: h.ExtraData, MixDigest: h.MixHash,
		BaseFee: h.BaseFeePerGas.ToInt(), WithdrawalsHash: h.WithdrawalsRoot, BlobGasUsed: (*uint64)(h.BlobGasUsed),
		ExcessBlobGas: (*uint64)(h.ExcessBlobGas), ParentBeaconRoot: h.ParentBeaconBlockRoot, RequestsHash: h.RequestsHash,
	}
	copy(header.Bloom[:], h.LogsBloom)
	copy(header.Nonce[:], common.LeftPadBytes(common.FromHex(h.Nonce), len(header.Nonce)))
	return &Header{header, h.Hash}, nil
}

// headerNumbered is parseHeader for a block that was asked for by its number.
func headerNumbered(number uint64) func(json.RawMessage) (*Header, error) {
	return func(raw json.RawMessage) (*Header, error) {
		h, err := parseHeader(raw)
		if err == nil && h.height() != number {
			return nil, fmt.Errorf("it is block %d, not %d", h.height(), number)
		}
		return h, err
	}
}

func blockNumbered(number uint64) func(json.RawMessage) (*Block, error) {
	return func(raw json.RawMessage) (*Block, error) {
		header, err := headerNumbered(number)(raw)
		if err != nil {
			return nil, err
		}
		body, err := decode[struct{ Transactions []json.RawMessage }](raw)
		block := &Block{Header: *header, Txs: make([]Tx, len(body.Transactions))}
		for i := 0; err == nil && i < len(block.Txs); i++ {
			block.Txs[i], err = parseTx(body.Transactions[i])
		}
		return block, err
	}
}

func parseTx(raw json.RawMessage) (Tx, error) {
	in, err := decode[struct {
		Hash             common.Hash
		From             common.Address
		To               *common.Address
		Type, Nonce, Gas hexutil.Uint64
		Value, Mint      *hexutil.Big
		Input            hexutil.Bytes
	}](raw)
	if err != nil || in.Hash == (common.Hash{}) {
		return Tx{}, cmp.Or(err, errors.New("a transaction needs a hash"))
	}
	tx := Tx{Hash: in.Hash, From: in.From, Mint: in.Mint.ToInt()}
	if in.Type <= types.SetCodeTxType {
		if tx.Transaction = ethereumTx(raw); tx.Transaction != nil {
			return tx, nil
		}
	}
	tx.Foreign = true
	tx.Transaction = types.NewTx(&types.LegacyTx{Nonce: uint64(in.Nonce), To: in.To, Gas: uint64(in.Gas), Value: in.Value.ToInt(), Data: in.Input})
	return tx, nil
}

// ethereumTx decodes a transaction of one of Ethereum's types, or returns nil. A signature that cannot be one, as
// dev chains give an impersonated sender, is left out.
func ethereumTx(raw json.RawMessage) *types.Transaction {
	if tx, err := decode[*types.Transaction](raw); err == nil {
		return tx
	}
	members, _ := decode[map[string]any](raw) // parseTx has seen that it is an object
	members["v"], members["r"], members["s"], members["yParity"] = "0x0", "0x0", "0x0", nil
	unsigned, _ := json.Marshal(members)
	if tx, err := decode[*types.Transaction](unsigned); err == nil {
		return tx
	}
	return nil
}

// placement is where a transaction or its receipt says that it was mined.
type placement struct {
	BlockNumber      *hexutil.Uint64 // nil while it is pending
	TransactionIndex hexutil.Uint
}
