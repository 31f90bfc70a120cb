package ledger

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

// A key's path in a trie is its hash. Each transaction asks for the same few many times over.
var (
	addressPaths paths[common.Address]
	slotPaths    paths[common.Hash]
	pathSeed     = maphash.MakeSeed()
)

type key interface {
	comparable
	Bytes() []byte
}

// paths remembers recent keys' paths, without a lock. Of two keys that want one place, the later has it.
type paths[K key] [1024]atomic.Pointer[knownPath[K]]

type knownPath[K key] struct {
	key  K
	path common.Hash
}

func (p *paths[K]) of(key K) common.Hash {
	place := &p[maphash.Comparable(pathSeed, key)%uint64(len(p))]
	known := place.Load()
	if known == nil || known.key != key {
		known = &knownPath[K]{key, crypto.Keccak256Hash(key.Bytes())}
		place.Store(known)
	}
	return known.path
}
