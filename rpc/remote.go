package rpc

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node"
)

// A fork's blocks up to its pin, and all that they hold, pass through as the provider's JSON.

var errForkEnded = &codedError{code: codeServer, message: "the fork was reset during the request"}

// remoteBlock is a block at or before a fork's pin.
type remoteBlock struct {
	s      *Server
	ctx    context.Context
	chain  *node.Remote
	number uint64
}

// remote returns what reads a block from the provider. It is nil if there is no such block, or this node mined it.
func (s *Server) remote(ctx context.Context, b *node.Block) *remoteBlock {
	if b == nil || !b.Remote() {
		return nil
	}
	return &remoteBlock{s, s.caller(ctx), s.node.Remote(), b.Number()}
}

// remoteAt is remote for a method that needs the block for nothing else.
func (s *Server) remoteAt(ctx context.Context, ref node.BlockRef) (*remoteBlock, error) {
	if s.node.Remote() == nil || ref == node.Pending {
		return nil, nil
	}
	b, err := s.block(ctx, ref)
	return s.remote(ctx, b), err
}

// withinLimit holds an answer of the provider's to the limit on a reply.
func (s *Server) withinLimit(ctx context.Context, raw json.RawMessage, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, coded(err)
	}
	return sized(ctx, s, len(raw), func() (json.RawMessage, error) { return raw, nil })
}

func (b *remoteBlock) json(full bool) (json.RawMessage, error) {
	if b.chain == nil {
		return nil, errForkEnded
	}
	raw, err := b.chain.Block(b.ctx, b.number, full)
	return b.s.withinLimit(b.ctx, raw, err)
}

// ask passes a method on, with the block's number among its arguments.
func (b *remoteBlock) ask(method string, args ...any) (json.RawMessage, error) {
	if b.chain == nil {
		return nil, errForkEnded
	}
	raw, err := b.chain.Ask(b.ctx, method, b.number, args...)
	return b.s.withinLimit(b.ctx, raw, err)
}

// header returns the block without its body.
func (b *remoteBlock) header() (json.RawMessage, error) {
	members, err := decoded[map[string]json.RawMessage](b.json(false))
	if err != nil {
		return nil, err
	}
	for _, list := range []string{"transactions", "uncles", "withdrawals"} {
		delete(members, list)
	}
	return json.Marshal(members)
}

type remoteBody struct{ Transactions, Uncles []json.RawMessage }

func (b *remoteBlock) body(full bool) (remoteBody, error) { return decoded[remoteBody](b.json(full)) }

// decoded reads an answer of the provider's as the type that a handler returns.
func decoded[T any](raw json.RawMessage, err error) (value T, _ error) {
	if err == nil && raw != nil {
		if err = json.Unmarshal(raw, &value); err != nil {
			err = coded(errors.Join(errors.New("the fork's provider gave no usable answer"), err))
		}
	}
	return value, err
}

// remoteTransaction reads a transaction that this node does not have, or its receipt. On a plain chain it is null.
func (s *Server) remoteTransaction(ctx context.Context, hash common.Hash, read func(*node.Remote, context.Context, common.Hash) (json.RawMessage, error)) (json.RawMessage, error) {
	chain := s.node.Remote()
	if chain == nil {
		return nil, nil
	}
	raw, err := read(chain, s.caller(ctx), hash)
	return s.withinLimit(ctx, raw, err)
}

// refuseRemote is the error of a method that serves only the blocks after a fork's pin, if number is not one of them.
func (s *Server) refuseRemote(method string, number uint64) error {
	if fork := s.node.Info().Fork; fork != nil && number <= fork.Number {
		return invalid("%s is not supported for a fork's remote blocks, which end with block %d", method, fork.Number)
	}
	return nil
}

// refuseRemoteNonce is refuseRemote for the search of a transaction by its nonce, which providers do not offer.
func (s *Server) refuseRemoteNonce(ctx context.Context, method string, sender common.Address, nonce uint64) error {
	fork := s.node.Info().Fork
	if fork == nil {
		return nil
	}
	if sent, err := s.node.Nonce(s.caller(ctx), sender, node.AtNumber(fork.Number)); err != nil || nonce >= sent {
		return coded(err)
	}
	return s.refuseRemote(method, fork.Number)
}
