package node

import (
	"sort"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/list"
)

// maxHeight keeps block numbers far from overflow.
const maxHeight = 1 << 60

// chain is an immutable sequence of blocks.
type chain struct {
	first   uint64            // the number of the first block
	links   list.List[link]   // one for each block
	busy    list.List[*Block] // the blocks that hold transactions
	history history
}

// link is a block's place on the chain. Empty blocks that follow from their
// parent in all but their time share the Block that began their run, and are
// rebuilt from it when asked for, so each costs only its link.
type link struct {
	hash  common.Hash
	time  uint64
	block *Block
}

func (l link) repeats() bool { return l.hash != l.block.Hash }

// end is the number after the last block's.
func (c chain) end() uint64 { return c.first + uint64(c.links.Len()) }

func (c chain) has(number uint64) bool { return number >= c.first && number < c.end() }

func (c chain) link(number uint64) link { return c.links.At(int(number - c.first)) }

func (c chain) firstBlock() *Block { return c.links.At(0).block }

// hash returns the hash of a block, or zero if the chain lacks it.
func (c chain) hash(number uint64) common.Hash {
	if !c.has(number) {
		return common.Hash{}
	}
	return c.link(number).hash
}

// block returns a block, or nil if the chain lacks it.
func (c chain) block(number uint64) *Block {
	if !c.has(number) {
		return nil
	}
	l := c.link(number)
	if !l.repeats() {
		return l.block
	}
	b := *l.block
	b.Header, b.Hash = format.RepeatHeader(b.Header, c.hash(number-1), number, l.time), l.hash
	return &b
}

// with returns the chain with b added, and moves b's states into its history. Only the writer may call it.
func (c chain) with(b *Block) chain {
	s := b.states
	b.states = nil
	if c.links.Len() == 0 {
		c.first, c.history.oldest = b.Number(), b.Number()
	} else if s != nil {
		run, last := c.link(c.end()-1).block, c.statesAt(c.end()-1)
		if s.start == s.end && last.replayable && last.start == s.end && last.end == s.end && b.continues(run) {
			return c.withRepeat(b.Hash, b.Header.Time)
		}
		s.parent, s.hasParent = last.end, true
	}
	if s != nil {
		c.history.put(b.Number(), s)
	}
	return c.withLink(link{b.Hash, b.Header.Time, b})
}

func (c chain) withLink(l link) chain {
	c.links = c.links.Append(l)
	if len(l.block.Txs) > 0 {
		c.busy = c.busy.Append(l.block)
	}
	return c
}

func (c chain) withRepeat(hash common.Hash, time uint64) chain {
	return c.withLink(link{hash, time, c.link(c.end() - 1).block})
}

// continues reports whether b's header can be rebuilt from that of run, the block that its parent shares.
func (b *Block) continues(run *Block) bool {
	if len(b.Txs) > 0 || len(run.Txs) > 0 || b.rules != run.rules || run.origin != format.MinedHere {
		return false
	}
	h, r := b.Header, run.Header
	return h.Coinbase == r.Coinbase && h.GasLimit == r.GasLimit && h.BaseFee.Cmp(r.BaseFee) == 0 &&
		(h.ExcessBlobGas == nil || *h.ExcessBlobGas == *r.ExcessBlobGas) && h.MixDigest == format.RandaoAfter(h.ParentHash)
}

// before returns the chain of the blocks below number.
func (c chain) before(number uint64) chain {
	for removed := number; removed < c.end(); removed++ {
		c.history.delete(removed)
	}
	c.busy = c.busy.Prefix(c.busyIndex(number))
	c.links = c.links.Prefix(int(number - c.first))
	return c
}

// busyIndex is the position in c.busy of the first block at or above number.
func (c chain) busyIndex(number uint64) int {
	return sort.Search(c.busy.Len(), func(i int) bool { return c.busy.At(i).Number() >= number })
}

// shared counts the blocks that both chains begin with.
func (c chain) shared(other chain) uint64 {
	n := min(c.links.Len(), other.links.Len())
	if n > 0 && c.links.At(n-1) == other.links.At(n-1) {
		return uint64(n)
	}
	return uint64(sort.Search(n, func(i int) bool { return c.links.At(i) != other.links.At(i) }))
}

// historyOf answers the EIP-2935 contract's storage as it would be in block
// number, from the hashes that hash gives.
func historyOf(number uint64, hash func(uint64) common.Hash) ledger.History {
	const window = params.HistoryServeWindow
	return func(slot common.Hash) common.Hash {
		index := slot.Big()
		if !index.IsUint64() || index.Uint64() >= min(window, number) {
			return common.Hash{}
		}
		return hash(number - 1 - (number-1-index.Uint64())%window)
	}
}
