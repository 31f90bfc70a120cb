package artifacts

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/world/abitype"
)

// contractABI is an ABI as the compiler wrote it. It is parsed and hashed when first needed.
type contractABI struct {
	text   json.RawMessage
	parsed func() *abitype.ABI
	hash   func() common.Hash
}

func newABI(text json.RawMessage) *contractABI {
	a := &contractABI{text: text, hash: sync.OnceValue(func() common.Hash { return crypto.Keccak256Hash(text) })}
	a.parsed = sync.OnceValue(func() *abitype.ABI {
		parsed, err := abitype.ParseABI(text)
		if err != nil { // as for a library, whose ABI has types of its own
			return new(abitype.ABI)
		}
		return parsed
	})
	return a
}

func (a *contractABI) entries() (entries []json.RawMessage) {
	_ = json.Unmarshal(a.text, &entries) // an ABI that is no list has no entries
	return entries
}

// hasEntry reports whether it has an entry of a type, such as "fallback".
func (a *contractABI) hasEntry(kind string) bool {
	return slices.ContainsFunc(a.entries(), func(text json.RawMessage) bool {
		var entry struct{ Type string }
		return json.Unmarshal(text, &entry) == nil && entry.Type == kind
	})
}
