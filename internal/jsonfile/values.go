package jsonfile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/holiman/uint256"
)

// The types below take Ethereum's values in each spelling that go-ethereum or anvil takes. Null leaves them zero.

// Uint256 is a whole number, big-endian. It is written as a JSON number, or as a string in decimal or in hex with 0x.
type Uint256 [32]byte

// Uint64 is written as a Uint256 is.
type Uint64 uint64

// Word is a storage slot or its value in a genesis file: hex with or without 0x, and with or without leading zeros.
type Word [32]byte

// Bytes is hex, with or without 0x.
type Bytes []byte

// Address is 40 hex digits in any case, with or without 0x.
type Address common.Address

func (n *Uint256) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return readNumber(decoder, (*[32]byte)(n), 256)
}

// Big returns the number, or nil for a nil n.
func (n *Uint256) Big() *big.Int {
	if n == nil {
		return nil
	}
	return new(big.Int).SetBytes(n[:])
}

func (n *Uint64) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var word [32]byte
	err := readNumber(decoder, &word, 64)
	*n = Uint64(binary.BigEndian.Uint64(word[24:]))
	return err
}

func readNumber(decoder *jsontext.Decoder, to *[32]byte, bits int) error {
	text, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	switch kind := text.Kind(); kind {
	case 'n':
		return nil
	case '"':
		if text, err = jsontext.AppendUnquote(make([]byte, 0, 80), text); err != nil {
			return err
		}
	case '0':
	default:
		return fmt.Errorf("expected a number, found %s", kindNames[kind])
	}
	var number uint256.Int
	var ok bool
	if digits, isHex := cutHexPrefix(text); isHex || len(text) == 0 { // go-ethereum and anvil read "" as 0
		ok = decodePadded(to, bytes.TrimLeft(digits, "0"))
		number.SetBytes32(to[:])
	} else if ok = text[0] != '+' && number.SetFromDecimal(string(text)) == nil; ok {
		*to = number.Bytes32()
	}
	// A fraction or an exponent is refused too: the program that wrote 1e+21 may have rounded it.
	if !ok || number.BitLen() > bits {
		return fmt.Errorf("expected a whole number below 2^%d, in decimal digits or in hex with 0x, found %s", bits, excerpt(bytes.Clone(text)))
	}
	return nil
}

func (w *Word) UnmarshalText(text []byte) error {
	if digits, _ := cutHexPrefix(text); !decodePadded((*[32]byte)(w), digits) {
		return fmt.Errorf("expected up to 64 hex digits, found %s", excerpt(text))
	}
	return nil
}

func (b *Bytes) UnmarshalText(text []byte) (err error) {
	digits, _ := cutHexPrefix(text)
	if *b, err = hex.AppendDecode(nil, digits); err != nil {
		return fmt.Errorf("expected pairs of hex digits, found %s at byte %d", excerpt(digits[2*len(*b):]), len(*b))
	}
	return nil
}

func (a *Address) UnmarshalText(text []byte) error {
	if digits, _ := cutHexPrefix(text); len(digits) == 2*len(a) {
		if _, err := hex.Decode(a[:], digits); err == nil {
			return nil
		}
	}
	return fmt.Errorf("expected an address of 40 hex digits, found %s", excerpt(text))
}

func (a Address) String() string { return "0x" + hex.EncodeToString(a[:]) }

func cutHexPrefix(text []byte) (digits []byte, found bool) {
	if len(text) >= 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X') {
		return text[2:], true
	}
	return text, false
}

// decodePadded reads up to 64 hex digits into the end of a word.
func decodePadded(to *[32]byte, digits []byte) bool {
	padded := [64]byte([]byte("0000000000000000000000000000000000000000000000000000000000000000"))
	if len(digits) > len(padded) {
		return false
	}
	copy(padded[len(padded)-len(digits):], digits)
	_, err := hex.Decode(to[:], padded[:])
	return err == nil
}

// Account is an account of a genesis or state file. Slot is Word in a genesis file, where "10" is hex, and Uint256
// in a state file, where it is decimal.
type Account[Slot Word | Uint256] struct {
	Nonce   Uint64        `json:"nonce"`
	Balance *Uint256      `json:"balance"` // nil if the file gives none
	Code    Bytes         `json:"code"`
	Storage map[Slot]Slot `json:"storage"`
}

// Accounts are the accounts of a genesis or state file.
type Accounts[Slot Word | Uint256] map[Address]Account[Slot]

// Check refuses an account that has no balance but has an unknown member, which may be its balance misspelled. The
// accounts are the given member of the file.
func (accounts Accounts[Slot]) Check(data []byte, member string) error {
	var spelled map[Address]map[string]jsontext.Value
	for address, a := range accounts {
		if a.Balance != nil {
			continue
		}
		if spelled == nil {
			decoder := jsontext.NewDecoder(Text(data), options)
			_, _ = seek(decoder, member) // the file has been decoded once
			if err := json.UnmarshalDecode(decoder, &spelled, options); err != nil {
				return ErrorAt(data, err, member)
			}
		}
		for name := range spelled[address] {
			if !slices.Contains([]string{"balance", "nonce", "code", "storage", "comment"}, strings.ToLower(name)) {
				return ErrorAt(data, errors.New(`the account has no "balance", and this member is unknown`), member, address, name)
			}
		}
	}
	return nil
}

// Alloc returns the accounts as go-ethereum's type.
func (accounts Accounts[Slot]) Alloc() types.GenesisAlloc {
	alloc := make(types.GenesisAlloc, len(accounts))
	for address, a := range accounts {
		storage := make(map[common.Hash]common.Hash, len(a.Storage))
		for slot, value := range a.Storage {
			storage[common.Hash(slot)] = common.Hash(value)
		}
		alloc[common.Address(address)] = types.Account{Nonce: uint64(a.Nonce), Balance: a.Balance.Big(), Code: a.Code, Storage: storage}
	}
	return alloc
}
