package node

import (
	"cmp"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/tatami/tatami/node/internal/archive"
	"github.com/tatami/tatami/node/internal/format"
)

// archiver moves the oldest blocks of the window to the archive. A quarter past Config.HistoryWindow it writes them in
// the background, and the next write of the node drops them from memory. At twice that, the write does both itself.
type archiver struct {
	wake    chan struct{}
	writing sync.Mutex
	written atomic.Pointer[archiveStep]
}

// archiveStep is blocks that have been written to the archive, for any chain that still has them in its window.
type archiveStep struct {
	before, after archive.Chain
	last          link
	saved         uint64 // the history.saved of the chain that they came from
}

func (s *archiveStep) fits(c *chain) bool {
	return s != nil && c.archived.Equal(s.before) && c.window.has(s.after.End()) && c.window.has(s.after.End()-1) &&
		c.window.link(s.after.End()-1) == s.last && s.saved <= c.history.saved
}

func (s *archiveStep) apply(c chain) chain {
	from := s.after.End()
	needed := c.window.link(from).block
	for number := c.window.from; number < from; number++ {
		if l := c.window.link(number); l.block != needed && (number == c.window.from || !l.repeats()) {
			c.history.delete(l.block.Number())
		}
	}
	c.archived, c.window = s.after, c.window.startingAt(from)
	return c
}

func (c *chain) weight() uint64 { return c.window.weightAfter(c.window.from) }

// trimmed returns c with no more than twice Config.HistoryWindow in memory.
func (n *Node) trimmed(c chain) (chain, error) {
	if step := n.archiver.written.Load(); step.fits(&c) {
		c = step.apply(c)
	}
	for c.weight()/2 > n.config.HistoryWindow {
		step, err := n.archiveOldest(&c)
		if err != nil {
			return c, err
		}
		c = step.apply(c)
	}
	return c, nil
}

func (n *Node) shouldArchive(c *chain) bool { return c.weight()-c.weight()/5 > n.config.HistoryWindow }

// archiveOldest writes c's oldest blocks to the archive, until the rest fit the window. If that has been done
// already, it returns that step.
func (n *Node) archiveOldest(c *chain) (*archiveStep, error) {
	n.archiver.writing.Lock()
	defer n.archiver.writing.Unlock()
	if step := n.archiver.written.Load(); step.fits(c) {
		return step, nil
	}
	from := c.window.from
	end := from + uint64(sort.Search(c.window.links.Len(), func(i int) bool {
		return c.window.weightAfter(from+uint64(i)) <= n.config.HistoryWindow
	}))
	w := c.archived.Extend()
	var err error
	for number := from; number < end && err == nil; number++ {
		var record format.Block
		if record, err = c.record(number, true); err == nil && number == from && record.Body == nil {
			record.Body = c.window.block(number).emptyBody()
		}
		if err == nil {
			err = w.Add(record)
		}
	}
	after, finishErr := w.Finish()
	if err = cmp.Or(err, finishErr); err != nil {
		return nil, err
	}
	step := &archiveStep{c.archived, after, c.window.link(end - 1), c.history.saved}
	n.archiver.written.Store(step)
	return step, nil
}

func (n *Node) archiveInBackground() {
	for {
		select {
		case <-n.life.Done():
			return
		case <-n.archiver.wake:
		}
		if c := &n.view().chain; n.shouldArchive(c) {
			_, _ = n.archiveOldest(c) // if the disk has failed, a write will try for itself, and say so
		}
	}
}
