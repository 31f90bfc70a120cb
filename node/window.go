package node

import (
	"iter"
	"sort"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/list"
)

// window is the newest blocks of a chain, which are in memory. It is immutable.
type window struct {
	from    uint64            // the number of its first block
	parent  common.Hash       // the hash of the block before that
	links   list.List[link]   // one for each block
	withTxs list.List[*Block] // the blocks that hold transactions
}

// link is a block's place on the chain. Empty blocks that follow from their
// parent in all but their time are repeats: they share the Block that began their
// run, and are rebuilt from it when asked for, so each costs only its link.
type link struct {
	hash   common.Hash
	time   uint64
	block  *Block
	weight uint64 // of this block and those before it
}

func (l link) repeats() bool { return l.hash != l.block.Hash }

// A block's weight estimates the bytes of memory that it takes. Gas stands for the trie nodes of the slots it wrote.
const (
	repeatWeight = 512
	blockWeight  = 2 << 10
	txWeight     = 6 << 10
	cheatWeight  = 1 << 10 // for each account and slot that cheats changed before the block
	gasPerByte   = 16
)

func (b *Block) weight(cheats ledger.Diff) uint64 {
	weight := blockWeight + b.Header.GasUsed/gasPerByte + cheatsWeight(cheats)
	for _, tx := range b.Txs {
		weight += txWeight + tx.weight() + outputWeight(tx.Output, tx.Console)
	}
	return weight
}

// recordWeight is the weight of a block that has not been decoded yet.
func recordWeight(b format.Block) uint64 {
	if b.Body == nil {
		return repeatWeight
	}
	weight := blockWeight + b.Body.Header.GasUsed/gasPerByte
	if len(b.Body.Undo) > 1 {
		weight += cheatsWeight(b.Body.Undo[1])
	}
	for _, mined := range b.Body.Txs {
		weight += txWeight + uint64(len(mined.Tx.Raw)) + outputWeight(mined.Output, mined.Console)
	}
	return weight
}

func cheatsWeight(cheats ledger.Diff) (weight uint64) {
	for _, change := range cheats {
		weight += uint64(cheatWeight*(1+len(change.Slots)) + len(change.Code))
	}
	return weight
}

func outputWeight(revertData []byte, console []string) uint64 {
	weight := len(revertData)
	for _, line := range console {
		weight += len(line)
	}
	return uint64(weight)
}

func (w *window) end() uint64             { return w.from + uint64(w.links.Len()) }
func (w *window) has(number uint64) bool  { return number >= w.from && number < w.end() }
func (w *window) link(number uint64) link { return w.links.At(int(number - w.from)) }

// weightAfter is the weight of the blocks above number.
func (w *window) weightAfter(number uint64) uint64 {
	return w.link(w.end()-1).weight - w.link(number).weight
}

func (w *window) parentOf(number uint64) common.Hash {
	if number == w.from {
		return w.parent
	}
	return w.link(number - 1).hash
}

func (w *window) block(number uint64) *Block {
	l := w.link(number)
	if !l.repeats() {
		return l.block
	}
	b := *l.block
	b.Header, b.Hash = format.RepeatHeader(b.Header, w.parentOf(number), number, l.time), l.hash
	return &b
}

// withTxsIndex is the position in w.withTxs of the first block at or above number.
func (w *window) withTxsIndex(number uint64) int {
	return sort.Search(w.withTxs.Len(), func(i int) bool { return w.withTxs.At(i).Number() >= number })
}

// with returns the window with b added. Only the writer may call it, as with withRepeat.
func (w window) with(b *Block, weight uint64) window {
	l := link{b.Hash, b.Header.Time, b, weight}
	if w.links.Len() == 0 {
		w.from, w.parent = b.Number(), b.Header.ParentHash
	} else {
		l.weight += w.link(w.end() - 1).weight
	}
	return w.withLink(l)
}

func (w window) withRepeat(hash common.Hash, time uint64) window {
	last := w.link(w.end() - 1)
	return w.withLink(link{hash, time, last.block, last.weight + repeatWeight})
}

func (w window) withLink(l link) window {
	w.links = w.links.Append(l)
	if len(l.block.Txs) > 0 {
		w.withTxs = w.withTxs.Append(l.block)
	}
	return w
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

// before returns the window of the blocks below number.
func (w window) before(number uint64) window {
	w.withTxs = w.withTxs.Prefix(w.withTxsIndex(number))
	w.links = w.links.Prefix(int(number - w.from))
	return w
}

// startingAt returns the window of the blocks from number on. It is a copy, so that the others can be freed.
func (w *window) startingAt(number uint64) window {
	rest := window{from: number, parent: w.parentOf(number)}
	for ; number < w.end(); number++ {
		rest = rest.withLink(w.link(number))
	}
	return rest
}

// notIn yields, in order, the number and link of each block that w has and other lacks.
func (w *window) notIn(other *window) iter.Seq2[uint64, link] {
	// Where the windows overlap, they agree up to some block, and on none after it.
	sameFrom, overlapEnd := max(w.from, other.from), min(w.end(), other.end())
	sameEnd := overlapEnd
	if sameFrom < overlapEnd && w.link(overlapEnd-1) != other.link(overlapEnd-1) {
		sameEnd = sameFrom + uint64(sort.Search(int(overlapEnd-sameFrom), func(i int) bool {
			return w.link(sameFrom+uint64(i)) != other.link(sameFrom+uint64(i))
		}))
	}
	return func(yield func(uint64, link) bool) {
		for number := w.from; number < w.end(); number++ {
			if number == sameFrom && sameFrom < sameEnd {
				number = sameEnd - 1
			} else if !yield(number, w.link(number)) {
				return
			}
		}
	}
}
