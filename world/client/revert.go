package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/world/abitype"
)

// RevertError is a contract's refusal.
type RevertError struct {
	// Data is the revert data.
	Data []byte
	// Reason is the text of a require, the meaning of a panic, a custom error with its arguments, or else the
	// start of the data in hex. It comes from the chain, so it may hold any character.
	Reason string
	// Custom is the custom error. Its Name is empty for any other revert.
	Custom Decoded
}

func (e *RevertError) Error() string { return "reverted: " + e.Reason }

// IsRevert reports whether err is a revert with the custom error of that name, such as "Unauthorized".
func IsRevert(err error, name string) bool {
	revert, ok := errors.AsType[*RevertError](err)
	return ok && revert.Custom.Name == name
}

// Revert explains the revert data of a call to an address. It knows the errors of the built-in contracts, of the
// system at that address, and of the other systems of its world, such as a room's rules.
func (d *Decoder) Revert(ctx context.Context, to common.Address, data []byte) *RevertError {
	if len(data) == 0 {
		return &RevertError{Data: data, Reason: "no reason given"}
	}
	if reason, err := abi.UnpackRevert(data); err == nil {
		return &RevertError{Data: data, Reason: reason}
	}
	for _, builtIn := range []func() *abitype.ABI{worldABI, roomsABI, baseABI, executorABI} {
		if custom, ok := decodeSelected(builtIn().Errors, data); ok {
			custom.Args = slices.Clone(custom.Args)
			custom.spellNames()
			return &RevertError{data, custom.String(), custom}
		}
	}
	if custom, ok := d.systemError(ctx, to, data); ok {
		return &RevertError{data, custom.String(), custom}
	}
	return &RevertError{Data: data, Reason: fmt.Sprintf("%#.68x", data)}
}

func (d *Decoder) systemError(ctx context.Context, to common.Address, data []byte) (Decoded, bool) {
	called := d.contract(ctx, to)
	if called == nil {
		return Decoded{}, false
	}
	if custom, ok := decodeSelected(called.abi.Errors, data); ok {
		return custom, true
	}
	page, _ := d.ask(ctx, called.world, "systems", 0, pageSize) // what cannot be looked up stays undecoded
	if page == nil {
		return Decoded{}, false
	}
	for _, address := range page[0].([]abitype.Value) {
		if system := d.contract(ctx, address.(common.Address)); system != nil {
			if custom, ok := decodeSelected(system.abi.Errors, data); ok {
				return custom, true
			}
		}
	}
	return Decoded{}, false
}

// explain turns a node's report of a revert into a [*RevertError], and leaves other errors as they are.
func (c *Client) explain(ctx context.Context, to common.Address, err error) error {
	if data, ok := revertData(err); ok {
		return NewDecoder(c.backend).Revert(ctx, to, data)
	}
	return err
}

// revertData finds the data in a JSON-RPC error. Most nodes give it as hex, and Hardhat's inside an object.
func revertData(err error) (data []byte, reverted bool) {
	var rpcErr interface{ ErrorData() any }
	if !errors.As(err, &rpcErr) {
		return nil, false
	}
	value := rpcErr.ErrorData()
	if object, ok := value.(map[string]any); ok {
		value = object["data"]
	}
	text, _ := value.(string)
	data, _ = hexutil.Decode(text) // nil where there is none
	message := strings.ToLower(err.Error())
	return data, len(data) > 0 || strings.HasSuffix(message, "execution reverted") || strings.Contains(message, "transaction reverted")
}

// minedAndFailed reports whether a send's error is about a transaction that has a receipt. Hardhat's node answers
// so where other nodes give the hash.
func minedAndFailed(err error) bool {
	var rpcErr interface{ ErrorData() any }
	if !errors.As(err, &rpcErr) {
		return false
	}
	object, _ := rpcErr.ErrorData().(map[string]any)
	return object["txHash"] != nil
}
