package anvil

import (
	"cmp"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

// Block is a block of the chain.
type Block struct {
	Header *types.Header // always with a base fee
	Hash   common.Hash   // anvil's, which is not Header's if that had a gap
	Era    Era
	Txs    []*Tx
	// Partial says that Txs lacks some of the block's transactions.
	Partial bool
	// State is what anvil answers for this block: its state with the cheats made before the next. The blocks that have
	// one are consecutive, and the last of them is the head's parent.
	State types.GenesisAlloc
	// Index is the block's place in the file's list, for a message.
	Index int
}

type fileBlock struct {
	Header *fileHeader `json:"header" required:""`
	Txs    []fileTx    `json:"transactions"`
}

// chain returns the blocks up to height, with their transactions.
func (d *decoder) chain(height uint64) ([]*Block, error) {
	receipts := make(map[txPlace]*fileReceipt, len(d.Receipts))
	for i := range d.Receipts {
		r := &d.Receipts[i]
		if err := d.checkReceipt(r, i); err != nil {
			return nil, err
		}
		receipts[txPlace{*r.BlockHash, int(*r.Info.Index)}] = r
	}
	byNumber, err := d.blocksByNumber()
	if err != nil {
		return nil, err
	}
	if len(byNumber[height]) == 0 && height > 0 {
		height--
	}
	var chain []*Block
	var child *Block
	for number := height; len(byNumber[number]) > 0 && (child == nil || number < height); number-- {
		child = d.choose(byNumber[number], child, receipts)
		chain = append(chain, child)
	}
	slices.Reverse(chain)
	d.leaveOut(len(d.Blocks)-len(chain), "block(s) off the chain, such as the first block of each earlier run")

	var noReceipt, otherNetwork int
	for _, b := range chain {
		for i := range d.Blocks[b.Index].Txs {
			fields, receipt := d.Blocks[b.Index].Txs[i].unwrap(), receipts[txPlace{b.Hash, i}]
			delete(receipts, txPlace{b.Hash, i})
			switch {
			case !fields.isEthereums():
				otherNetwork++
			case receipt == nil:
				noReceipt++
			default:
				tx, err := d.transaction(fields, receipt, "blocks", b.Index, "transactions", i)
				if err != nil {
					return nil, err
				}
				b.Txs = append(b.Txs, tx)
				continue
			}
			b.Partial = true
		}
	}
	d.leaveOut(noReceipt, "transaction(s) that the file has no receipt for")
	d.leaveOut(otherNetwork, "transaction(s) of another network's type, such as a deposit")
	d.leaveOut(len(receipts), "receipt(s) of no transaction on the chain")
	return chain, nil
}

// txPlace is a block's hash and an index in it.
type txPlace struct {
	block common.Hash
	index int
}

// blocksByNumber returns all the file's blocks, without their transactions.
func (d *decoder) blocksByNumber() (map[uint64][]*Block, error) {
	mentioned := make(map[common.Hash]bool)
	for i := range d.Blocks {
		b := &d.Blocks[i]
		if err := d.require(b, "blocks", i); err != nil {
			return nil, err
		}
		b.Header.takeOlderNames()
		if err := d.require(b.Header, "blocks", i, "header"); err != nil {
			return nil, err
		}
		mentioned[*b.Header.ParentHash] = true
	}
	for _, r := range d.Receipts {
		mentioned[*r.BlockHash] = true
	}
	// One anvil may have loaded what an older one wrote, so a block's hash is the one that the file mentions. The
	// newest block may not be mentioned at all, and is then hashed as its parent was.
	olderStyle := make(map[common.Hash]bool)
	hashes := make([][2]common.Hash, len(d.Blocks))
	for i, b := range d.Blocks {
		today, older := b.Header.hashes()
		hashes[i], olderStyle[older] = [2]common.Hash{today, older}, older != today && mentioned[older]
	}
	byNumber := make(map[uint64][]*Block)
	for i, b := range d.Blocks {
		hash, older := hashes[i][0], hashes[i][1]
		if !mentioned[hash] && (olderStyle[older] || olderStyle[*b.Header.ParentHash]) {
			hash = older
		}
		number := uint64(*b.Header.Number)
		byNumber[number] = append(byNumber[number], &Block{Header: b.Header.header(), Hash: hash, Era: b.Header.era(), Index: i})
	}
	return byNumber, nil
}

// choose returns the one of the blocks of a height that is on the chain: child's parent, or the head if child is nil.
// After a load, an older anvil gave its next block the wrong parent. Then the likeliest block stands in.
func (d *decoder) choose(blocks []*Block, child *Block, receipts map[txPlace]*fileReceipt) *Block {
	rank := func(b *Block) int {
		switch {
		case child != nil && b.Hash == child.Header.ParentHash,
			child == nil && b.Header.MixDigest == d.Env.PrevRandao && b.Header.Time == uint64(d.Env.Timestamp):
			return 2
		case receipts[txPlace{b.Hash, 0}] != nil:
			return 1
		}
		return 0
	}
	return slices.MaxFunc(blocks, func(x, y *Block) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(x.Header.Time, y.Header.Time), x.Hash.Cmp(y.Hash))
	})
}
