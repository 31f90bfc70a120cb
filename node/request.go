package node

import (
	"cmp"
	"errors"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// Request is a transaction or a call with gaps in it. A nil field is one that
// was not given.
type Request struct {
	From    common.Address
	To      *common.Address // nil creates a contract
	Type    *uint8          // nil: the least that carries the fields given, preferring EIP-1559
	ChainID *big.Int
	Nonce   *uint64
	Gas     *uint64
	Value   *big.Int
	Data    []byte

	GasPrice             *big.Int
	MaxFeePerGas         *big.Int
	MaxPriorityFeePerGas *big.Int
	MaxFeePerBlobGas     *big.Int

	AccessList        types.AccessList
	AuthorizationList []types.SetCodeAuthorization

	BlobHashes  []common.Hash
	Blobs       []kzg4844.Blob
	Commitments []kzg4844.Commitment // computed if missing
	Proofs      []kzg4844.Proof      // computed if missing
}

// txType is the type of transaction that carries r's fields.
func (r *Request) txType() uint8 {
	dynamic := r.MaxFeePerGas != nil || r.MaxPriorityFeePerGas != nil
	switch {
	case len(r.AuthorizationList) > 0:
		return types.SetCodeTxType
	case len(r.BlobHashes) > 0:
		return types.BlobTxType
	case dynamic, r.Type == nil && r.GasPrice == nil, r.Type != nil && *r.Type > types.AccessListTxType:
		return types.DynamicFeeTxType
	case r.AccessList != nil && (r.Type == nil || len(r.AccessList) > 0), r.Type != nil && *r.Type == types.AccessListTxType:
		return types.AccessListTxType
	default:
		return types.LegacyTxType
	}
}

// prepare checks r against itself, and completes its blobs.
func (r *Request) prepare(rules *rules) error {
	if err := r.completeBlobs(rules); err != nil {
		return err
	}
	switch kind := r.txType(); {
	case r.GasPrice != nil && (r.MaxFeePerGas != nil || r.MaxPriorityFeePerGas != nil):
		return invalid("both gasPrice and (maxFeePerGas or maxPriorityFeePerGas) specified")
	case r.Type != nil && *r.Type > types.SetCodeTxType:
		return invalid("%w: %d", types.ErrTxTypeNotSupported, *r.Type)
	case r.Type != nil && *r.Type > kind:
		return invalid("a transaction of type %d needs its blobs or authorizations", *r.Type)
	case len(r.AuthorizationList) > 0 && len(r.BlobHashes) > 0:
		return invalid("a transaction cannot have both blobs and authorizations")
	case kind >= types.BlobTxType && r.To == nil:
		return invalid("a transaction with blobs or authorizations cannot create a contract")
	}
	return cmp.Or(checkAmount("value", r.Value, 256), checkAmount("gasPrice", r.GasPrice, 256),
		checkAmount("maxFeePerGas", r.MaxFeePerGas, 256), checkAmount("maxPriorityFeePerGas", r.MaxPriorityFeePerGas, 256),
		checkAmount("maxFeePerBlobGas", r.MaxFeePerBlobGas, 256))
}

func (r *Request) completeBlobs(rules *rules) error {
	if len(r.Blobs) == 0 {
		return nil
	}
	if err := rules.checkBlobCount(len(r.Blobs)); err != nil {
		return err
	}
	if len(r.Commitments) == 0 {
		r.Commitments = make([]kzg4844.Commitment, len(r.Blobs))
		for i := range r.Blobs {
			var err error
			if r.Commitments[i], err = kzg4844.BlobToCommitment(&r.Blobs[i]); err != nil {
				return invalid("blob %d: %w", i, err)
			}
		}
	}
	if len(r.Commitments) != len(r.Blobs) {
		return invalid("%d blobs have %d commitments", len(r.Blobs), len(r.Commitments))
	}
	if len(r.BlobHashes) == 0 {
		r.BlobHashes = (&types.BlobTxSidecar{Commitments: r.Commitments}).BlobHashes()
	}
	return nil
}

// sidecar returns the checked blobs of a prepared request, or nil.
func (r *Request) sidecar() (*types.BlobTxSidecar, error) {
	if len(r.Blobs) == 0 {
		return nil, nil
	}
	sidecar := types.NewBlobTxSidecar(types.BlobSidecarVersion0, slices.Clone(r.Blobs), r.Commitments, r.Proofs)
	if len(r.Proofs) == len(r.Blobs)*kzg4844.CellProofsPerBlob {
		sidecar.Version = types.BlobSidecarVersion1
	} else if len(r.Proofs) == 0 {
		for i := range r.Blobs {
			proof, err := kzg4844.ComputeBlobProof(&r.Blobs[i], r.Commitments[i])
			if err != nil {
				return nil, invalid("blob %d: %w", i, err)
			}
			sidecar.Proofs = append(sidecar.Proofs, proof)
		}
	}
	return sidecar, checkSidecar(sidecar, r.BlobHashes)
}

func (r *rules) checkBlobCount(count int) error {
	most := int(r.maxBlobGas() / params.BlobTxBlobGasPerBlob)
	if r.IsOsaka {
		most = params.BlobTxMaxBlobs
	}
	switch {
	case !r.IsCancun:
		return rejected("%w: blobs need the Cancun hardfork", types.ErrTxTypeNotSupported)
	case count < 1 || count > most:
		return rejected("a blob transaction has 1 to %d blobs, not %d", most, count)
	}
	return nil
}

// checkSidecar verifies blobs against their hashes. Either form of proof will
// do under any hardfork, as clients differ in which they send.
func checkSidecar(s *types.BlobTxSidecar, hashes []common.Hash) error {
	err := s.ValidateBlobCommitmentHashes(hashes)
	switch {
	case err != nil:
	case len(s.Blobs) != len(hashes):
		err = errors.New("there is not one blob for each hash")
	case s.Version == types.BlobSidecarVersion1 && len(s.Proofs) == len(s.Blobs)*kzg4844.CellProofsPerBlob:
		err = kzg4844.VerifyCellProofs(s.Blobs, s.Commitments, s.Proofs)
	case s.Version != types.BlobSidecarVersion0 || len(s.Proofs) != len(s.Blobs):
		err = errors.New("the number of proofs does not fit the number of blobs")
	default:
		for i := range s.Blobs {
			err = errors.Join(err, kzg4844.VerifyBlobProof(&s.Blobs[i], s.Commitments[i], s.Proofs[i]))
		}
	}
	if err != nil {
		return rejected("invalid blobs: %w", err)
	}
	return nil
}

// unsigned returns the transaction of a prepared request. Amounts that were not
// given are zero.
func (r *Request) unsigned(rules *rules, nonce, gas uint64) *Tx {
	id, value := rules.chain.ChainID, cmp.Or(r.Value, common.Big0)
	feeCap := cmp.Or(r.GasPrice, r.MaxFeePerGas, r.MaxPriorityFeePerGas, common.Big0)
	tip := cmp.Or(r.GasPrice, r.MaxPriorityFeePerGas, common.Big0)
	word := uint256.MustFromBig
	var data types.TxData
	switch r.txType() {
	case types.LegacyTxType:
		data = &types.LegacyTx{Nonce: nonce, Gas: gas, GasPrice: feeCap, To: r.To, Value: value, Data: r.Data}
	case types.AccessListTxType:
		data = &types.AccessListTx{ChainID: id, Nonce: nonce, Gas: gas, GasPrice: feeCap, To: r.To, Value: value, Data: r.Data, AccessList: r.AccessList}
	case types.DynamicFeeTxType:
		data = &types.DynamicFeeTx{ChainID: id, Nonce: nonce, Gas: gas, GasFeeCap: feeCap, GasTipCap: tip, To: r.To, Value: value, Data: r.Data, AccessList: r.AccessList}
	case types.BlobTxType:
		data = &types.BlobTx{
			ChainID: word(id), Nonce: nonce, Gas: gas, GasFeeCap: word(feeCap), GasTipCap: word(tip), To: *r.To, Value: word(value), Data: r.Data,
			AccessList: r.AccessList, BlobFeeCap: word(cmp.Or(r.MaxFeePerBlobGas, common.Big0)), BlobHashes: r.BlobHashes,
		}
	default:
		data = &types.SetCodeTx{
			ChainID: word(id), Nonce: nonce, Gas: gas, GasFeeCap: word(feeCap), GasTipCap: word(tip), To: *r.To, Value: word(value), Data: r.Data,
			AccessList: r.AccessList, AuthList: r.AuthorizationList,
		}
	}
	return &Tx{Transaction: types.NewTx(data), From: r.From}
}
