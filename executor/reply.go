package executor

import "github.com/ethereum/go-ethereum/common"

// This file is the twin of Calls.sol.

var errMalformedReply = Sig("MalformedReply()")

// WordAt returns a word of another contract's reply, and reverts with MalformedReply if there is none.
func (f *Frame) WordAt(reply []byte, index int) common.Hash {
	if len(reply)/32 <= index {
		f.Revert(errMalformedReply.Encode())
	}
	return Args(reply).Word(index)
}

// Unwrap decodes the reply of a function that returns bytes, or reverts with MalformedReply.
func (f *Frame) Unwrap(reply []byte) []byte {
	if f.WordAt(reply, 0) == Word(32) {
		if size, ok := length(reply[32:], len(reply)-64); ok {
			return reply[64:][:size]
		}
	}
	f.Revert(errMalformedReply.Encode())
	return nil
}
