package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// ethSubscriptions holds the kinds that eth_subscribe takes.
type ethSubscriptions struct{ s *Server }

func (e ethSubscriptions) NewHeads(ctx context.Context) (*gethrpc.Subscription, error) {
	return e.s.subscribe(ctx, node.Blocks, func(event node.Event) []json.RawMessage {
		if event.Block == nil || event.Removed {
			return nil
		}
		return []json.RawMessage{wire.Block(event.Block, false)} // anvil sends more than the header
	})
}

func (e ethSubscriptions) Logs(ctx context.Context, wanted *wire.LogFilter) (*gethrpc.Subscription, error) {
	if wanted == nil {
		wanted = new(wire.LogFilter)
	}
	return e.s.subscribe(ctx, node.Logs, func(event node.Event) []json.RawMessage {
		return each(slices.DeleteFunc(event.Logs(), func(log *types.Log) bool { return !wanted.Matches(log) }), wire.Log)
	})
}

func (e ethSubscriptions) NewPendingTransactions(ctx context.Context, full *bool) (*gethrpc.Subscription, error) {
	return e.s.subscribe(ctx, node.PendingTxs, func(event node.Event) []json.RawMessage {
		return []json.RawMessage{pendingTransaction(event.Pending, isSet(full))}
	})
}

// subscribe passes a feed's events to the calling client until it unsubscribes
// or leaves. Events wait in the node's bounded queue, and nowhere else.
func (s *Server) subscribe(call context.Context, topics node.Topics, encode func(node.Event) []json.RawMessage) (*gethrpc.Subscription, error) {
	notifier, ok := gethrpc.NotifierFromContext(call)
	if !ok {
		return nil, gethrpc.ErrNotificationsUnsupported
	}
	feed := s.node.Subscribe(topics)
	if err := s.filters.admit(feed); err != nil {
		return nil, err
	}
	if !s.enter(nil) {
		s.filters.release(feed)
		return nil, errClosed
	}
	subscription := notifier.CreateSubscription()
	unsubscribed := subscription.Err()
	ctx, cancel := context.WithCancel(s.caller(call))
	go func() {
		defer cancel()
		select {
		case <-unsubscribed: // the subscription ends, whatever the cause
		case <-ctx.Done():
		}
	}()
	go func() {
		defer s.running.Done()
		defer s.filters.release(feed)
		defer cancel()
		for ctx.Err() == nil {
			event, err := feed.Next(ctx)
			if err != nil && ctx.Err() == nil && !errors.Is(err, node.ErrClosed) { // it fell behind, or the disk failed
				s.hangUp(call, err)
			}
			if err != nil {
				return
			}
			for _, result := range encode(event) {
				if notifier.Notify(subscription.ID, result) != nil {
					return
				}
			}
		}
	}()
	return subscription, nil
}

// hangUp closes a call's connection. JSON-RPC has no other way to end a
// subscription, and a client must not wait on one that has missed events.
func (s *Server) hangUp(call context.Context, why error) {
	if socket := s.front.Socket(call); socket != nil {
		socket.Drop(why.Error())
	} else if peer, ok := gethrpc.ClientFromContext(call); ok {
		peer.Close()
	}
}
