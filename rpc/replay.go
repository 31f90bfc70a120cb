package rpc

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/tracer"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// useRecording takes what one transaction did. An error from it ends the job.
type useRecording func(node.TraceInfo, *tracer.Recording) error

// recorder returns what the node takes to have each transaction recorded, and handed to use as it ends.
func (j *job) recorder(options tracer.Options, use useRecording) node.NewTracer {
	return func(info node.TraceInfo) (*tracing.Hooks, error) {
		return tracer.Record(options, info.Chain, j.Room(), func(r *tracer.Recording, err error) {
			if errors.Is(err, tracer.ErrTooLarge) {
				err = j.TooLarge()
			} else {
				err = use(info, r)
			}
			if err != nil {
				j.cancel(err)
			}
		}), nil
	}
}

// outcome gives the error of a replay, or else any with which its last recording ended the job.
func (j *job) outcome(err error) error {
	if err == nil {
		err = context.Cause(j.ctx)
	}
	return coded(err)
}

// replayFunc has the node run some transactions.
type replayFunc func(context.Context, node.NewTracer) error

func (s *Server) replayOfTx(hash common.Hash) replayFunc {
	return func(ctx context.Context, next node.NewTracer) error { return s.node.TraceTransaction(ctx, hash, next) }
}

func (s *Server) replayOfCall(r node.Request, at node.BlockRef, o node.Overrides) replayFunc {
	return func(ctx context.Context, next node.NewTracer) error { return s.node.TraceCall(ctx, r, at, o, next) }
}

func (s *Server) replayOfBlock(ref node.BlockRef) replayFunc {
	return func(ctx context.Context, next node.NewTracer) error { return s.node.TraceBlock(ctx, ref, next) }
}

// listCalls encodes each call of some transactions, and skips one for which encode returns nil.
func (s *Server) listCalls(ctx context.Context, replay replayFunc, options tracer.Options, encode func(*tracer.Call, node.TraceInfo) json.RawMessage) ([]json.RawMessage, error) {
	return runJob(ctx, s, func(job *job) ([]json.RawMessage, error) {
		var list []json.RawMessage
		err := replay(job.ctx, job.recorder(options, job.addCalls(&list, encode)))
		return list, job.outcome(err)
	})
}

func (j *job) addCalls(list *[]json.RawMessage, encode func(*tracer.Call, node.TraceInfo) json.RawMessage) useRecording {
	return func(info node.TraceInfo, r *tracer.Recording) error {
		for i := range r.Calls {
			if entry := encode(&r.Calls[i], info); entry != nil {
				if err := j.add(list, entry); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// asList and asOne turn the parts that a job gathered into its reply.

func asList(parts []json.RawMessage, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return wire.List(parts), nil
}

func asOne(parts []json.RawMessage, err error) (json.RawMessage, error) {
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	return parts[0], nil
}

var allCalls = tracer.Options{Calls: true}
