package anvil

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tatami/tatami/internal/jsonfile"
)

// fileState is a pair: a block's hash, and the whole state at that block.
type fileState struct {
	block common.Hash
	state struct {
		Accounts map[jsonfile.Address]fileAccount       `json:"accounts" required:""`
		Storage  map[jsonfile.Address]map[amount]amount `json:"storage" required:""`
	}
}

func (s *fileState) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	errNoPair := errors.New("expected a pair of a block's hash and its state")
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return cmp.Or(err, errNoPair)
	}
	for _, item := range []any{&s.block, &s.state} {
		if decoder.PeekKind() == ']' {
			return errNoPair
		}
		if err := json.UnmarshalDecode(decoder, item); err != nil {
			return err
		}
	}
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != ']' {
		return cmp.Or(err, errNoPair)
	}
	return nil
}

type fileAccount struct {
	Balance  *amount      `json:"balance" required:""`
	Nonce    *quantity    `json:"nonce" required:""`
	CodeHash *common.Hash `json:"code_hash" required:""`
	Code     fileCode     `json:"code"`
}

// fileCode has one of the forms in which anvil's EVM keeps code, or none if only the hash was at hand.
type fileCode struct {
	Raw      jsonfile.Bytes `json:"LegacyRaw"`
	Analyzed struct {
		Padded jsonfile.Bytes `json:"bytecode"`
		Length quantity       `json:"original_len"`
	} `json:"LegacyAnalyzed"`
	Delegation *struct {
		Address jsonfile.Address `json:"delegated_address"`
	} `json:"Eip7702"`
}

func (c *fileCode) bytes() []byte {
	switch {
	case c.Delegation != nil:
		return types.AddressToDelegation(common.Address(c.Delegation.Address))
	case c.Raw != nil:
		return c.Raw
	}
	return c.Analyzed.Padded[:min(uint64(c.Analyzed.Length), uint64(len(c.Analyzed.Padded)))]
}

// attachStates gives the blocks below the head their states, as far back as the file has each of them.
func (d *decoder) attachStates(dump *Dump) error {
	if len(d.States) == 0 {
		return nil
	}
	codes := map[common.Hash][]byte{types.EmptyCodeHash: nil, {}: nil}
	for _, a := range dump.Accounts {
		codes[crypto.Keccak256Hash(a.Code)] = a.Code
	}
	byBlock := make(map[common.Hash]*fileState, len(d.States))
	for i := range d.States {
		s := &d.States[i]
		if err := d.require(&s.state, "historical_states", i, 1); err != nil {
			return err
		}
		for address, a := range s.state.Accounts {
			if err := d.require(&a, "historical_states", i, 1, "accounts", address); err != nil {
				return err
			}
			if _, known := codes[*a.CodeHash]; !known && len(a.Code.bytes()) > 0 {
				if codes[*a.CodeHash] = a.Code.bytes(); crypto.Keccak256Hash(a.Code.bytes()) != *a.CodeHash {
					return d.errorAt(errors.New("it does not match its hash"), "historical_states", i, 1, "accounts", address, "code")
				}
			}
		}
		byBlock[s.block] = s
	}
	for _, b := range slices.Backward(dump.Blocks) {
		if b.Header.Number.Uint64() < dump.Head.Number {
			if b.State = byBlock[b.Hash].alloc(codes); b.State == nil {
				break
			}
		}
		delete(byBlock, b.Hash) // the head's state is the file's accounts
	}
	d.leaveOut(len(byBlock), "old state(s) of blocks off the chain, or before a block whose state the file lacks")
	return nil
}

// alloc returns the state, or nil if there is none or some of its code is nowhere in the file.
func (s *fileState) alloc(codes map[common.Hash][]byte) types.GenesisAlloc {
	if s == nil {
		return nil
	}
	accounts := make(jsonfile.Accounts[amount], len(s.state.Accounts))
	for address, a := range s.state.Accounts {
		code, known := codes[*a.CodeHash]
		if !known {
			return nil
		}
		accounts[address] = jsonfile.Account[amount]{Nonce: *a.Nonce, Balance: a.Balance, Code: code, Storage: s.state.Storage[address]}
	}
	return accounts.Alloc()
}
