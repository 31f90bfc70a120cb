// Package world holds the World and Base contracts in Go.
//
// Each has a twin in world/solidity/src, whose bytecode is the code on chain. The two sides have the same file
// names, function names and order, and must agree on every result, revert, log and storage slot. The Go must
// also never cost more gas, so it touches no slot or account that the twin does not. Change them together:
// the differential test holds them equal.
//
// The classes keep no state of their own, so any number of nodes may share them.
package world
