package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
)

// bulkMining is what one call of anvil_mine cost.
type bulkMining struct{ seconds, slowestRead, peakMemory float64 }

// million mines a million empty blocks, with and without --db, and then ten million.
func million(b *bench) (err error) {
	dir, err := os.MkdirTemp("", "tatami-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	plain, stored := b.peers[tatamiPeer], b.peers[tatamiPeer]
	stored.flags = []string{"--db", dir}
	addMemory := func(work string, cost bulkMining) {
		b.report.others.add(work, mebibytes(cost.peakMemory), "", "")
		b.report.judge(cost.peakMemory < 120<<20, work, mebibytes(cost.peakMemory), "under 120 MiB")
	}
	one, err := b.mineEmpty(plain, b.size(1_000_000))
	if err != nil {
		return err
	}
	addMemory("Mining 1,000,000 empty blocks: peak memory", one)
	b.report.others.add("The slowest read meanwhile", duration(one.slowestRead), "the mining: "+duration(one.seconds), "")
	b.report.judge(one.slowestRead < 0.1, "The slowest read during bulk mining", duration(one.slowestRead), "under 100 ms")
	withDB, err := b.mineEmpty(stored, b.size(1_000_000))
	if err != nil {
		return err
	}
	addMemory("Mining 1,000,000 empty blocks with `--db`: peak memory", withDB)
	ten, err := b.mineEmpty(plain, b.size(10_000_000))
	if err != nil {
		return err
	}
	const work = "Mining 10,000,000 empty blocks: peak memory"
	ratio := ten.peakMemory / one.peakMemory
	b.report.others.add(work, mebibytes(ten.peakMemory), "1,000,000: "+mebibytes(one.peakMemory), times(ratio))
	b.report.atMost(work, ratio, 1.3)
	return nil
}

// mineEmpty mines blocks in one call on a new node, while another connection reads a balance. The peak memory includes
// the check of the blocks' hashes.
func (b *bench) mineEmpty(p peer, blocks int) (cost bulkMining, err error) {
	err = b.with(p, func(n *process) error {
		second, err := dial(n.address)
		if err != nil {
			return err
		}
		mined := make(chan error, 1)
		go func() {
			var err error
			cost.seconds, err = n.each(1, func(int) error { return n.call(nil, "anvil_mine", hexutil.Uint64(blocks)) })
			mined <- err
		}()
		for reads := 0; err == nil && (reads == 0 || len(mined) == 0); reads++ {
			began := time.Now()
			err = second.expect(`"0x21e19e0c9bab2400000"`, "eth_getBalance", accounts()[0].Address, "latest") // 10,000 ETH
			cost.slowestRead = max(cost.slowestRead, time.Since(began).Seconds())
			time.Sleep(5 * time.Millisecond)
		}
		if err := errors.Join(err, <-mined, second.close(), n.checkHeight(blocks)); err != nil {
			return err
		}
		const samples = 100
		for i := range samples { // from the first mined block to the head
			if err := n.checkHash(1 + i*(blocks-1)/(samples-1)); err != nil {
				return err
			}
		}
		cost.peakMemory, err = n.peakMemory()
		return err
	})
	return cost, err
}

// checkHash wants a block to name its parent's hash, and to be found again by its own.
func (c *connection) checkHash(number int) error {
	parent, errParent := c.header("eth_getBlockByNumber", hexutil.Uint64(number-1))
	header, err := c.header("eth_getBlockByNumber", hexutil.Uint64(number))
	if err := errors.Join(errParent, err); err != nil {
		return err
	}
	found, err := c.header("eth_getBlockByHash", header.Hash())
	switch {
	case err != nil:
		return err
	case header.Number.Int64() != int64(number) || header.ParentHash != parent.Hash():
		return fmt.Errorf("block %d does not follow block %d", number, number-1)
	case found.Hash() != header.Hash():
		return fmt.Errorf("the hash of block %d leads to block %d", number, found.Number)
	}
	return nil
}

// header asks for a block, whose hash must be that of its header.
func (c *connection) header(method string, block any) (*types.Header, error) {
	var text json.RawMessage
	if err := c.call(&text, method, block, false); err != nil {
		return nil, err
	}
	var header types.Header
	var given struct{ Hash common.Hash }
	if err := errors.Join(json.Unmarshal(text, &header), json.Unmarshal(text, &given)); err != nil {
		return nil, fmt.Errorf("%s of %v gave %.300s: %w", method, block, []byte(text), err)
	}
	if header.Hash() != given.Hash {
		return nil, fmt.Errorf("block %v has the hash %s, and its header %s", block, given.Hash, header.Hash())
	}
	return &header, nil
}
