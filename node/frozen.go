package node

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
)

// Frozen is the chain as it was at one instant. Later blocks, cheats and reverts do not show in it, so it suits a
// reader that lags, such as a log. Its methods are the Node's.
type Frozen struct{ n Node }

// Freeze returns the chain as it is now.
func (n *Node) Freeze() *Frozen { return n.frozenAt(n.view()) }

// FreezeEvent returns the chain just after a new block that was heard under Replays. For another event it is Freeze.
func (n *Node) FreezeEvent(e Event) *Frozen {
	if e.replayOn == nil {
		return n.Freeze()
	}
	return n.frozenAt(e.replayOn)
}

func (n *Node) frozenAt(v *view) *Frozen {
	f := &Frozen{*n}
	f.n.frozen = v
	return f
}

// AccountInfo is [Node.AccountInfo].
func (f *Frozen) AccountInfo(ctx context.Context, address common.Address, at BlockRef) (AccountInfo, error) {
	return f.n.AccountInfo(ctx, address, at)
}

// Storage is [Node.Storage].
func (f *Frozen) Storage(ctx context.Context, address common.Address, slot common.Hash, at BlockRef) (common.Hash, error) {
	return f.n.Storage(ctx, address, slot, at)
}

// Call is [Node.Call].
func (f *Frozen) Call(ctx context.Context, r Request, at BlockRef, o Overrides) ([]byte, error) {
	return f.n.Call(ctx, r, at, o)
}

// TraceCall is [Node.TraceCall].
func (f *Frozen) TraceCall(ctx context.Context, r Request, at BlockRef, o Overrides, newTracer NewTracer) error {
	return f.n.TraceCall(ctx, r, at, o, newTracer)
}
