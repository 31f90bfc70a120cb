package node

import (
	"context"
	"iter"
	"slices"

	"github.com/ethereum/go-ethereum/common"
)

// BlocksWithTxs yields the blocks between two heights, both included, that hold
// transactions. Empty blocks cost nothing, and the range may reach past the head.
// An error is the last thing that it yields.
func (n *Node) BlocksWithTxs(ctx context.Context, from, to uint64, newestFirst bool) iter.Seq2[*Block, error] {
	v := n.view()
	return func(yield func(*Block, error) bool) {
		for from, end := max(from, n.firstWithTxs(v)), min(to, v.head.Number())+1; from < end; {
			find, start := v.chain.nextWithTxs, from
			if newestFirst {
				find, start = v.chain.previousWithTxs, end
			}
			b, err := find(ctx, start)
			if err != nil {
				yield(nil, err)
			}
			if b == nil || b.Number() < from || b.Number() >= end || !yield(b, nil) {
				return
			}
			if newestFirst {
				end = b.Number()
			} else {
				from = b.Number() + 1
			}
		}
	}
}

// CodeByHash returns the code with a Keccak hash, or nil if no account has it as of a block.
func (n *Node) CodeByHash(ctx context.Context, hash common.Hash, at BlockRef) ([]byte, error) {
	s, err := n.wholeEnvAt(ctx, at)
	if err != nil {
		return nil, err
	}
	for account := range s.state.Top().Accounts {
		if account.CodeHash() == hash {
			return slices.Clone(account.Code()), nil
		}
	}
	if s.remote.origin != nil {
		return nil, errPartialState("search the remote chain for code")
	}
	return nil, nil
}

// Contracts yields the accounts that have code now, in no order. On a fork, those are the ones that it has made or changed.
func (n *Node) Contracts() iter.Seq[common.Address] {
	state := n.view().state
	return func(yield func(common.Address) bool) {
		for account := range state.Accounts {
			if account.Code() != nil && !yield(account.Address) {
				return
			}
		}
	}
}

// Revision grows with each change to the node, also one that mines no block, such as a cheat.
func (n *Node) Revision() uint64 { return n.view().revision }

// maxStorageValues bounds one answer of StorageValues.
const maxStorageValues = 10_000

// StorageValues returns the values of some accounts' slots, all as of one block.
func (n *Node) StorageValues(ctx context.Context, slots map[common.Address][]common.Hash, at BlockRef) (map[common.Address][]common.Hash, error) {
	count := 0
	for _, keys := range slots {
		count += len(keys)
	}
	if count > maxStorageValues {
		return nil, invalid("cannot read %d slots at once: the limit is %d", count, maxStorageValues)
	}
	s, err := n.envAt(ctx, at)
	if err != nil {
		return nil, err
	}
	if s.remote.origin != nil {
		var wanted []remoteKey
		for address, keys := range slots {
			for _, key := range keys {
				wanted = append(wanted, remoteKey{kind: slotKey, address: address, slot: key})
			}
		}
		if err := s.need(wanted); err != nil {
			return nil, err
		}
	}
	values := make(map[common.Address][]common.Hash, len(slots))
	for address, keys := range slots {
		values[address] = make([]common.Hash, len(keys))
		for i, key := range keys {
			if values[address][i], err = s.slot(address, key); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}
