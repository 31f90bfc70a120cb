package artifacts

import (
	"slices"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/abitype"
)

// Decoded is a call, an event or an error: its entry in an ABI, and the values of the entry's inputs.
type Decoded struct {
	abitype.Entry
	Values []abitype.Value
}

// String returns it as in "withdraw(amount: 7)".
func (d Decoded) String() string { return d.Name + "(" + abitype.FormatList(d.Inputs, d.Values) + ")" }

// withStandards adds the standards' ABIs, since a token's code does not always show that it is one.
func withStandards(abis []*abitype.ABI) []*abitype.ABI {
	abis = slices.Clone(abis)
	for _, s := range standards() {
		abis = append(abis, s.abi)
	}
	return abis
}

// Call decodes the input of a call to the account.
func (a Account) Call(input []byte) (Decoded, bool) {
	return decodeSelected(withStandards(a.abis), func(abi *abitype.ABI) []abitype.Entry { return abi.Functions }, input)
}

// Log decodes a log of the account.
func (a Account) Log(log *types.Log) (Decoded, bool) {
	for _, abi := range withStandards(a.abis) {
		for _, event := range abi.Events {
			if len(log.Topics) == 0 || event.ID != log.Topics[0] {
				continue
			}
			if inputs, values, err := event.UnpackLog(log.Topics, log.Data); err == nil {
				event.Inputs = inputs
				return Decoded{event, values}, true
			}
		}
	}
	return Decoded{}, false
}

// Error decodes the custom error with which a call to an account failed. It may have come from any contract below.
func (s *Store) Error(called Account, data []byte) (Decoded, bool) {
	if decoded, ok := decodeSelected(withStandards(called.abis), errorsOf, data); ok {
		return decoded, true
	}
	return s.CompiledError(data)
}

// CompiledError decodes a custom error that some artifact declares.
func (s *Store) CompiledError(data []byte) (Decoded, bool) {
	var abis []*abitype.ABI
	for _, c := range s.all() {
		abis = append(abis, c.ABI())
	}
	return decodeSelected(abis, errorsOf, data)
}

func errorsOf(abi *abitype.ABI) []abitype.Entry { return abi.Errors }

func decodeSelected(abis []*abitype.ABI, entriesOf func(*abitype.ABI) []abitype.Entry, data []byte) (Decoded, bool) {
	for _, abi := range abis {
		if entry, ok := abitype.Find(entriesOf(abi), data[:min(4, len(data))]); ok {
			values, err := abitype.Unpack(entry.Inputs, data[4:])
			return Decoded{entry, values}, err == nil
		}
	}
	return Decoded{}, false
}
