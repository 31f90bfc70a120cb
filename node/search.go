package node

import (
	"context"
	"iter"
	"slices"

	"github.com/ethereum/go-ethereum/common"
)

// BlocksWithTxs yields the blocks between two heights, both included, that hold
// transactions. Empty blocks cost nothing, and the range may reach past the head.
func (n *Node) BlocksWithTxs(from, to uint64, newestFirst bool) iter.Seq[*Block] {
	return n.blocksWithTxs(n.view(), from, to, newestFirst)
}

func (n *Node) blocksWithTxs(v *view, from, to uint64, newestFirst bool) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		c := v.chain
		first, end := c.busyIndex(max(from, n.firstWithTxs(v))), c.busyIndex(min(to, maxHeight)+1)
		for i := first; i < end; i++ {
			index := i
			if newestFirst {
				index = first + end - 1 - i
			}
			if !yield(c.busy.At(index)) {
				return
			}
		}
	}
}

// CodeByHash returns the code with a Keccak hash, or nil if no account has it as of a block.
func (n *Node) CodeByHash(ctx context.Context, hash common.Hash, at BlockRef) ([]byte, error) {
	s, err := n.sceneAt(ctx, at)
	if err != nil {
		return nil, err
	}
	for account := range s.state.Accounts {
		if account.CodeHash() == hash {
			return slices.Clone(account.Code()), nil
		}
	}
	return nil, nil
}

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
	s, err := n.sceneAt(ctx, at)
	if err != nil {
		return nil, err
	}
	db := s.state.Open(s.history()).DB
	values := make(map[common.Address][]common.Hash, len(slots))
	for address, keys := range slots {
		values[address] = make([]common.Hash, len(keys))
		for i, key := range keys {
			values[address][i] = db.GetState(address, key)
		}
	}
	return values, nil
}
