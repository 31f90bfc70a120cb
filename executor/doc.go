// Package executor runs messages on go-ethereum's EVM, with classes written in Go.
//
// A class is a contract's code, and its class hash is that code's hash. An [Executor] holds a table from
// class hash to Go. When the EVM is about to run code that is in the table, the Go runs in its place,
// inside the call frame that the EVM has already made. So caller, value, gas, depth, the static flag and
// the undoing of a failed call are the EVM's own, for every kind of call. All other code runs in
// go-ethereum's fast interpreter loop.
//
// A class keeps its state in ordinary contract storage, through its [Frame]. It must keep none in Go
// variables: calls are reverted, replayed and run side by side.
//
// An Executor and a [Class] never change, and any number of goroutines may share them. A [VM] and its
// frames belong to one goroutine.
package executor
