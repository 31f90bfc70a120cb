package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
)

// growth compares one chain at two lengths. Each cost is the mean over a stretch around that length, wide enough
// to hold its share of garbage collection.
func growth(b *bench) error {
	short, long, half := b.size(10_000), b.size(100_000), b.size(5_000)
	txs := writes(long+half, 1)
	return b.with(b.peers()[0], func(n *process) error {
		if err := n.install(writer, writerCode()); err != nil {
			return err
		}
		var cost, peak [2]float64
		sent := 0
		for i, length := range []int{short, long} {
			for ; sent < length-half; sent++ {
				if err := n.send(txs[sent]); err != nil {
					return err
				}
			}
			before, errBefore := n.transactAll(txs[sent:length], 1)
			memory, errMemory := n.peakMemory()
			after, errAfter := n.transactAll(txs[length:length+half], 1)
			if err := cmp.Or(errBefore, errMemory, errAfter); err != nil {
				return err
			}
			cost[i], peak[i], sent = (before+after)/2, memory, length+half
		}
		if err := n.checkWrites(sent, sent); err != nil {
			return err
		}
		b.report.addOther("One more transaction, after 100,000", duration(cost[1]), "after 10,000: "+duration(cost[0]),
			times(cost[1]/cost[0]), "under 1.3x", cost[1]/cost[0] < 1.3)
		b.report.addOther("Peak memory, after 100,000 transactions", mebibytes(peak[1]), "after 10,000: "+mebibytes(peak[0]),
			times(peak[1]/peak[0]), "at most 10x", peak[1]/peak[0] <= 10)
		return nil
	})
}

// million mines a million empty blocks in one call, while another connection reads a balance.
func million(b *bench) error {
	blocks := b.size(1_000_000)
	return b.with(b.peers()[0], func(n *process) error {
		second, err := dial(n.address)
		if err != nil {
			return err
		}
		var total, slowest float64
		mined := make(chan error, 1)
		go func() {
			var err error
			total, err = n.each(1, func(int) error { return n.call(nil, "anvil_mine", hexutil.Uint64(blocks)) })
			mined <- err
		}()
		for reads := 0; err == nil && (reads == 0 || len(mined) == 0); reads++ {
			began := time.Now()
			err = second.expect(`"0x21e19e0c9bab2400000"`, "eth_getBalance", accounts()[0].Address, "latest") // 10,000 ETH
			slowest = max(slowest, time.Since(began).Seconds())
			time.Sleep(5 * time.Millisecond)
		}
		if err := errors.Join(err, <-mined, second.close(), n.checkHeight(blocks)); err != nil {
			return err
		}
		peak, err := n.peakMemory()
		if err != nil {
			return err
		}
		b.report.addOther("Mining 1,000,000 empty blocks: peak memory", mebibytes(peak), "", "", "under 1 GiB", peak < 1<<30)
		b.report.addOther("The slowest read meanwhile", duration(slowest), "the mining: "+duration(total), "", "under 100 ms", slowest < 0.1)
		return nil
	})
}
