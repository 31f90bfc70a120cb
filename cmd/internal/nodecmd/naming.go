package nodecmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/internal/artifacts/stack"
	"github.com/tatami/tatami/node"
)

// This file turns bytes into names. A world and its systems describe themselves on chain, so they are asked first,
// and then the project's artifacts and the token standards.

// account returns what the artifacts say of an address, in the state that the line is about.
func (f *txFormatter) account(address common.Address) artifacts.Account {
	a, seen := f.accounts[address]
	if !seen {
		a, _ = f.artifacts.Account(context.Background(), f.chain, address, f.at) // what cannot be read stays nameless
		f.accounts[address] = a
	}
	return a
}

// callText returns "" for input that nothing explains. Code is the account whose code runs, which under DELEGATECALL
// is not the one that was called.
func (f *txFormatter) callText(called, code common.Address, input []byte) string {
	if len(input) < 4 || len(input) > maxDecodedInput {
		return ""
	}
	if call, ok := f.decoder.Call(context.Background(), called, input); ok {
		return clip(call.String())
	}
	a := f.account(code)
	if call, ok := a.Call(input); ok {
		return clip(cmp.Or(a.Name, shortAddress(code)) + "." + call.String())
	}
	return ""
}

// logText returns "" for a log that nothing explains.
func (f *txFormatter) logText(log *types.Log) string {
	if event, ok := f.decoder.Log(context.Background(), log); ok {
		return clip(event.String())
	}
	a := f.account(log.Address)
	if event, ok := a.Log(log); ok {
		return clip(cmp.Or(a.Name, shortAddress(log.Address)) + "." + event.String())
	}
	return ""
}

// revertText explains revert data.
func (f *txFormatter) revertText(to common.Address, data []byte) string {
	revert := f.decoder.Revert(context.Background(), to, data)
	if revert.Custom.Name == "" {
		if custom, ok := f.artifacts.Error(f.account(to), data); ok {
			return clip(custom.String())
		}
	}
	return clip(revert.Reason)
}

// createdName returns the name of the contract that init code makes, and a space; or nothing.
func (f *txFormatter) createdName(initCode []byte) string {
	if program := f.artifacts.Creation(initCode); program != nil {
		return clip(program.Name) + " "
	}
	return ""
}

// readAt has the next lines read a chain at a block.
func (f *txFormatter) readAt(chain *node.Frozen, at node.BlockRef) {
	f.chain, f.at = chain, at
	clear(f.accounts)
}

// stackText gives a line for each frame. Each begins with a line break. A stack of addresses alone says nothing.
func stackText(frames []stack.Frame) string {
	var out strings.Builder
	for _, frame := range named(frames) {
		out.WriteString("\n    at " + display.Printable(clip(frame.String())))
	}
	return out.String()
}

// addStackJSON is stackText for --json.
func addStackJSON(to display.Object, frames []stack.Frame) {
	if frames := named(frames); frames != nil {
		to["stack"] = frames
	}
}

// named returns a stack, or nil if no frame of it has a name.
func named(frames []stack.Frame) []stack.Frame {
	for _, frame := range frames {
		if frame.Contract != "" {
			return frames
		}
	}
	return nil
}
