package stack

import (
	"github.com/ethereum/go-ethereum/core/tracing"

	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/node"
)

// maxFailedCalls bounds the answer of FailedCalls. Those that ended last are kept.
const maxFailedCalls = 100

// FailedCall is the place at which one call of a transaction failed, whether or not its caller went on.
type FailedCall struct {
	// Call is how many calls began before it.
	Call int `json:"call"`
	Frame
}

// FailedCalls runs one transaction through replay, and returns its failed calls in the order in which they ended.
func FailedCalls(store *artifacts.Store, replay func(node.NewTracer) error) ([]FailedCall, error) {
	var failed []*call
	keep := func(c *call) { failed = append(failed[max(0, len(failed)-maxFailedCalls+1):], c) }
	err := replay(func(node.TraceInfo) (*tracing.Hooks, error) {
		failed = nil // on a fork, a run may begin again
		hooks := new(tracing.Hooks)
		follow(&tracer{store: store, onFailure: keep}, hooks, func([]Frame) {})
		return hooks, nil
	})
	if err != nil {
		return nil, err
	}
	places := make([]FailedCall, len(failed))
	for i, c := range failed {
		frames := c.frames()
		places[i] = FailedCall{c.index, frames[len(frames)-1]}
	}
	return places, nil
}
