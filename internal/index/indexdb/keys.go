package indexdb

import (
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// maxSpellings bounds the entity ids that are worth trying in place of a scan.
const maxSpellings = 256

// KeyPattern has, for each key, the words that it may be, or none for any. An empty pattern matches all keys.
type KeyPattern [][]common.Hash

// ParseKeys reads a pattern. A key is a number, an address, bytes, true, false, or * for any. Nothing says
// which type a key has, so hex matches both as a number and as bytes, which are padded on the other side.
func ParseKeys(keys []string) (KeyPattern, error) {
	types := []abitype.Type{{Kind: abitype.Uint, Size: 32}, {Kind: abitype.Int, Size: 32}, {Kind: abitype.Bool}}
	pattern := make(KeyPattern, len(keys))
	for i, key := range keys {
		if key == "*" {
			continue
		}
		for _, t := range types {
			if value, err := t.Parse(key); err == nil {
				word, err := abitype.Pack([]abitype.Member{{Type: t}}, []abitype.Value{value})
				if err != nil {
					return nil, err
				}
				pattern[i] = append(pattern[i], common.Hash(word))
				break
			}
		}
		if len(pattern[i]) == 0 {
			return nil, fmt.Errorf("the key %.80q is not a number of up to 256 bits, an address, bytes, true, false or *", key)
		}
		if data, err := hexutil.Decode(key); err == nil && len(data) < common.HashLength {
			pattern[i] = append(pattern[i], common.Hash(common.RightPadBytes(data, common.HashLength)))
		}
	}
	return pattern, nil
}

// Matches reports whether words, which are 32 bytes each, fit the pattern.
func (p KeyPattern) Matches(words []byte) bool {
	return (len(p) == 0 || len(words) == len(p)*common.HashLength) && p.MatchesPrefix(words)
}

// MatchesPrefix is [KeyPattern.Matches] for the first words, whatever follows them.
func (p KeyPattern) MatchesPrefix(words []byte) bool {
	if len(words) < len(p)*common.HashLength {
		return false
	}
	for i, choices := range p {
		if len(choices) > 0 && !slices.Contains(choices, common.Hash(words[i*common.HashLength:])) {
			return false
		}
	}
	return true
}

func (s *selection) whereKeys(p KeyPattern) {
	if len(p) > 0 {
		s.where("length(keys) = ?", len(p)*common.HashLength)
	}
	s.whereKeyPrefix(p)
}

func (s *selection) whereKeyPrefix(p KeyPattern) {
	if len(p) > 0 {
		s.where("length(keys) >= ?", len(p)*common.HashLength)
	}
	for i, choices := range p {
		var words []any
		for _, word := range choices {
			words = append(words, word[:])
		}
		if len(words) > 0 {
			s.whereIn(column{name: fmt.Sprintf("substr(keys, %d, 32)", 1+i*common.HashLength)}, words)
		}
	}
}

// entityIDs returns the ids of all the entities that can match, or nil if there are too many.
func (p KeyPattern) entityIDs() (ids []any) {
	if len(p) == 0 || len(p) > schema.MaxKeys {
		return nil
	}
	spellings := [][]byte{nil}
	for _, choices := range p {
		var longer [][]byte
		for _, word := range choices {
			for _, start := range spellings {
				longer = append(longer, slices.Concat(start, word[:]))
			}
		}
		if spellings = longer; len(spellings) > maxSpellings {
			return nil
		}
	}
	for _, keys := range spellings {
		ids = append(ids, crypto.Keccak256(keys))
	}
	return ids
}

// formatKeys returns keys as [ParseKeys] reads them.
func (m *Model) formatKeys(keys []byte) ([]string, error) {
	values, err := abitype.Unpack(m.keys, keys)
	texts := make([]string, len(values))
	for i, value := range values {
		if t := m.keys[i].Type; t.Kind == abitype.Enum {
			texts[i] = fmt.Sprint(value)
		} else {
			texts[i] = t.Format(value)
		}
	}
	return texts, err
}
