package rpc

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/internal/artifacts/stack"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
	"github.com/tatami/tatami/world/abitype"
)

// Artifacts are the compiled contracts of a project, by which a server names code, errors and lines of source.
type Artifacts = artifacts.Store

// NewArtifacts returns those of a Foundry, Hardhat or Tatami project's folder. They are read when first needed, and
// again after each build. Warn, unless it is nil, is told of a file that cannot be used.
func NewArtifacts(dir string, warn func(error)) *Artifacts { return artifacts.New(dir, warn) }

// FailedCall is a client's call or estimate that reverted or halted.
type FailedCall struct {
	Method    string
	Request   node.Request
	At        node.BlockRef
	Overrides node.Overrides
	// Chain is what it ran on.
	Chain *node.Frozen
	// Err wraps a [node.RevertError] or a [node.HaltError].
	Err error
}

// reportFailure tells Config.OnFailedCall of c, if it is such a failure.
func (s *Server) reportFailure(c FailedCall) {
	if c.Err != nil && s.config.OnFailedCall != nil && (errors.As(c.Err, new(*node.RevertError)) || errors.As(c.Err, new(*node.HaltError))) {
		c.Chain = s.node.Freeze()
		s.config.OnFailedCall(c)
	}
}

// tatamiContracts tells the explorer, and any other client, what the artifacts say of the chain's contracts.
type tatamiContracts struct{ s *Server }

type knownContract struct {
	Name           string            `json:"name,omitempty"`
	File           string            `json:"file,omitempty"`
	Standard       string            `json:"standard,omitempty"`
	Implementation *common.Address   `json:"implementation,omitempty"`
	ABIHash        common.Hash       `json:"abiHash"`
	ABI            []json.RawMessage `json:"abi,omitzero"`
}

// Contract returns null for code of which nothing is known. It leaves out an ABI whose hash the client has given.
func (t tatamiContracts) Contract(ctx context.Context, address common.Address, at *wire.BlockID, heldABI *common.Hash) (*knownContract, error) {
	a, err := t.s.config.Artifacts.Account(t.s.caller(ctx), t.s.node, address, at.Ref())
	if err != nil || a.Name == "" && a.Implementation == nil {
		return nil, coded(err)
	}
	known := &knownContract{a.Name, a.File, a.Standard, a.Implementation, a.ABIHash(), nil}
	if heldABI == nil || *heldABI != known.ABIHash {
		known.ABI = a.ABI()
	}
	return known, nil
}

type createdContract struct {
	Name      string            `json:"name"`
	File      string            `json:"file"`
	Arguments hexutil.Bytes     `json:"arguments"`
	ABI       []json.RawMessage `json:"abi"`
}

// CreatedContract names the contract that init code would create, or returns null.
func (t tatamiContracts) CreatedContract(initCode hexutil.Bytes) *createdContract {
	program := t.s.config.Artifacts.Creation(initCode)
	if program == nil {
		return nil
	}
	return &createdContract{program.Name, program.File, program.ConstructorArguments(initCode), program.ABIEntries()}
}

// Revision has a number that grows with each change to the node, and one that grows with each build.
func (t tatamiContracts) Revision() map[string]any {
	return map[string]any{"node": t.s.node.Revision(), "artifacts": t.s.config.Artifacts.Version()}
}

type decodedError struct {
	Name      string            `json:"name"`
	Signature string            `json:"signature"`
	Args      json.RawMessage   `json:"args"`
	Text      string            `json:"text"`
	ABI       []json.RawMessage `json:"abi"`
}

// DecodeError returns null unless the data is a custom error of an artifact or a standard.
func (t tatamiContracts) DecodeError(data hexutil.Bytes) *decodedError {
	e, ok := t.s.config.Artifacts.Error(artifacts.Account{}, data)
	if !ok {
		return nil
	}
	return &decodedError{e.Name, e.Signature, abitype.Tuple(e.Inputs).JSON(e.Values), e.String(), e.ABI()}
}

func (t tatamiContracts) StackTrace(ctx context.Context, hash common.Hash) ([]stack.Frame, error) {
	return t.stackOf(ctx, t.s.replayOfTx(hash))
}

// FailedCalls gives the place of each failure in a transaction, also of one that was caught.
func (t tatamiContracts) FailedCalls(ctx context.Context, hash common.Hash) ([]stack.FailedCall, error) {
	return answer(inTurn(ctx, t.s, t.s.callMemory(nil), func(ctx context.Context) ([]stack.FailedCall, error) {
		return stack.FailedCalls(t.s.config.Artifacts, func(next node.NewTracer) error { return t.s.node.TraceTransaction(ctx, hash, next) })
	}))
}

func (t tatamiContracts) StackTraceCall(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides, block *wire.BlockOverrides) ([]stack.Frame, error) {
	return t.stackOf(ctx, t.s.replayOfCall(r.Request, at.Ref(), wire.Overrides(state, block)))
}

func (t tatamiContracts) stackOf(ctx context.Context, replay replayFunc) ([]stack.Frame, error) {
	return answer(inTurn(ctx, t.s, t.s.callMemory(nil), func(ctx context.Context) ([]stack.Frame, error) {
		frames, err := stack.Of(t.s.config.Artifacts, func(next node.NewTracer) error { return replay(ctx, next) })
		return append([]stack.Frame{}, frames...), err
	}))
}
