package rpc

import (
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/ethereum/go-ethereum/core"

	"github.com/tatami/tatami/node"
)

// Clients act on these codes. viem retries -32603 and -32005, so no lasting
// failure has either; and after -32000 from a send it tries a wallet's method,
// so a refused transaction has -32003.
const (
	codeReverted = 3
	codeTimedOut = 4 // EIP-7966
	codeServer   = -32000
	codeRejected = -32003
	codeInvalid  = -32602
	codeCrashed  = -32603 // a bug of ours

	// These are eth_simulateV1's, and serve every method that takes overrides.
	codeMovedToSelf = -38022
	codeMovedTwice  = -38023
)

// codedError is an error as JSON-RPC carries it.
type codedError struct {
	code    int
	message string
	data    any
}

func (e *codedError) Error() string  { return e.message }
func (e *codedError) ErrorCode() int { return e.code }
func (e *codedError) ErrorData() any { return e.data }

func invalid(format string, args ...any) error {
	return &codedError{code: codeInvalid, message: fmt.Sprintf(format, args...)}
}

// coded gives an error of the node's its JSON-RPC code, and leaves nil alone.
func coded(err error) error {
	if err == nil {
		return nil
	}
	out := &codedError{code: codeServer, message: err.Error()}
	var (
		own    *codedError
		revert *node.RevertError
		halt   *node.HaltError
	)
	switch {
	case errors.As(err, &own):
		return own
	case errors.Is(err, node.ErrPrecompileSelf):
		out.code = codeMovedToSelf
	case errors.Is(err, node.ErrPrecompileOverlap):
		out.code = codeMovedTwice
	case errors.As(err, &revert):
		out.code, out.data = codeReverted, hexutil.Bytes(revert.Data)
	case errors.Is(err, node.ErrIntrinsicGasLow), errors.Is(err, node.ErrIntrinsicGasHigh):
	case errors.Is(err, node.ErrRejected), errors.Is(err, node.ErrDropped), errors.As(err, &halt):
		out.code = codeRejected
	case errors.Is(err, node.ErrInvalid), errors.Is(err, node.ErrNoSigner), errors.Is(err, node.ErrUnknownBlock):
		out.code = codeInvalid
	}
	return out
}

// simulateCodes are the codes that the specification of eth_simulateV1 gives its refusals.
var simulateCodes = map[error]int{
	core.ErrNonceTooLow:       -38010,
	core.ErrNonceTooHigh:      -38011,
	core.ErrFeeCapTooLow:      -38012,
	node.ErrIntrinsicGasLow:   -38013,
	core.ErrInsufficientFunds: -38014,
	core.ErrGasLimitReached:   -38015,
	node.ErrBlockOrder:        -38020,
	node.ErrTimestampOrder:    -38021,
	node.ErrSimulationSize:    -38026,
}

// codedSimulation is coded for the error of a simulation.
func codedSimulation(err error) error {
	for cause, code := range simulateCodes {
		if errors.Is(err, cause) {
			return &codedError{code: code, message: err.Error()}
		}
	}
	return coded(err)
}

// answer passes on what the node returned, with its error coded.
func answer[T any](value T, err error) (T, error) { return value, coded(err) }

// done is the result of the few dev methods that return true on success, where most return null.
func done(err error) (bool, error) { return err == nil, coded(err) }

// isSet reads an optional flag.
func isSet(flag *bool) bool { return flag != nil && *flag }
