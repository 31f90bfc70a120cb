// Package wire translates between JSON-RPC's JSON and the node's types.
//
// It reads loosely, since clients differ: numbers come as JSON numbers, hex or
// decimal text, with or without leading zeros, and unknown members are skipped.
// It writes one form, anvil's. It keeps no state and is safe for concurrent use.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node"
)

// parseNumber reads a whole number below 2^256 from a JSON number or string.
func parseNumber(raw []byte) (*big.Int, error) {
	const longest = 128
	text, n, ok := bytes.Trim(raw, `"`), new(big.Int), false
	switch {
	case len(text) == 0 || len(text) > longest || bytes.ContainsAny(text[:min(3, len(text))], "-"):
	case hasHexPrefix(text):
		_, ok = n.SetString("0"+string(text[2:]), 16)
	case raw[0] == '"':
		_, ok = n.SetString(string(text), 10)
	default: // JavaScript writes 10^21 as 1e+21
		f, _, err := big.ParseFloat(string(text), 10, 512, big.ToNearestEven)
		if ok = err == nil && f.IsInt() && f.MantExp(nil) <= 257; ok {
			f.Int(n)
		}
	}
	if !ok {
		return nil, fmt.Errorf("%.80s is not a whole number of zero or more", raw)
	}
	if n.BitLen() > 256 {
		return nil, fmt.Errorf("%.80s does not fit in 256 bits", raw)
	}
	return n, nil
}

func hasHexPrefix(text []byte) bool {
	return len(text) >= 2 && text[0] == '0' && text[1]|0x20 == 'x'
}

// Big is a number of up to 256 bits.
type Big big.Int

// UnmarshalJSON implements json.Unmarshaler.
func (b *Big) UnmarshalJSON(raw []byte) error {
	n, err := parseNumber(raw)
	if err == nil {
		*b = Big(*n)
	}
	return err
}

// Int returns the number, or nil if it was not given.
func (b *Big) Int() *big.Int { return (*big.Int)(b) }

// Uint is a number of up to 64 bits.
type Uint uint64

// UnmarshalJSON implements json.Unmarshaler.
func (u *Uint) UnmarshalJSON(raw []byte) error {
	if len(raw) > 4 && raw[0] == '"' && hasHexPrefix(raw[1:]) {
		if n, err := strconv.ParseUint(string(raw[3:len(raw)-1]), 16, 64); err == nil {
			*u = Uint(n)
			return nil
		}
	}
	n, err := parseNumber(raw)
	if err != nil {
		return err
	}
	if !n.IsUint64() {
		return fmt.Errorf("%s does not fit in 64 bits", raw)
	}
	*u = Uint(n.Uint64())
	return nil
}

// Ptr returns the number, or nil if it was not given.
func (u *Uint) Ptr() *uint64 { return (*uint64)(u) }

// Or returns the number, or fallback if it was not given.
func (u *Uint) Or(fallback uint64) uint64 {
	if u == nil {
		return fallback
	}
	return uint64(*u)
}

// Word is a storage slot or value: a number, or up to 32 bytes of hex.
type Word common.Hash

// UnmarshalJSON implements json.Unmarshaler.
func (w *Word) UnmarshalJSON(raw []byte) error {
	if len(raw) == 2*common.HashLength+2 && !hasHexPrefix(raw[1:]) {
		return fmt.Errorf("%s lacks its 0x", raw) // without it, hex digits could be read as decimal
	}
	n, err := parseNumber(raw)
	if err == nil {
		n.FillBytes(w[:])
	}
	return err
}

// Hash returns the word as go-ethereum holds it.
func (w Word) Hash() common.Hash { return common.Hash(w) }

// BlockID names a block by tag, number, hash or EIP-1898 object.
type BlockID struct {
	ref    node.BlockRef
	number *uint64
}

var tags = map[string]node.BlockRef{
	`"latest"`: node.Latest, `"pending"`: node.Pending, `"earliest"`: node.Earliest,
	`"safe"`: node.Safe, `"finalized"`: node.Finalized,
}

// UnmarshalJSON implements json.Unmarshaler.
func (id *BlockID) UnmarshalJSON(raw []byte) error {
	if ref, ok := tags[string(raw)]; ok {
		*id = BlockID{ref: ref}
		return nil
	}
	if raw[0] == '{' {
		return id.unmarshalObject(raw)
	}
	if len(raw) == 2*common.HashLength+4 {
		var hash common.Hash
		err := hash.UnmarshalJSON(raw)
		*id = BlockID{ref: node.AtHash(hash)}
		return err
	}
	var n Uint
	if n.UnmarshalJSON(raw) != nil {
		return fmt.Errorf("%.80s is not a block number, hash or tag (latest, pending, earliest, safe, finalized)", raw)
	}
	*id = BlockID{ref: node.AtNumber(uint64(n)), number: n.Ptr()}
	return nil
}

func (id *BlockID) unmarshalObject(raw []byte) error {
	var object struct {
		BlockNumber *BlockID
		BlockHash   *common.Hash
	}
	switch err := json.Unmarshal(raw, &object); {
	case err != nil:
		return err
	case (object.BlockNumber == nil) == (object.BlockHash == nil):
		return errors.New("a block object needs either blockNumber or blockHash")
	case object.BlockHash != nil:
		*id = BlockID{ref: node.AtHash(*object.BlockHash)}
	default:
		*id = *object.BlockNumber
	}
	return nil
}

// Ref returns the block, which is the latest if none was given.
func (id *BlockID) Ref() node.BlockRef { return id.Or(node.Latest) }

// Or returns the block, or fallback if none was given.
func (id *BlockID) Or(fallback node.BlockRef) node.BlockRef {
	if id == nil {
		return fallback
	}
	return id.ref
}

// IsNumber reports whether the block was given as a height.
func (id *BlockID) IsNumber() bool { return id.number != nil }

// Number returns the block's height if it was given as one, or else fallback.
func (id *BlockID) Number(fallback uint64) uint64 {
	if id == nil || id.number == nil {
		return fallback
	}
	return *id.number
}
