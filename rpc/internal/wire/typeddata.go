package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/signer/core/apitypes"
)

const domainType = "EIP712Domain"

var domainFields = []apitypes.Type{
	{Name: "name", Type: "string"}, {Name: "version", Type: "string"}, {Name: "chainId", Type: "uint256"},
	{Name: "verifyingContract", Type: "address"}, {Name: "salt", Type: "bytes32"},
}

// TypedData is an EIP-712 message, given as an object or as JSON in a string.
type TypedData struct {
	// Digest is the hash to sign.
	Digest common.Hash
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *TypedData) UnmarshalJSON(raw []byte) error {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = []byte(text)
	}
	var in struct {
		Types           apitypes.Types
		PrimaryType     string
		Domain, Message map[string]any
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&in); err != nil {
		return fmt.Errorf("typed data: %w", err)
	}
	if in.Types == nil {
		return errors.New("typed data has no types")
	}
	if _, given := in.Types[domainType]; !given {
		in.Types[domainType] = []apitypes.Type{}
		for _, field := range domainFields {
			if in.Domain[field.Name] != nil {
				in.Types[domainType] = append(in.Types[domainType], field)
			}
		}
	}
	if _, known := in.Types[in.PrimaryType]; !known {
		return fmt.Errorf("typed data: primaryType %q is not among the types", in.PrimaryType)
	}

	// go-ethereum's own Domain cannot be empty or hold an empty name. The real one
	// is hashed like any other struct, and this one only passes validation.
	data := apitypes.TypedData{Types: in.Types, Domain: apitypes.TypedDataDomain{Name: domainType}}
	domain, err := data.HashStruct(domainType, declared(in.Types, domainType, in.Domain))
	if err != nil {
		return fmt.Errorf("typed data domain: %w", err)
	}
	var message []byte
	if in.PrimaryType != domainType {
		if message, err = data.HashStruct(in.PrimaryType, declared(in.Types, in.PrimaryType, in.Message)); err != nil {
			return fmt.Errorf("typed data message: %w", err)
		}
	}
	t.Digest = crypto.Keccak256Hash([]byte{0x19, 0x01}, domain, message)
	return nil
}

// declared keeps the members that a struct's type names, as wallets do, and
// turns numbers into text so that none loses a digit.
func declared(types apitypes.Types, name string, value map[string]any) map[string]any {
	out := make(map[string]any)
	for _, field := range types[name] {
		element, _, _ := strings.Cut(field.Type, "[")
		out[field.Name] = declaredValue(types, element, value[field.Name])
	}
	return out
}

func declaredValue(types apitypes.Types, name string, value any) any {
	switch v := value.(type) {
	case json.Number:
		return v.String()
	case map[string]any:
		return declared(types, name, v)
	case []any:
		for i := range v {
			v[i] = declaredValue(types, name, v[i])
		}
	}
	return value
}
