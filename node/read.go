package node

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"

	"github.com/tatami/tatami/node/internal/ledger"
)

// Head returns the newest block.
func (n *Node) Head() *Block { return n.view().head }

// BlockByNumber returns the block at a height, or nil.
func (n *Node) BlockByNumber(number uint64) *Block { return n.shownBlock(n.view(), number) }

// firstWithTxs is the first of v's blocks whose transactions and logs readers find.
func (n *Node) firstWithTxs(v *view) uint64 {
	kept := uint64(n.config.TransactionBlockKeeper)
	if kept == 0 || n.options.AllTransactions {
		return 0
	}
	return v.chain.end() - min(kept, v.chain.end())
}

// shownBlock returns one of v's blocks as readers see it, or nil.
func (n *Node) shownBlock(v *view, number uint64) *Block {
	b := v.block(number)
	if b == nil || number >= n.firstWithTxs(v) {
		return b
	}
	bare := *b
	bare.Txs = nil
	return &bare
}

func (m *moment) block(number uint64) *Block {
	if number == m.head.Number() {
		return m.head
	}
	return m.chain.block(number)
}

// Block returns a block, or nil if there is no such block.
func (n *Node) Block(ctx context.Context, ref BlockRef) (*Block, error) {
	if ref == Pending {
		return n.pending(ctx, n.view())
	}
	_, b, err := n.find(ref)
	if errors.Is(err, ErrUnknownBlock) {
		return nil, nil
	}
	return b, err
}

// find returns a mined block and a view that has it. Pending gives the head.
func (n *Node) find(ref BlockRef) (*view, *Block, error) {
	var number uint64
	v, known := n.view(), true
	if ref.kind == byHash {
		n.index.RLock()
		v = n.view()
		number, known = n.index.blocks[ref.hash]
		n.index.RUnlock()
	} else {
		number = n.numberOf(v, ref)
	}
	if !known || !v.chain.has(number) {
		return nil, nil, fmt.Errorf("%w: %v; the head is %d", ErrUnknownBlock, ref, v.head.Number())
	}
	return v, n.shownBlock(v, number), nil
}

// numberOf resolves any reference but one by hash.
func (n *Node) numberOf(v *view, ref BlockRef) uint64 {
	head, epoch := v.head.Number(), n.config.SlotsInEpoch
	if n.options.InstantFinality {
		epoch = 0
	}
	switch ref {
	case Latest, Pending:
		return head
	case Earliest:
		return v.chain.first
	case Safe:
		return head - min(epoch, head-v.chain.first)
	case Finalized:
		return head - min(2*epoch, head-v.chain.first)
	default:
		return ref.number
	}
}

// sceneAt is the scene at the end of a block. At the head it has the cheats.
func (n *Node) sceneAt(ctx context.Context, ref BlockRef) (scene, error) {
	if ref == Pending {
		return n.pendingScene(ctx, n.view())
	}
	v, b, err := n.find(ref)
	if err != nil {
		return scene{}, err
	}
	return n.sceneAfter(v, b)
}

func (n *Node) sceneAfter(v *view, b *Block) (scene, error) {
	if b == v.head {
		return scene{header: b.Header, state: v.state, rules: v.rules, hash: v.chain.hash}, nil
	}
	s, err := n.statesOf(v, b)
	if err != nil {
		return scene{}, err
	}
	return scene{header: b.Header, state: s.end, rules: b.rules, hash: v.chain.hash}, nil
}

// Transaction returns a mined or pooled transaction, or nil.
func (n *Node) Transaction(hash common.Hash) *Tx {
	_, tx := n.findTx(hash)
	return tx
}

func (n *Node) findTx(hash common.Hash) (*view, *Tx) {
	n.index.RLock()
	v, tx := n.view(), n.index.txs[hash].newest
	n.index.RUnlock()
	// A cheat can wind a nonce back, so a mined transaction may be pooled again.
	if pooled := v.pool.get(hash); pooled != nil {
		return v, pooled
	}
	if tx != nil && tx.Block.Number() < n.firstWithTxs(v) {
		return v, nil
	}
	return v, tx
}

// txs yields the pool's transactions and then the chain's, newest block first.
func (n *Node) txs(yield func(*Tx) bool) {
	v := n.view()
	for tx := range v.pool.byHash.Values {
		if !yield(*tx) {
			return
		}
	}
	for i, first := v.chain.busy.Len()-1, v.chain.busyIndex(n.firstWithTxs(v)); i >= first; i-- {
		for _, tx := range v.chain.busy.At(i).Txs {
			if !yield(tx) {
				return
			}
		}
	}
}

// TransactionByNonce returns a sender's mined or pooled transaction, or nil.
func (n *Node) TransactionByNonce(sender common.Address, nonce uint64) *Tx {
	for tx := range n.txs {
		if tx.From == sender && tx.Nonce() == nonce {
			return tx
		}
	}
	return nil
}

// Blob returns the blob with a versioned hash, or nil.
func (n *Node) Blob(versionedHash common.Hash) *kzg4844.Blob {
	for tx := range n.txs {
		if i := slices.Index(tx.BlobHashes(), versionedHash); i >= 0 && tx.Sidecar != nil {
			return &tx.Sidecar.Blobs[i]
		}
	}
	return nil
}

// WaitReceipt returns a transaction once it is mined, or ErrDropped if it is
// neither mined nor in the pool.
func (n *Node) WaitReceipt(ctx context.Context, hash common.Hash) (*Tx, error) {
	for {
		v, tx := n.findTx(hash)
		if tx == nil {
			return nil, fmt.Errorf("%w: %s", ErrDropped, hash)
		}
		if tx.Receipt != nil {
			return tx, nil
		}
		select {
		case <-v.replaced:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-n.life.Done():
			return nil, ErrClosed
		}
	}
}

// Account is an account, less the content of its storage.
type Account struct {
	Balance               *big.Int
	Nonce                 uint64
	Code                  []byte
	CodeHash, StorageRoot common.Hash
}

func accountOf(a ledger.Account) Account {
	return Account{a.Balance.ToBig(), a.Nonce, a.Code(), a.CodeHash(), a.Storage.Root()}
}

// Account returns an account as of a block. One that does not exist is empty.
func (n *Node) Account(ctx context.Context, address common.Address, at BlockRef) (Account, error) {
	s, err := n.sceneAt(ctx, at)
	if err != nil {
		return Account{}, err
	}
	return accountOf(s.state.Account(address)), nil
}

// Balance returns an account's balance as of a block.
func (n *Node) Balance(ctx context.Context, address common.Address, at BlockRef) (*big.Int, error) {
	account, err := n.Account(ctx, address, at)
	return account.Balance, err
}

// Nonce returns an account's nonce as of a block. Pending counts all its ready
// transactions in the pool, whether or not they fit in one block.
func (n *Node) Nonce(ctx context.Context, address common.Address, at BlockRef) (uint64, error) {
	if at == Pending {
		return n.view().nextNonce(address), nil
	}
	account, err := n.Account(ctx, address, at)
	return account.Nonce, err
}

// Code returns an account's code as of a block.
func (n *Node) Code(ctx context.Context, address common.Address, at BlockRef) ([]byte, error) {
	account, err := n.Account(ctx, address, at)
	return account.Code, err
}

// Storage returns one slot of an account as of a block.
func (n *Node) Storage(ctx context.Context, address common.Address, slot common.Hash, at BlockRef) (common.Hash, error) {
	s, err := n.sceneAt(ctx, at)
	if err != nil {
		return common.Hash{}, err
	}
	return s.state.Open(s.history()).DB.GetState(address, slot), nil
}
