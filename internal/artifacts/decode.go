package artifacts

import (
	"encoding/json"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/abitype"
)

// Decoded is a call, an event or an error: its entry in an ABI, and the values of the entry's inputs.
type Decoded struct {
	abitype.Entry
	Values []abitype.Value

	in *contractABI
}

// String returns it as in "withdraw(amount: 7)".
func (d Decoded) String() string { return abitype.FormatCall(d.Name, d.Inputs, d.Values) }

// ABI returns, as JSON, the entries that have its name in the ABI that decoded it.
func (d Decoded) ABI() []json.RawMessage {
	return slices.DeleteFunc(d.in.entries(), func(text json.RawMessage) bool {
		var entry struct{ Name string }
		return json.Unmarshal(text, &entry) != nil || entry.Name != d.Name
	})
}

// withStandards adds the standards' ABIs, since a token's code does not always show that it is one.
func withStandards(abis []*contractABI) []*contractABI {
	abis = slices.Clone(abis)
	for _, s := range standards() {
		abis = append(abis, s.abi)
	}
	return abis
}

// Call decodes the input of a call to the account.
func (a Account) Call(input []byte) (Decoded, bool) {
	return decodeByFirst(withStandards(a.abis), func(abi *abitype.ABI) (abitype.Entry, []abitype.Value, bool) {
		return abitype.Decode(abi.Functions, input)
	})
}

// Log decodes a log of the account.
func (a Account) Log(log *types.Log) (Decoded, bool) {
	return decodeByFirst(withStandards(a.abis), func(abi *abitype.ABI) (abitype.Entry, []abitype.Value, bool) {
		return abitype.DecodeLog(abi.Events, log.Topics, log.Data)
	})
}

// Error decodes the custom error with which a call to an account failed. It may have come from any contract below.
func (s *Store) Error(called Account, data []byte) (Decoded, bool) {
	if decoded, ok := decodeError(withStandards(called.abis), data); ok {
		return decoded, true
	}
	return s.CompiledError(data)
}

// CompiledError decodes a custom error that some artifact declares.
func (s *Store) CompiledError(data []byte) (Decoded, bool) {
	var abis []*contractABI
	for _, c := range s.all() {
		abis = append(abis, c.abi)
	}
	return decodeError(abis, data)
}

func decodeError(abis []*contractABI, data []byte) (Decoded, bool) {
	return decodeByFirst(abis, func(abi *abitype.ABI) (abitype.Entry, []abitype.Value, bool) {
		return abitype.Decode(abi.Errors, data)
	})
}

// decodeByFirst tries each ABI in turn.
func decodeByFirst(abis []*contractABI, decode func(*abitype.ABI) (abitype.Entry, []abitype.Value, bool)) (Decoded, bool) {
	for _, abi := range abis {
		if entry, values, ok := decode(abi.parsed()); ok {
			return Decoded{entry, values, abi}, true
		}
	}
	return Decoded{}, false
}
