package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/node"
)

// Request is the transaction object of a call, an estimate or a send.
type Request struct {
	node.Request
	// HasFrom tells a missing sender from the zero address.
	HasFrom bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Request) UnmarshalJSON(raw []byte) error {
	var in struct {
		From                 optionalAddress      `json:"from"`
		To                   optionalAddress      `json:"to"`
		Type                 *Uint                `json:"type"`
		ChainID              *Big                 `json:"chainId"`
		Nonce                *Uint                `json:"nonce"`
		Gas                  *Uint                `json:"gas"`
		GasLimit             *Uint                `json:"gasLimit"`
		GasPrice             *Big                 `json:"gasPrice"`
		MaxFeePerGas         *Big                 `json:"maxFeePerGas"`
		MaxPriorityFeePerGas *Big                 `json:"maxPriorityFeePerGas"`
		MaxFeePerBlobGas     *Big                 `json:"maxFeePerBlobGas"`
		Value                *Big                 `json:"value"`
		Data                 *hexutil.Bytes       `json:"data"`
		Input                *hexutil.Bytes       `json:"input"`
		AccessList           types.AccessList     `json:"accessList"`
		AuthorizationList    []authorization      `json:"authorizationList"`
		BlobHashes           []common.Hash        `json:"blobVersionedHashes"`
		Blobs                []hexutil.Bytes      `json:"blobs"`
		Commitments          []kzg4844.Commitment `json:"commitments"`
		Proofs               []kzg4844.Proof      `json:"proofs"`
	}
	if err := unmarshalObject("a transaction", raw, &in); err != nil {
		return err
	}
	*r = Request{HasFrom: in.From.address != nil, Request: node.Request{
		To: in.To.address, ChainID: in.ChainID.Int(), Nonce: in.Nonce.Ptr(), Gas: cmp.Or(in.Gas, in.GasLimit).Ptr(),
		GasPrice: in.GasPrice.Int(), MaxFeePerGas: in.MaxFeePerGas.Int(), MaxPriorityFeePerGas: in.MaxPriorityFeePerGas.Int(),
		MaxFeePerBlobGas: in.MaxFeePerBlobGas.Int(), Value: in.Value.Int(), AccessList: in.AccessList,
		BlobHashes: in.BlobHashes, Commitments: in.Commitments, Proofs: in.Proofs,
	}}
	if r.HasFrom {
		r.From = *in.From.address
	}
	if in.Type != nil {
		if *in.Type > types.SetCodeTxType {
			return fmt.Errorf("transaction type %#x is not supported", uint64(*in.Type))
		}
		r.Type = new(uint8(*in.Type))
		// A transaction that was read from a node has both kinds of price.
		if *in.Type >= types.DynamicFeeTxType && r.MaxFeePerGas != nil {
			r.GasPrice = nil
		}
	}
	for _, data := range []*hexutil.Bytes{in.Input, in.Data} {
		if data == nil || len(*data) == 0 {
			continue
		}
		if r.Data != nil && !bytes.Equal(r.Data, *data) {
			return errors.New(`"data" and "input" are both given, and differ`)
		}
		r.Data = *data
	}
	for _, a := range in.AuthorizationList {
		r.AuthorizationList = append(r.AuthorizationList, types.SetCodeAuthorization(a))
	}
	// Blobs are decoded as bytes: an array of 128 KiB values would let three
	// bytes of JSON ask for that much memory.
	for i, blob := range in.Blobs {
		if len(blob) != len(kzg4844.Blob{}) {
			return fmt.Errorf("blob %d has %d bytes, want %d", i, len(blob), len(kzg4844.Blob{}))
		}
		r.Blobs = slices.Grow(r.Blobs, 1)[:len(r.Blobs)+1]
		copy(r.Blobs[len(r.Blobs)-1][:], blob) // to append a Blob would put its 128 KiB on every request's stack
	}
	return nil
}

// unmarshalObject decodes an object, and keeps Go's type names out of the error.
func unmarshalObject(what string, raw []byte, into any) error {
	err := json.Unmarshal(raw, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fmt.Errorf("%s must be an object", what)
		}
		return fmt.Errorf("%q of %s cannot be: %s", mismatch.Field, what, mismatch.Value)
	}
	return err
}

// optionalAddress takes null, "" and "0x" for no address.
type optionalAddress struct{ address *common.Address }

func (a *optionalAddress) UnmarshalJSON(raw []byte) error {
	switch string(raw) {
	case `null`, `""`, `"0x"`:
		return nil
	}
	a.address = new(common.Address)
	return a.address.UnmarshalJSON(raw)
}

type authorization types.SetCodeAuthorization

func (a *authorization) UnmarshalJSON(raw []byte) error {
	var in struct {
		Address           *common.Address
		ChainID, R, S     *Big
		Nonce, YParity, V *Uint
	}
	if err := unmarshalObject("an authorization", raw, &in); err != nil {
		return err
	}
	if in.Address == nil || in.ChainID == nil || in.Nonce == nil {
		return errors.New("an authorization needs address, chainId and nonce")
	}
	parity := cmp.Or(in.YParity, in.V).Or(0)
	if in.YParity == nil && (parity == 27 || parity == 28) {
		parity -= 27
	}
	if parity > 0xff {
		return fmt.Errorf("an authorization's yParity cannot be %d", parity)
	}
	word := func(b *Big) uint256.Int { return *uint256.MustFromBig(cmp.Or(b, new(Big)).Int()) }
	*a = authorization{
		ChainID: word(in.ChainID), Address: *in.Address, Nonce: uint64(*in.Nonce),
		V: uint8(parity), R: word(in.R), S: word(in.S),
	}
	return nil
}

// Signed is a signed transaction, as hex of its binary form.
type Signed struct{ *types.Transaction }

// UnmarshalJSON implements json.Unmarshaler.
func (s *Signed) UnmarshalJSON(raw []byte) error {
	var data hexutil.Bytes
	if err := data.UnmarshalJSON(raw); err != nil {
		return err
	}
	if len(data) == 0 {
		return errors.New("empty transaction data")
	}
	s.Transaction = new(types.Transaction)
	if err := s.UnmarshalBinary(data); err != nil {
		return fmt.Errorf("failed to decode transaction: %w", err)
	}
	return nil
}

// ReorgTx is a pair of a transaction, signed or not, and its new block's offset.
type ReorgTx node.ReorgTx

// UnmarshalJSON implements json.Unmarshaler.
func (t *ReorgTx) UnmarshalJSON(raw []byte) error {
	var pair []json.RawMessage
	if json.Unmarshal(raw, &pair) != nil || len(pair) != 2 {
		return errors.New("want a pair [transaction, block offset]")
	}
	if err := (*Uint)(&t.Block).UnmarshalJSON(pair[1]); err != nil {
		return err
	}
	if pair[0][0] == '"' {
		var signed Signed
		err := signed.UnmarshalJSON(pair[0])
		t.Signed = signed.Transaction
		return err
	}
	var request Request
	t.Request = &request.Request
	return request.UnmarshalJSON(pair[0])
}

// SignatureOrPair is a signature, or a pair of a signature and an address.
type SignatureOrPair struct {
	Signature hexutil.Bytes
	Address   *common.Address
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *SignatureOrPair) UnmarshalJSON(raw []byte) error {
	var pair []json.RawMessage
	if json.Unmarshal(raw, &pair) != nil || len(pair) != 2 {
		return s.Signature.UnmarshalJSON(raw)
	}
	return errors.Join(s.Signature.UnmarshalJSON(pair[0]), json.Unmarshal(pair[1], &s.Address))
}

// MineOptions is evm_mine's argument: a timestamp, or {timestamp, blocks}.
type MineOptions struct{ Timestamp, Blocks *Uint }

// UnmarshalJSON implements json.Unmarshaler.
func (o *MineOptions) UnmarshalJSON(raw []byte) error {
	if raw[0] != '{' {
		return json.Unmarshal(raw, &o.Timestamp)
	}
	type plain MineOptions
	return json.Unmarshal(raw, (*plain)(o))
}

// Options returns what to mine, which is one block if nothing was given.
func (o *MineOptions) Options() node.MineOptions {
	o = cmp.Or(o, new(MineOptions))
	return node.MineOptions{Blocks: o.Blocks.Or(1), Timestamp: o.Timestamp.Ptr()}
}
