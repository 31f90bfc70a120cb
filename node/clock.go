package node

import "time"

// maxTime keeps timestamps and their offset from the wall clock far from overflow.
const maxTime = 1 << 60

var errFarFuture = invalid("timestamp is beyond the latest possible, %d", uint64(maxTime))

// clock gives blocks their timestamps. Its methods take the wall time in seconds.
type clock struct {
	Offset int64   `json:"offset"`         // chain time less wall time
	Floor  uint64  `json:"floor"`          // the last timestamp given, below which time does not fall
	Next   *uint64 `json:"next,omitempty"` // the next block's timestamp, if it was set
	Step   *uint64 `json:"step,omitempty"` // a fixed distance between blocks, if it was set
}

func wallTime() int64 { return time.Now().Unix() }

// peek returns the timestamp that the next block would get.
func (c clock) peek(now int64) uint64 {
	switch {
	case c.Next != nil:
		return *c.Next
	case c.Step != nil:
		return min(c.Floor+*c.Step, maxTime)
	default:
		return min(max(uint64(max(now+c.Offset, 0)), c.Floor), maxTime)
	}
}

// tick notes the timestamp that a block has taken. The clock runs on from it.
func (c *clock) tick(timestamp uint64, now int64) {
	c.Floor = timestamp
	if c.Next != nil {
		c.set(c.Floor, now)
	}
	c.catchUp(now)
}

func (c *clock) set(timestamp uint64, now int64) {
	c.Offset, c.Floor, c.Next = int64(timestamp)-now, timestamp, nil
}

// catchUp moves a clock that is behind its floor up to it.
func (c *clock) catchUp(now int64) { c.Offset = max(c.Offset, int64(c.Floor)-now) }

func (c *clock) advance(seconds uint64, now int64) error {
	if seconds > maxTime || seconds > 0 && now+c.Offset+int64(seconds) > maxTime {
		return errFarFuture
	}
	c.Offset += int64(seconds)
	return nil
}

func (c *clock) setNext(timestamp uint64) error {
	if timestamp < c.Floor {
		return invalid("timestamp %d is lower than previous block's timestamp %d", timestamp, c.Floor)
	}
	if timestamp > maxTime {
		return errFarFuture
	}
	c.Next = &timestamp
	return nil
}

// nextTime returns the timestamp of the block that n would mine on v.
func (n *Node) nextTime(v *view, now int64) uint64 {
	timestamp := v.clock.peek(now)
	if n.options.RisingTime && v.clock.Next == nil && timestamp == v.head.Header.Time {
		return min(timestamp+1, maxTime)
	}
	return timestamp
}

func (n *Node) setNextTime(d *draft, timestamp uint64) error {
	if n.options.RisingTime && timestamp == d.head.Header.Time {
		return invalid("timestamp %d is equal to previous block's timestamp", timestamp)
	}
	return d.clock.setNext(timestamp)
}

// NextBlockTimestamp returns the timestamp that a block mined now would get.
func (n *Node) NextBlockTimestamp() uint64 { return n.nextTime(n.view(), wallTime()) }

// IncreaseTime moves the clock ahead, and returns its new distance from the wall clock.
func (n *Node) IncreaseTime(seconds uint64) (offset int64, err error) {
	err = n.write(func(d *draft) error {
		err := d.clock.advance(seconds, wallTime())
		offset = d.clock.Offset
		return err
	})
	return offset, err
}

// SetNextBlockTimestamp fixes the next block's timestamp. The clock runs on from it.
func (n *Node) SetNextBlockTimestamp(timestamp uint64) error {
	return n.write(func(d *draft) error { return n.setNextTime(d, timestamp) })
}

// SetTime sets the clock, and returns how far it moved ahead. It is the only
// way to make a block that is older than its parent.
func (n *Node) SetTime(timestamp uint64) (jumped uint64, err error) {
	if timestamp > maxTime {
		return 0, errFarFuture
	}
	err = n.write(func(d *draft) error {
		now := wallTime()
		jumped = timestamp - min(timestamp, d.clock.peek(now))
		d.clock.set(timestamp, now)
		return nil
	})
	return jumped, err
}

// SetBlockTimestampInterval puts each block that many seconds after its parent.
func (n *Node) SetBlockTimestampInterval(seconds uint64) error {
	if seconds > maxTime {
		return errFarFuture
	}
	return n.write(func(d *draft) error {
		d.clock.Step = &seconds
		return nil
	})
}

// RemoveBlockTimestampInterval returns blocks to the clock's time, and reports
// whether an interval was set.
func (n *Node) RemoveBlockTimestampInterval() (had bool, err error) {
	err = n.write(func(d *draft) error {
		had, d.clock.Step = d.clock.Step != nil, nil
		return nil
	})
	return had, err
}
