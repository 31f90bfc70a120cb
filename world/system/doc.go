// Package system is for writing a game in Go: models are structs, and a system's functions are functions.
//
//	type Score struct {
//		Player common.Address `tatami:",key"`
//		Points uint32
//	}
//
//	func add(c *system.Context, points uint32) {
//		score := system.Get(c, Score{Player: c.Caller()})
//		score.Points += points
//		system.Set(c, score)
//	}
//
//	var Scores = system.MustNew("scores", system.Writes(Score{}), system.Func("add", add, "points"))
//
// The system is then a contract like any other, with an ABI, on a node that includes it: see Systems in tatami.Config. It has no
// bytecode, so it runs under either engine, and on no other chain.
//
// # Types
//
//	bool, string               bool, string
//	uint8 … uint64             the same, and likewise int8 … int64
//	uint256.Int, *uint256.Int  uint256
//	*big.Int                   int256
//	common.Address             address
//	[N]byte, common.Hash       bytesN, for N up to 32
//	[]byte                     bytes
//	[]T, [N]T                  T[], T[N]
//	a struct                   a struct
//	a uint8 that is an [Enum]  an enum
//
// A field's tag is `tatami:"name,key,type"`, and each part is optional. The name defaults to the field's, with its
// first word in lower case. The type is any that the Go type can hold: uint24 in a uint32, uint128 in a *big.Int,
// uint8[] in a []byte. The tag "-" leaves a field out. A field _ struct{} `tatami:"Name,indexed"` renames the
// struct, makes a model indexed, or both. A model with no key says so with _ struct{} `tatami:",singleton"`, and one
// with only keys is a tag.
//
// # What a system must not do
//
// Calls are reverted, replayed and run side by side. So a function keeps state only in models or storage, never in
// Go variables, and its effect depends on nothing outside the chain: not the wall clock, nor the order of a map.
// It does not recover from panics, which is how gas runs out. Gas cannot stop plain Go, so a loop whose length the
// caller chooses calls UseGas, and recursion in Go is bounded.
//
// A [System] never changes, and any number of nodes may share it. A [Context] lasts for one call.
package system
