package rpc

import (
	"context"
	"encoding/json"
	"math"

	"github.com/tatami/tatami/internal/budget"
)

// inTurn does the work of a request that changes nothing, and that could need so many bytes of memory. The work may be
// stopped and begun again: see package budget. Its context ends when the client leaves.
func inTurn[T any](call context.Context, s *Server, memory int, work func(context.Context) (T, error)) (result T, err error) {
	err = s.budget.Run(s.caller(call), budget.Request{Memory: memory, Sent: call}, func(ctx context.Context) (err error) {
		result, err = work(ctx)
		return err
	})
	return result, err
}

// callMemory is about the most that the EVM can hold for a call with this gas, or else with a block's. Memory in nested
// frames and transient storage both come to some two bytes for each unit of gas.
func (s *Server) callMemory(gas *uint64) int {
	if gas == nil || *gas == 0 {
		gas = &s.node.Head().Header.GasLimit
	}
	return 2 * int(min(*gas, math.MaxInt/2))
}

// replyMemory is what a request needs to make the largest reply, whose parts are held while they are joined.
func (s *Server) replyMemory() int { return 2 * min(s.config.Limits.ReplyBytes, math.MaxInt/4) }

// sized encodes a reply whose size is known roughly beforehand. A large one takes its turn, and one past the limit is
// refused unmade.
func sized[T any](call context.Context, s *Server, size int, encode func() (T, error)) (none T, err error) {
	if size <= min(budget.LightBytes, s.config.Limits.ReplyBytes) {
		return encode()
	}
	return answer(inTurn(call, s, 2*size, func(ctx context.Context) (T, error) {
		if err := budget.MeterOf(ctx).Count(size); err != nil {
			return none, err
		}
		return encode()
	}))
}

// A job is one request that runs many transactions. It holds them together to
// the node's time limit, and their results to the limit on a reply.
type job struct {
	*budget.Meter
	ctx    context.Context
	cancel context.CancelCauseFunc // stops the transaction that is running, which then fails with the cause
}

// runJob is inTurn for a job. The time limit starts with the work, and not with the wait for a turn.
func runJob[T any](call context.Context, s *Server, work func(*job) (T, error)) (T, error) {
	memory := max(s.replyMemory(), s.callMemory(nil))
	return answer(inTurn(call, s, memory, func(ctx context.Context) (T, error) {
		ctx, end := s.node.WithCallTimeout(ctx)
		defer end()
		j := &job{Meter: budget.MeterOf(ctx)}
		j.ctx, j.cancel = context.WithCancelCause(ctx)
		return work(j)
	}))
}

// add counts a part of the reply, and appends it to a list.
func (j *job) add(list *[]json.RawMessage, part json.RawMessage) error {
	*list = append(*list, part)
	return j.Count(len(part))
}
