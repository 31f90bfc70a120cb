package node

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/internal/limit"
)

// Errors to test for with errors.Is. The messages of the errors that match them
// have the wording that Ethereum's client libraries look for.
var (
	// ErrRejected matches every refusal of a transaction.
	ErrRejected = errors.New("transaction rejected")
	// ErrInvalid matches every refusal of an argument.
	ErrInvalid = errors.New("invalid argument")
	// ErrProvider matches every failure to read the remote chain of a fork.
	ErrProvider = errors.New("the remote chain could not be read")

	ErrIntrinsicGasLow    = errors.New("intrinsic gas too low")
	ErrIntrinsicGasHigh   = errors.New("intrinsic gas too high")
	ErrNoSigner           = errors.New("no signer available")
	ErrUnknownBlock       = errors.New("block not found")
	ErrUnknownTransaction = errors.New("transaction not found")
	ErrPruned             = errors.New("state was pruned")
	ErrDropped            = errors.New("transaction was dropped from the pool")
	ErrSlowSubscriber     = errors.New("subscriber fell too far behind")
	ErrClosed             = errors.New("node is closed")
)

// kindError makes an error match a broad kind without changing its message.
type kindError struct{ kind, err error }

func (e *kindError) Error() string   { return e.err.Error() }
func (e *kindError) Unwrap() []error { return []error{e.kind, e.err} }

func invalid(format string, args ...any) error {
	return &kindError{ErrInvalid, fmt.Errorf(format, args...)}
}

func rejected(format string, args ...any) error {
	return &kindError{ErrRejected, fmt.Errorf(format, args...)}
}

// rejection restates why the EVM would not start a message.
func rejection(err error) error {
	switch {
	case errors.Is(err, core.ErrIntrinsicGas):
		return &kindError{ErrRejected, &kindError{ErrIntrinsicGasLow, err}}
	case errors.Is(err, core.ErrFloorDataGas):
		return rejected("%w: %w", ErrIntrinsicGasLow, err)
	default:
		return &kindError{ErrRejected, err}
	}
}

// ShortfallError is a transaction with too little gas, or a sender with too little ether. Err says which.
type ShortfallError struct {
	Err        error
	Have, Want *big.Int
}

func (e *ShortfallError) Error() string { return e.Err.Error() }
func (e *ShortfallError) Unwrap() error { return e.Err }

// panicSelector begins Solidity's Panic(uint256).
var panicSelector = []byte{0x4e, 0x48, 0x7b, 0x71}

// RevertError is a call that reverted.
type RevertError struct{ Data []byte }

func (e *RevertError) Error() string {
	if reason, err := abi.UnpackRevert(e.Data); err == nil {
		if bytes.HasPrefix(e.Data, panicSelector) {
			return fmt.Sprintf("execution reverted: panic: %s (0x%02x)", reason, new(big.Int).SetBytes(e.Data[4:36]))
		}
		return "execution reverted: " + reason
	}
	if len(e.Data) >= 4 {
		return fmt.Sprintf("execution reverted: custom error %#x", e.Data[:4])
	}
	return "execution reverted"
}

// HaltError is a call that the EVM ended, as for lack of gas or a bad opcode.
type HaltError struct{ Err error }

func (e *HaltError) Error() string { return e.Err.Error() }
func (e *HaltError) Unwrap() error { return e.Err }

// failure returns a result's RevertError or HaltError, or nil.
func failure(result *core.ExecutionResult) error {
	switch {
	case result.Err == nil:
		return nil
	case errors.Is(result.Err, vm.ErrExecutionReverted):
		return &RevertError{result.ReturnData}
	default:
		return &HaltError{result.Err}
	}
}

// isVerdict reports whether err says what a message does, and not why it could not be run.
func isVerdict(err error) bool {
	return errors.Is(err, ErrRejected) || errors.As(err, new(*RevertError)) || errors.As(err, new(*HaltError))
}

// LimitError is work that was refused or stopped at a limit of the Config. Its Limit names the limit, and its Detail
// says what passed it.
type LimitError = limit.Error
