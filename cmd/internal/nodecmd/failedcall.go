package nodecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/artifacts/stack"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc"
)

const (
	// stackTime bounds the run that makes a stack trace, so that one endless call does not hold up the lines after it.
	stackTime = 5 * time.Second
	// failedCallBytes is charged for the state that a waiting call keeps alive.
	failedCallBytes = 64 << 10
)

// failedCall prints a call or an estimate that failed in the project's own code. Most sends that would fail end as
// such an estimate, and are never mined.
func (p *printer) failedCall(c rpc.FailedCall) {
	if p.enabled.Load() && p.started.Load() {
		p.printLater(failedCallBytes+len(c.Request.Data), func() string {
			frames := p.stackOf(c)
			if frames == nil {
				return ""
			}
			return p.callFormatter().failedCall(c, frames)
		})
	}
}

// stackOf returns nil unless the call reached a function that has an artifact, or sent ether to such a contract.
// Wallets probe contracts for functions all the time, and those failures are nobody's fault.
func (p *printer) stackOf(c rpc.FailedCall) []stack.Frame {
	if p.artifacts.IsEmpty() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stackTime)
	defer cancel()
	frames, err := stack.Of(p.artifacts, func(next node.NewTracer) error { return c.Chain.TraceCall(ctx, c.Request, c.At, c.Overrides, next) })
	paid := c.Request.Value != nil && c.Request.Value.Sign() > 0
	if err != nil || !paid && !slices.ContainsFunc(frames, func(frame stack.Frame) bool { return frame.Function != "" }) {
		return nil
	}
	return named(frames)
}

func (f *txFormatter) failedCall(c rpc.FailedCall, frames []stack.Frame) string {
	f.readAt(c.Chain, c.At)
	var to common.Address
	var action string
	if c.Request.To == nil {
		action = "creates " + f.createdName(c.Request.Data)
	} else {
		to = *c.Request.To
		action = cmp.Or(f.callText(to, to, c.Request.Data), f.unknownCall(to, c.Request.Data))
	}
	outcome := txOutcome{statusFailed, c.Err.Error()}
	if revert, ok := errors.AsType[*node.RevertError](c.Err); ok {
		outcome = f.failure(to, revert.Data, vm.ErrExecutionReverted.Error()).withCause(frames)
	}
	if action = strings.TrimSpace(action); f.style.json {
		line := display.Object{"type": "failedCall", "method": c.Method, "from": c.Request.From.Hex(), "action": action}
		outcome.addJSON(line)
		addStackJSON(line, frames)
		return display.JSONLine(line)
	}
	return fmt.Sprintf("%s  %s %s  %s%s", c.Method, shortAddress(c.Request.From), display.Printable(action), f.outcomeText(outcome), stackText(frames))
}
