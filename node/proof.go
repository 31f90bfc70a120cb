package node

import (
	"context"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
)

// maxProofSlots bounds one answer of Proof.
const maxProofSlots = 10_000

// Proof is an account and some of its slots, with their Merkle proofs.
type Proof struct {
	Account
	Nodes   [][]byte
	Storage []StorageProof
}

// StorageProof is a slot with its Merkle proof.
type StorageProof struct {
	Key, Value common.Hash
	Nodes      [][]byte
}

// Proof proves an account and slots against a block's state root. So it shows
// the cheats made since the head was mined only at Pending. A fork refuses it.
func (n *Node) Proof(ctx context.Context, address common.Address, slots []common.Hash, at BlockRef) (*Proof, error) {
	if len(slots) > maxProofSlots {
		return nil, invalid("cannot prove %d slots at once: the limit is %d", len(slots), maxProofSlots)
	}
	state, err := n.sealedState(ctx, at)
	if err != nil {
		return nil, err
	}
	a := state.Account(address)
	proof := &Proof{Account: accountOf(a), Nodes: state.Prove(address), Storage: make([]StorageProof, len(slots))}
	for i, key := range slots {
		proof.Storage[i] = StorageProof{key, a.Storage.Get(key), a.Storage.Prove(key)}
	}
	return proof, nil
}

func (n *Node) sealedState(ctx context.Context, at BlockRef) (ledger.State, error) {
	v, b, err := n.find(ctx, at)
	switch {
	case err != nil:
		return ledger.State{}, err
	case v.chain.origin != nil:
		return ledger.State{}, errPartialState("make a proof after its pinned block")
	case at == Pending:
		s, err := n.pendingEnv(ctx, v)
		return s.state.Top(), err
	}
	if b.origin != format.MinedHere {
		return ledger.State{}, invalid("block %d was mined by anvil, so its root does not cover this node's state: ask at a later block, or at pending", b.Number())
	}
	return n.wholeState(ctx, &v.chain, b.Number(), nil)
}
