package node

import (
	"cmp"
	"container/heap"
	"context"
	"math"
	"time"

	"github.com/ethereum/go-ethereum/params"
)

// MaxMine is the most blocks that one call of Mine makes.
const MaxMine = 10_000_000

// mineBatch is how many blocks of a bulk mine are published together.
const mineBatch = 4096

// nextEnv is the environment of the block that would be mined at wall time now.
func (n *Node) nextEnv(v *view, now int64) blockEnv {
	s := v.chain.env(v.rules.childHeader(v.head, v.nextBlock, n.nextTime(v, now)), v.state, v.rules)
	s.cold = v.cold
	return s
}

// candidates is a heap of each sender's ready transactions, best first.
type candidates struct {
	queues [][]*Tx
	order  Order
}

func (c *candidates) Len() int      { return len(c.queues) }
func (c *candidates) Swap(i, j int) { c.queues[i], c.queues[j] = c.queues[j], c.queues[i] }
func (c *candidates) Push(x any)    { c.queues = append(c.queues, x.([]*Tx)) }

func (c *candidates) Pop() any {
	last := c.queues[len(c.queues)-1]
	c.queues = c.queues[:len(c.queues)-1]
	return last
}

func (c *candidates) Less(i, j int) bool { return c.order.before(c.queues[i][0], c.queues[j][0]) }

// before reports whether the miner takes a before b, when it could take either.
func (o Order) before(a, b *Tx) bool {
	if fees := a.GasFeeCapCmp(b.Transaction); o == OrderFees && fees != 0 {
		return fees > 0
	}
	return a.arrival < b.arrival
}

func (v *view) candidates(order Order) *candidates {
	c := &candidates{order: order}
	for ready := range v.ready().bySender.Values {
		c.queues = append(c.queues, *ready)
	}
	heap.Init(c)
	return c
}

// refusals are the pooled transactions that proved unable to run, with why.
type refusals map[*Tx]error

// build makes the block of environment s from c.
func (n *Node) build(ctx context.Context, s blockEnv, c *candidates) (*Block, refusals, error) {
	if c.Len() == 0 {
		return s.seal(nil, s.state.Top()), nil, nil
	}
	r, space := n.begin(s, nil), n.emptySpace(s.rules)
	defer r.release()
	refused, err := n.fillBlock(ctx, r, c, &space, func(*Tx, bool) {})
	if err != nil {
		return nil, nil, err
	}
	return r.seal(), refused, nil
}

// blockSpace is what a block still has room for, beside its gas.
type blockSpace struct {
	txs     int
	blobGas uint64
}

func (n *Node) emptySpace(r *rules) blockSpace {
	return blockSpace{cmp.Or(n.config.MaxTransactions, math.MaxInt), r.maxBlobGas()}
}

// fillBlock includes c's transactions in r, and tells tried of each one that it takes from c. A transaction that does
// not fit or offers too little is passed over, with its sender's later ones.
func (n *Node) fillBlock(ctx context.Context, r *run, c *candidates, space *blockSpace, tried func(tx *Tx, included bool)) (refusals, error) {
	refused := refusals{}
	var queue []*Tx
	if r.remote.origin != nil {
		r.upcoming = func() []*Tx { return c.after(queue, r.cold) }
	}
	for c.Len() > 0 && r.gas.Available(false) >= params.TxGas && space.txs > 0 {
		queue = heap.Pop(c).([]*Tx)
		tx := queue[0]
		if tx.Gas() > r.gas.Available(false) || tx.BlobGas() > space.blobGas || r.underpriced(tx) != nil {
			tried(tx, false)
			continue
		}
		if err := n.includeBounded(ctx, r, tx); err != nil {
			switch failure := cmp.Or(context.Cause(ctx), r.readError()); {
			case failure == nil:
				refused[tx] = err
			case r.cold.passesOver(tx, missIn(failure)):
				r.recover()
			default:
				return nil, failure
			}
			tried(tx, false)
			continue
		}
		tried(tx, true)
		space.txs, space.blobGas = space.txs-1, space.blobGas-tx.BlobGas()
		if len(queue) > 1 {
			heap.Push(c, queue[1:])
		}
	}
	return refused, r.cold.worthWaiting()
}

// includeBounded includes tx. One with more gas than a usual block could hold
// the writer for ever, so it gets only the time of a call.
func (n *Node) includeBounded(ctx context.Context, r *run, tx *Tx) error {
	if tx.Gas() > DefaultGasLimit {
		var cancel context.CancelFunc
		ctx, cancel = n.bounded(ctx)
		defer cancel()
		defer r.trace(nil) // a new VM, as the deadline stops this one for good
	}
	_, _, err := r.include(ctx, tx, r.message(tx))
	return err
}

// mine adds a block to d, unless it would be empty and skipEmpty is set.
func (n *Node) mine(d *draft, now int64, order Order, skipEmpty bool) (mined bool, refused refusals, err error) {
	c := d.candidates(order)
	if skipEmpty && c.Len() == 0 {
		return false, nil, nil
	}
	s := n.nextEnv(&d.view, now)
	if err := checkHeader(s.header); err != nil { // a store or state file must be able to give the block back
		return false, nil, err
	}
	b, refused, err := n.build(n.life, s, c)
	if err != nil {
		return false, nil, err
	}
	for tx := range refused {
		d.pool.remove(tx)
	}
	d.refuse(refused)
	if skipEmpty && len(b.Txs) == 0 {
		return false, refused, nil
	}
	d.add(b)
	d.clock.tick(b.Header.Time, now)
	d.nextBlock.BaseFee, d.nextBlock.PrevRandao = d.rules.baseFeeAfter(b.Header), nil
	d.pool.sweep(d.state)
	return true, refused, nil
}

// MineOptions say what Mine makes.
type MineOptions struct {
	Blocks    uint64
	Interval  *uint64 // seconds by which the clock jumps before each block
	Spacing   *uint64 // seconds from each block to the next; unlike Interval, it leaves the first block's time alone
	Timestamp *uint64 // of the first block
}

// Mine mines blocks, filling them from the pool, and returns the head. Readers
// see a long run grow. If ctx ends, the blocks mined by then stay.
func (n *Node) Mine(ctx context.Context, options MineOptions) (*Block, error) {
	if options.Blocks > MaxMine {
		return nil, invalid("cannot mine %d blocks at once: the limit is %d", options.Blocks, MaxMine)
	}
	var interval, spacing uint64
	assign(&interval, options.Interval)
	assign(&spacing, options.Spacing)
	if max(interval, spacing) > maxTime/max(options.Blocks, 1) {
		return nil, errFarFuture
	}
	// On a fork, a stream of new transactions must not keep it fetching for ever.
	arrivals, done := n.view().pool.arrivals, uint64(0)
	err := n.patiently(ctx, 0, func(tx *Tx) bool { return tx.arrival >= arrivals }, func(cold *coldTxs) error {
		n.writer.Lock()
		defer n.writer.Unlock()
		now := wallTime() // one reading, so that the blocks are evenly spaced
		for done < options.Blocks {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			end := min(done+mineBatch, options.Blocks)
			err := n.writeLocked(func(d *draft) error {
				d.cold = cold
				return n.mineBatch(d, options, done, end, now)
			})
			if err != nil {
				return err
			}
			done = end
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return n.Head(), nil
}

// mineBatch mines some of the blocks of a call of Mine, which count from 0.
func (n *Node) mineBatch(d *draft, options MineOptions, first, end uint64, now int64) error {
	if d.continued = first > 0; !d.continued && options.Timestamp != nil {
		if err := n.setNextTime(d, *options.Timestamp); err != nil {
			return err
		}
	}
	var interval uint64
	assign(&interval, options.Interval)
	for i := first; i < end; i++ {
		if err := d.clock.advance(interval, now); err != nil {
			return err
		}
		if i > 0 && options.Spacing != nil {
			if err := d.clock.setNext(d.head.Header.Time + *options.Spacing); err != nil {
				return err
			}
		}
		if _, _, err := n.mine(d, now, n.config.Order, false); err != nil {
			return err
		}
	}
	return nil
}

// SetAutomine turns mining for each transaction on or off. Turning it on mines
// what is ready, and ends interval mining.
func (n *Node) SetAutomine(on bool) error {
	return n.setMining(func(d *draft) error {
		if on && !d.automine && !n.options.SeparateMining {
			d.interval = 0
		}
		d.automine = on
		return nil
	})
}

// SetIntervalMining mines a block at each interval, and no longer for each
// transaction. With zero, blocks are mined only when asked for.
func (n *Node) SetIntervalMining(interval time.Duration) error {
	if interval < 0 {
		return invalid("the mining interval is negative")
	}
	return n.setMining(func(d *draft) error {
		d.automine, d.interval, d.intervalOptions = d.automine && n.options.SeparateMining, interval, n.options
		return nil
	})
}

func (n *Node) setMining(change func(*draft) error) error {
	err := n.write(change)
	notify(n.reschedule)
	return err
}

func (n *Node) mineAtIntervals() {
	ticker := time.NewTicker(time.Hour)
	ticker.Stop()
	defer ticker.Stop()
	var interval time.Duration
	var failed bool
	for {
		if latest := n.view().interval; latest != interval {
			if interval = latest; interval > 0 {
				ticker.Reset(interval)
			} else {
				ticker.Stop()
			}
		}
		select {
		case <-n.life.Done():
			return
		case <-n.reschedule:
		case <-ticker.C:
			if failed && n.Health() != nil {
				continue
			}
			n.report(n.mineOnTime(interval))
			failed = n.Health() != nil // it has been reported
		}
	}
}

// mineOnTime mines the block of one interval. On a fork it waits for half of that at most, and then leaves the cold
// transactions to a later block.
func (n *Node) mineOnTime(interval time.Duration) error {
	return n.patiently(n.life, interval/2, func(*Tx) bool { return true }, func(cold *coldTxs) error {
		return n.tryWrite(func(d *draft) error {
			if d.cold = cold; d.interval != interval { // changed while this waited for the lock
				return nil
			}
			_, _, err := n.With(d.intervalOptions).mine(d, wallTime(), n.config.Order, false)
			return err
		})
	})
}
