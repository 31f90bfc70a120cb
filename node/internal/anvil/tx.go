package anvil

import (
	"cmp"
	"errors"
	"math/big"
	"strings"
	"unicode"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/internal/jsonfile"
)

// Tx is a mined transaction.
type Tx struct {
	Data         *types.Transaction // with its blobs
	Hash         common.Hash        // anvil's, which for an impersonated one covers From too
	From         common.Address
	Impersonated bool // its signature is then no valid one

	Status, GasUsed, CumulativeGas uint64
	Logs                           []*types.Log
	Err                            string // the EVM's error, in go-ethereum's words where it has the same one
	RevertData                     []byte
}

// fileTx is a transaction or a wrapper of one. Since August 2024, the outermost says who was impersonated. Until
// November 2025, a wrapper gave the type.
type fileTx struct {
	Wrapped      *fileTx           `json:"transaction"`
	Impersonated *jsonfile.Address `json:"impersonated_sender"`

	Legacy  *fileTx   `json:"Legacy"`
	EIP2930 *fileTx   `json:"EIP2930"`
	EIP1559 *fileTx   `json:"EIP1559"`
	EIP4844 *fileTx   `json:"EIP4844"`
	EIP7702 *fileTx   `json:"EIP7702"`
	Deposit *struct{} `json:"Deposit"`

	Type           *quantity           `json:"type" required:""`
	ChainID        *amount             `json:"chainId"`
	Nonce          *quantity           `json:"nonce" required:""`
	Gas            *quantity           `json:"gas" required:""`
	GasLimit       *quantity           `json:"gasLimit"` // the older name of gas
	GasPrice       amount              `json:"gasPrice"`
	FeeCap         amount              `json:"maxFeePerGas"`
	TipCap         amount              `json:"maxPriorityFeePerGas"`
	To             *jsonfile.Address   `json:"to"`
	Value          *amount             `json:"value" required:""`
	Input          *jsonfile.Bytes     `json:"input" required:""`
	AccessList     types.AccessList    `json:"accessList"`
	Authorizations []fileAuthorization `json:"authorizationList"`

	BlobFeeCap  amount               `json:"maxFeePerBlobGas"`
	BlobHashes  []common.Hash        `json:"blobVersionedHashes"`
	Blobs       []kzg4844.Blob       `json:"blobs"`
	Commitments []kzg4844.Commitment `json:"commitments"`
	Proofs      []kzg4844.Proof      `json:"proofs"`
	CellProofs  []kzg4844.Proof      `json:"cellProofs"`

	fileSignature
	Hash *common.Hash `json:"hash"` // of its bytes
}

type fileAuthorization struct {
	ChainID amount           `json:"chainId"`
	Address jsonfile.Address `json:"address"`
	Nonce   quantity         `json:"nonce"`
	fileSignature
}

type fileSignature struct {
	YParity *quantity `json:"yParity"`
	V       amount    `json:"v"`
	R       amount    `json:"r"`
	S       amount    `json:"s"`
}

func (s *fileSignature) parity() uint64 {
	if s.YParity != nil {
		return uint64(*s.YParity)
	}
	v := toUint(s.V)
	if v.LtUint64(27) {
		return v.Uint64()
	}
	return 1 - v.Uint64()%2
}

func toUint(n amount) *uint256.Int { return new(uint256.Int).SetBytes32(n[:]) }

const depositTxType = 0x7e

// unwrap returns the transaction itself, with what its wrappers say.
func (t *fileTx) unwrap() *fileTx {
	inner := cmp.Or(t.Wrapped, t)
	if inner.Deposit != nil {
		inner.Type = new(quantity(depositTxType))
	}
	for txType, typed := range []*fileTx{inner.Legacy, inner.EIP2930, inner.EIP1559, inner.EIP4844, inner.EIP7702} {
		if typed != nil {
			inner, typed.Type = typed, new(quantity(txType))
		}
	}
	inner.Impersonated, inner.Gas = t.Impersonated, cmp.Or(inner.Gas, inner.GasLimit)
	return inner
}

func (t *fileTx) isEthereums() bool { return t.Type == nil || *t.Type <= types.SetCodeTxType }

// data returns an unwrapped transaction as go-ethereum's type.
func (t *fileTx) data() (types.TxData, error) {
	nonce, gas, to, input := uint64(*t.Nonce), uint64(*t.Gas), (*common.Address)(t.To), *t.Input
	v, r, s := new(big.Int).SetUint64(t.parity()), t.R.Big(), t.S.Big()
	if *t.Type == types.LegacyTxType {
		if t.V.Big().Cmp(big.NewInt(27)) >= 0 {
			v = t.V.Big()
		} else if t.ChainID == nil {
			v.Add(v, big.NewInt(27))
		} else { // EIP-155
			v.Add(v, big.NewInt(35)).Add(v, new(big.Int).Lsh(t.ChainID.Big(), 1))
		}
		return &types.LegacyTx{Nonce: nonce, GasPrice: t.GasPrice.Big(), Gas: gas, To: to, Value: t.Value.Big(), Data: input, V: v, R: r, S: s}, nil
	}
	switch {
	case t.ChainID == nil:
		return nil, errors.New("it has no chainId")
	case *t.Type == types.AccessListTxType:
		return &types.AccessListTx{
			ChainID: t.ChainID.Big(), Nonce: nonce, GasPrice: t.GasPrice.Big(), Gas: gas, To: to, Value: t.Value.Big(), Data: input,
			AccessList: t.AccessList, V: v, R: r, S: s,
		}, nil
	case *t.Type == types.DynamicFeeTxType:
		return &types.DynamicFeeTx{
			ChainID: t.ChainID.Big(), Nonce: nonce, GasTipCap: t.TipCap.Big(), GasFeeCap: t.FeeCap.Big(), Gas: gas, To: to,
			Value: t.Value.Big(), Data: input, AccessList: t.AccessList, V: v, R: r, S: s,
		}, nil
	case to == nil:
		return nil, errors.New("it has no recipient, which its type needs")
	case *t.Type == types.BlobTxType:
		sidecar, err := t.sidecar()
		return &types.BlobTx{
			ChainID: toUint(*t.ChainID), Nonce: nonce, GasTipCap: toUint(t.TipCap), GasFeeCap: toUint(t.FeeCap), Gas: gas, To: *to,
			Value: toUint(*t.Value), Data: input, AccessList: t.AccessList, V: uint256.NewInt(t.parity()), R: toUint(t.R), S: toUint(t.S),
			BlobFeeCap: toUint(t.BlobFeeCap), BlobHashes: t.BlobHashes, Sidecar: sidecar,
		}, err
	}
	tx := &types.SetCodeTx{
		ChainID: toUint(*t.ChainID), Nonce: nonce, GasTipCap: toUint(t.TipCap), GasFeeCap: toUint(t.FeeCap), Gas: gas, To: *to,
		Value: toUint(*t.Value), Data: input, AccessList: t.AccessList, V: uint256.NewInt(t.parity()), R: toUint(t.R), S: toUint(t.S),
	}
	for _, a := range t.Authorizations {
		tx.AuthList = append(tx.AuthList, types.SetCodeAuthorization{
			ChainID: *toUint(a.ChainID), Address: common.Address(a.Address), Nonce: uint64(a.Nonce), V: uint8(a.parity()), R: *toUint(a.R), S: *toUint(a.S),
		})
	}
	return tx, nil
}

func (t *fileTx) sidecar() (*types.BlobTxSidecar, error) {
	if len(t.Blobs) == 0 {
		return nil, nil
	}
	version, proofs, perBlob := types.BlobSidecarVersion0, t.Proofs, 1
	if t.CellProofs != nil {
		version, proofs, perBlob = types.BlobSidecarVersion1, t.CellProofs, kzg4844.CellProofsPerBlob
	}
	if count := len(t.BlobHashes); len(t.Blobs) != count || len(t.Commitments) != count || len(proofs) != count*perBlob {
		return nil, errors.New("its blobs, commitments and proofs do not match its blob hashes in number")
	}
	return types.NewBlobTxSidecar(version, t.Blobs, t.Commitments, proofs), nil
}

type fileReceipt struct {
	BlockHash *common.Hash `json:"block_hash" required:""`
	Info      *struct {
		Hash    *common.Hash      `json:"transaction_hash" required:""`
		Index   *quantity         `json:"transaction_index" required:""`
		From    *jsonfile.Address `json:"from" required:""`
		GasUsed *quantity         `json:"gas_used" required:""`
		Exit    string            `json:"exit"`
		Output  jsonfile.Bytes    `json:"out"`
	} `json:"info" required:""`
	Receipt *struct {
		Status        *quantity `json:"status" required:""`
		CumulativeGas *quantity `json:"cumulativeGasUsed" required:""`
		Logs          []struct {
			Address *jsonfile.Address `json:"address" required:""`
			Topics  []common.Hash     `json:"topics" required:""`
			Data    *jsonfile.Bytes   `json:"data" required:""`
		} `json:"logs" required:""`
	} `json:"receipt" required:""`
}

func (d *decoder) checkReceipt(r *fileReceipt, i int) error {
	if err := d.require(r, "transactions", i); err != nil {
		return err
	}
	if err := cmp.Or(d.require(r.Info, "transactions", i, "info"), d.require(r.Receipt, "transactions", i, "receipt")); err != nil {
		return err
	}
	if *r.Receipt.Status > 1 {
		return d.errorAt(errors.New("expected 0 or 1"), "transactions", i, "receipt", "status")
	}
	for j := range r.Receipt.Logs {
		if err := d.require(&r.Receipt.Logs[j], "transactions", i, "receipt", "logs", j); err != nil {
			return err
		}
	}
	return nil
}

// transaction joins an unwrapped transaction, which is at path in the file, with its receipt.
func (d *decoder) transaction(t *fileTx, r *fileReceipt, path ...any) (*Tx, error) {
	if err := d.require(t, path...); err != nil {
		return nil, err
	}
	data, err := t.data()
	if err != nil {
		return nil, d.errorAt(err, path...)
	}
	tx := &Tx{
		Data: types.NewTx(data), Hash: *r.Info.Hash, From: common.Address(*r.Info.From),
		Impersonated: t.Impersonated != nil || toUint(t.R).LtUint64(2), // anvil signs for others with an r of 0 or 1
		Status:       uint64(*r.Receipt.Status), GasUsed: uint64(*r.Info.GasUsed), CumulativeGas: uint64(*r.Receipt.CumulativeGas),
	}
	if !tx.Impersonated && t.Hash != nil && tx.Data.Hash() != *t.Hash {
		return nil, d.errorAt(errors.New("it does not match its hash"), path...)
	}
	for _, log := range r.Receipt.Logs {
		tx.Logs = append(tx.Logs, &types.Log{Address: common.Address(*log.Address), Topics: log.Topics, Data: *log.Data})
	}
	if tx.Status == types.ReceiptStatusFailed {
		if tx.Err = evmError(r.Info.Exit); tx.Err == vm.ErrExecutionReverted.Error() {
			tx.RevertData = r.Info.Output
		}
	}
	return tx, nil
}

func evmError(exit string) string {
	switch {
	case exit == "Revert":
		return vm.ErrExecutionReverted.Error()
	case exit == "OutOfGas" || strings.HasSuffix(exit, "OOG"):
		return vm.ErrOutOfGas.Error()
	case exit == "InvalidJump":
		return vm.ErrInvalidJump.Error()
	case exit == "InvalidFEOpcode":
		return "invalid opcode: INVALID"
	case exit == "" || strings.ContainsFunc(exit, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "failed"
	}
	return exit
}
