// Package trie is an immutable map from 32-byte keys, shaped and hashed as
// Ethereum's Merkle Patricia trie.
//
// A change returns a new Map that shares all untouched nodes with the old one.
// Keeping a version is keeping a pointer, and the garbage collector frees the
// versions that are dropped. go-ethereum's trie, which changes in place over a
// node store, offers neither.
//
// A Map may be read concurrently. Hash caches its work in the nodes, so a Map
// that is ever hashed must be hashed before it is shared.
package trie

import "github.com/ethereum/go-ethereum/common"

// leafDepth is the number of nibbles in a key.
const leafDepth = 2 * common.HashLength

// Map holds values of type V. The zero value is empty, and two Maps that
// compare equal have the same contents.
type Map[V any] struct{ root *node[V] }

type entry[V any] struct {
	key   common.Hash
	value V
}

// node is a leaf or a branch. Ethereum's extension nodes are implied by a
// branch that is more than one nibble below its parent.
type node[V any] struct {
	children *[16]*node[V] // nil in a leaf
	entry    *entry[V]     // in a branch, any entry below it, for the shared prefix
	depth    uint8         // the nibble on which a branch splits
	refLen   uint8         // 0 until hashed
	ref      common.Hash   // how the parent refers to it: a hash, or a short encoding
}

func nibble(key *common.Hash, i uint8) uint8 {
	return key[i/2] >> (4 - i%2*4) & 15
}

// moved returns n without its cached reference, which depends on the parent.
func (n *node[V]) moved() *node[V] {
	return &node[V]{children: n.children, entry: n.entry, depth: n.depth}
}

// Get returns the value at key, or nil. The value must not be modified.
func (m Map[V]) Get(key common.Hash) *V {
	n := m.root
	for n != nil && n.children != nil {
		n = n.children[nibble(&key, n.depth)]
	}
	if n == nil || n.entry.key != key {
		return nil
	}
	return &n.entry.value
}

// Put returns the map with key set to value.
func (m Map[V]) Put(key common.Hash, value V) Map[V] {
	return Map[V]{m.root.put(&entry[V]{key, value}, 0)}
}

func (n *node[V]) put(e *entry[V], from uint8) *node[V] {
	if n == nil || n.children == nil && n.entry.key == e.key {
		return &node[V]{entry: e, depth: leafDepth}
	}
	split := from
	for split < n.depth && nibble(&e.key, split) == nibble(&n.entry.key, split) {
		split++
	}
	children := new([16]*node[V])
	if split == n.depth {
		*children = *n.children
	} else {
		children[nibble(&n.entry.key, split)] = n.moved()
	}
	i := nibble(&e.key, split)
	children[i] = children[i].put(e, split+1)
	return &node[V]{children: children, entry: e, depth: split}
}

// Delete returns the map without key.
func (m Map[V]) Delete(key common.Hash) Map[V] {
	if m.Get(key) == nil {
		return m
	}
	return Map[V]{m.root.delete(&key)}
}

func (n *node[V]) delete(key *common.Hash) *node[V] {
	if n.children == nil {
		return nil
	}
	children := *n.children
	i := nibble(key, n.depth)
	children[i] = children[i].delete(key)
	var last *node[V]
	count := 0
	for _, child := range children {
		if child != nil {
			last = child
			count++
		}
	}
	if count == 1 {
		return last.moved()
	}
	return &node[V]{children: &children, entry: last.entry, depth: n.depth}
}

// Values yields every value, in the order of their keys.
func (m Map[V]) Values(yield func(*V) bool) { m.root.walk(yield) }

func (n *node[V]) walk(yield func(*V) bool) bool {
	if n == nil {
		return true
	}
	if n.children == nil {
		return yield(&n.entry.value)
	}
	for _, child := range n.children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// Diff visits each key that was put or deleted between m and next, with nil
// for the side that lacks it. Its cost follows the difference, not the size.
func (m Map[V]) Diff(next Map[V], visit func(before, after *V)) {
	diff(m.root, next.root, 0, visit)
}

func diff[V any](a, b *node[V], depth uint8, visit func(before, after *V)) {
	switch {
	case a == b:
	case a == nil:
		b.walk(func(v *V) bool { visit(nil, v); return true })
	case b == nil:
		a.walk(func(v *V) bool { visit(v, nil); return true })
	case a.children == nil && b.children == nil && a.entry.key == b.entry.key:
		if a.entry != b.entry {
			visit(&a.entry.value, &b.entry.value)
		}
	default:
		for i := range uint8(16) {
			diff(a.below(depth, i), b.below(depth, i), depth+1, visit)
		}
	}
}

// below returns the part of n whose keys have nibble i at depth.
func (n *node[V]) below(depth, i uint8) *node[V] {
	if n.depth == depth {
		return n.children[i]
	}
	if nibble(&n.entry.key, depth) == i {
		return n
	}
	return nil
}
