package rpc

import (
	"context"
	"encoding/json"
	"fmt"
)

// A job is one request that runs many transactions. It holds them together to
// the node's time limit, and their results to the limit on a reply.
type job struct {
	ctx         context.Context
	cancel      context.CancelCauseFunc // stops the transaction that is running, which then fails with the cause
	end         context.CancelFunc
	limit, size int
}

// startJob begins a job, which the caller must end.
func (s *Server) startJob(ctx context.Context) *job {
	j := &job{limit: s.config.Limits.ReplyBytes}
	ctx, j.end = s.node.WithCallTimeout(s.caller(ctx))
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	return j
}

// room is how many more bytes the reply may hold.
func (j *job) room() int { return j.limit - j.size }

func (j *job) overLimit() error {
	return fmt.Errorf("the result is larger than the limit of %d bytes (--max-reply-bytes)", j.limit)
}

// count notes a part of the reply.
func (j *job) count(part json.RawMessage) error {
	if j.size += len(part); j.size > j.limit {
		return j.overLimit()
	}
	return nil
}

// add counts a part of the reply, and appends it to a list.
func (j *job) add(list *[]json.RawMessage, part json.RawMessage) error {
	*list = append(*list, part)
	return j.count(part)
}
