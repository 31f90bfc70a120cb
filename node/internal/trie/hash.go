package trie

import (
	"bytes"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"
)

// Encoder writes the bytes that Ethereum's trie stores for a value.
type Encoder[V any] func(rlp.EncoderBuffer, *V)

// hasher holds the buffers for encoding one node at a time.
type hasher struct {
	w      rlp.EncoderBuffer
	out    []byte
	path   [common.HashLength + 1]byte
	keccak crypto.KeccakState
	digest common.Hash
}

var hashers = sync.Pool{New: func() any {
	return &hasher{w: rlp.NewEncoderBuffer(nil), keccak: crypto.NewKeccakState()}
}}

// Hash returns the Merkle root. A root is always referred to by hash, as a
// node that holds a whole key is longer than one.
func (m Map[V]) Hash(encode Encoder[V]) common.Hash {
	if m.root == nil {
		return types.EmptyRootHash
	}
	if m.root.refLen == 0 {
		h := hashers.Get().(*hasher)
		m.root.hash(h, encode, 0)
		hashers.Put(h)
	}
	return m.root.ref
}

func (n *node[V]) hash(h *hasher, encode Encoder[V], from uint8) {
	if n.children != nil {
		for _, child := range n.children {
			if child != nil && child.refLen == 0 {
				child.hash(h, encode, n.depth+1)
			}
		}
	}
	n.refLen = uint8(copy(n.ref[:], h.reference(n.encode(h, encode, from))))
}

// Prove returns the encoded nodes on the way from the root to key, as
// eth_getProof lists them. They prove its value or its absence.
func (m Map[V]) Prove(key common.Hash, encode Encoder[V]) [][]byte {
	m.Hash(encode)
	h := hashers.Get().(*hasher)
	defer hashers.Put(h)
	proof := [][]byte{}
	add := func(encoded []byte) {
		if len(encoded) >= common.HashLength { // shorter ones sit inside their parent
			proof = append(proof, bytes.Clone(encoded))
		}
	}
	for n, from := m.root, uint8(0); n != nil; n, from = n.children[nibble(&key, n.depth)], n.depth+1 {
		add(n.encode(h, encode, from))
		if n.children == nil {
			break
		}
		for i := from; i < n.depth; i++ {
			if nibble(&key, i) != nibble(&n.entry.key, i) {
				return proof
			}
		}
		if from < n.depth {
			add(n.encode(h, encode, n.depth))
		}
	}
	return proof
}

// encode returns the leaf, extension or branch that stands for n when its path
// begins at nibble from. The result is valid until h is used again.
func (n *node[V]) encode(h *hasher, encode Encoder[V], from uint8) []byte {
	switch {
	case n.children == nil:
		encode(h.w, &n.entry.value)
		value := h.take()
		list := h.w.List()
		h.writePath(&n.entry.key, from, leafDepth)
		h.w.WriteBytes(value)
		h.w.ListEnd(list)
	case from < n.depth:
		branch := h.reference(n.encode(h, encode, n.depth))
		list := h.w.List()
		h.writePath(&n.entry.key, from, n.depth)
		h.writeReference(branch)
		h.w.ListEnd(list)
	default:
		list := h.w.List()
		for _, child := range n.children {
			if child == nil {
				h.w.WriteBytes(nil)
			} else {
				h.writeReference(child.ref[:child.refLen])
			}
		}
		h.w.WriteBytes(nil) // keys have one length, so a branch holds no value
		h.w.ListEnd(list)
	}
	return h.take()
}

func (h *hasher) take() []byte {
	h.out = h.w.AppendToBytes(h.out[:0])
	h.w.Reset(nil)
	return h.out
}

func (h *hasher) reference(encoded []byte) []byte {
	if len(encoded) < common.HashLength {
		return encoded
	}
	h.keccak.Reset()
	_, _ = h.keccak.Write(encoded)
	_, _ = h.keccak.Read(h.digest[:])
	return h.digest[:]
}

func (h *hasher) writeReference(ref []byte) {
	if len(ref) == common.HashLength {
		h.w.WriteBytes(ref)
	} else {
		_, _ = h.w.Write(ref)
	}
}

// writePath writes nibbles from..to of key in hex-prefix form.
func (h *hasher) writePath(key *common.Hash, from, to uint8) {
	path := append(h.path[:0], 0)
	if to == leafDepth {
		path[0] = 0x20
	}
	if (to-from)%2 == 1 {
		path[0] |= 0x10 | nibble(key, from)
		from++
	}
	for ; from < to; from += 2 {
		path = append(path, nibble(key, from)<<4|nibble(key, from+1))
	}
	h.w.WriteBytes(path)
}
