package rpc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
)

// The messages in this file are those of Hardhat's node, word for word, because test suites match on them.

// codeHardhatFailure is the code that Hardhat's node gives a revert or a halt.
const codeHardhatFailure = -32603

// hardhatErrorData is the data member of an error from Hardhat's node.
type hardhatErrorData struct {
	Message string         `json:"message"`
	TxHash  *common.Hash   `json:"txHash,omitempty"`
	Data    *hexutil.Bytes `json:"data"` // the revert data; null if nothing ran
}

func hardhatError(code int, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	return &codedError{code, message, hardhatErrorData{Message: message}}
}

// hardhatFailure describes a call or a mined transaction that failed with the EVM's error evmError.
// It runs replay only for a revert with no data.
func (s *Server) hardhatFailure(evmError string, output hexutil.Bytes, hash *common.Hash, replay func(node.NewTracer) error) error {
	const exception = "Error: VM Exception while processing transaction: "
	code, message := codeHardhatFailure, "Error: Transaction reverted without a reason string"
	switch {
	case len(output) > 0:
		message = exception + "reverted with " + s.hardhatRevertReason(output)
	case evmError == vm.ErrExecutionReverted.Error():
		if cause := inferCause(replay); cause != "" {
			message = "Error: Transaction reverted: " + cause
		}
	case strings.HasPrefix(evmError, "invalid opcode"):
		message = exception + "invalid opcode"
	case strings.Contains(evmError, vm.ErrOutOfGas.Error()), strings.Contains(evmError, vm.ErrGasUintOverflow.Error()):
		code, message = codeServer, "Transaction ran out of gas"
	case strings.HasPrefix(evmError, vm.ErrMaxCodeSizeExceeded.Error()):
		message = "Error: Transaction reverted: trying to deploy a contract whose code is too large"
	}
	return &codedError{code, message, hardhatErrorData{message, hash, &output}}
}

// panicSelector begins Solidity's Panic(uint256).
var panicSelector = []byte{0x4e, 0x48, 0x7b, 0x71}

var hardhatPanics = map[string]string{
	"0x1":  "Assertion error",
	"0x11": "Arithmetic operation overflowed outside of an unchecked block",
	"0x12": "Division or modulo division by zero",
	"0x21": "Tried to convert a value into an enum, but the value was too big or negative",
	"0x22": "Incorrectly encoded storage byte array",
	"0x31": ".pop() was called on an empty array",
	"0x32": "Array accessed at an out-of-bounds or negative index",
	"0x41": "Too much memory was allocated, or an array was created that is too large",
	"0x51": "Called a zero-initialized variable of internal function type",
}

func (s *Server) hardhatRevertReason(data []byte) string {
	reason, err := abi.UnpackRevert(data)
	switch {
	case err != nil:
		if custom, ok := s.config.Artifacts.CompiledError(data); ok {
			return fmt.Sprintf("custom error '%s(%s)'", custom.Name, hardhatValues(abitype.Tuple(custom.Inputs), custom.Values))
		}
		return fmt.Sprintf("an unrecognized custom error (return data: %#x)", data)
	case !bytes.HasPrefix(data, panicSelector):
		return "reason string '" + reason + "'"
	}
	code := hexutil.EncodeBig(new(big.Int).SetBytes(data[4:36]))
	if meaning, known := hardhatPanics[code]; known {
		return "panic code " + code + " (" + meaning + ")"
	}
	return "unknown panic code " + code
}

// hardhatValues lists the members of a tuple or the items of an array. Both nest in square brackets, and all but
// numbers and booleans are in quotes.
func hardhatValues(list abitype.Type, values []abitype.Value) string {
	texts := make([]string, len(values))
	for i, value := range values {
		t := list.Elem
		if t == nil {
			t = &list.Members[i].Type
		}
		switch t.Kind {
		case abitype.Struct, abitype.Array:
			texts[i] = "[" + hardhatValues(*t, value.([]abitype.Value)) + "]"
		case abitype.Int, abitype.Uint, abitype.Bool, abitype.Enum:
			texts[i] = t.Format(value)
		case abitype.String:
			texts[i] = `"` + value.(string) + `"`
		default:
			texts[i] = `"` + t.Format(value) + `"`
		}
	}
	return strings.Join(texts, ", ")
}

// hardhatCallError restates the error of a call or an estimate, and leaves nil alone.
func (s *Server) hardhatCallError(err error, replay func(node.NewTracer) error) error {
	if revert, ok := errors.AsType[*node.RevertError](err); ok {
		return s.hardhatFailure(vm.ErrExecutionReverted.Error(), revert.Data, nil, replay)
	}
	if halt, ok := errors.AsType[*node.HaltError](err); ok {
		return s.hardhatFailure(halt.Error(), nil, nil, replay)
	}
	if errors.Is(err, node.ErrRejected) && strings.HasPrefix(err.Error(), "gas required exceeds allowance") {
		return s.hardhatFailure(vm.ErrOutOfGas.Error(), nil, nil, replay)
	}
	return coded(err)
}

// hardhatRefusal restates why the node would not take a transaction.
func (s *Server) hardhatRefusal(err error, r node.Request) error {
	info := s.node.Info()
	switch {
	case errors.Is(err, node.ErrNoSigner):
		return hardhatError(codeServer, "Unknown account %s", r.From)
	case r.Nonce != nil && errors.Is(err, core.ErrNonceTooLow):
		return s.hardhatNonceError("low", r, info.Automine)
	case r.Nonce != nil && errors.Is(err, core.ErrNonceTooHigh):
		return s.hardhatNonceError("high", r, info.Automine)
	case errors.Is(err, core.ErrFeeCapTooLow):
		field := "maxFeePerGas"
		if r.MaxFeePerGas == nil {
			field = "gasPrice"
		}
		return hardhatError(codeServer, "Transaction %s (%v) is too low for the next block, which has a baseFeePerGas of %v",
			field, cmp.Or(r.MaxFeePerGas, r.GasPrice), info.BaseFee)
	case errors.Is(err, core.ErrTipAboveFeeCap):
		return hardhatError(codeServer, "maxPriorityFeePerGas (%v) is bigger than maxFeePerGas (%v)", r.MaxPriorityFeePerGas, r.MaxFeePerGas)
	case errors.Is(err, node.ErrIntrinsicGasHigh) && *r.Gas > info.GasLimit:
		return hardhatError(codeServer, "Transaction gas limit is %d and exceeds block gas limit of %d", *r.Gas, info.GasLimit)
	}
	return hardhatShortfall(err)
}

func (s *Server) hardhatNonceError(way string, r node.Request, automine bool) error {
	at, format := node.Latest, "Transaction nonce too %s. Expected nonce to be at least %d but got %d."
	if automine {
		at, format = node.Pending, "Nonce too %s. Expected nonce to be %d but got %d. Note that transactions can't be queued when automining."
	}
	expected, err := s.node.Nonce(s.ctx, r.From, at)
	if err != nil {
		return coded(err)
	}
	return hardhatError(codeServer, format, way, expected, *r.Nonce)
}

// hardhatShortfall restates a refusal for lack of funds or of gas. Any other refusal keeps its words, under Hardhat's code.
func hardhatShortfall(err error) error {
	short, ok := errors.AsType[*node.ShortfallError](err)
	switch {
	case ok && errors.Is(err, core.ErrInsufficientFunds):
		return hardhatError(codeServer, "Sender doesn't have enough funds to send tx. The max upfront cost is: %v and the sender's balance is: %v.", short.Want, short.Have)
	case ok && errors.Is(err, node.ErrIntrinsicGasLow):
		return hardhatError(codeServer, "Transaction requires at least %v gas but got %v", short.Want, short.Have)
	case errors.Is(err, node.ErrRejected):
		return hardhatError(codeServer, "%v", err)
	}
	return coded(err)
}

// requestOf returns the fields of a signed transaction that a refusal may name.
func requestOf(tx *types.Transaction) node.Request {
	r := node.Request{Nonce: new(tx.Nonce()), Gas: new(tx.Gas())}
	if tx.Type() < types.DynamicFeeTxType {
		r.GasPrice = tx.GasPrice()
	} else {
		r.MaxFeePerGas, r.MaxPriorityFeePerGas = tx.GasFeeCap(), tx.GasTipCap()
	}
	var chainID *big.Int
	if tx.Protected() {
		chainID = tx.ChainId()
	}
	r.From, _ = types.Sender(types.LatestSignerForChainID(chainID), tx) // the refusal of a bad signature names no sender
	return r
}
