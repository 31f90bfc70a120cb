package index

import (
	"cmp"
	"fmt"
	"time"
)

// Limits bounds what readers may ask of an index. A zero field takes its default.
type Limits struct {
	// SQLTime bounds the use of one [indexdb.View], and one call of [Index.SQL].
	SQLTime time.Duration
	// SQLRows and SQLBytes bound the answer of [Index.SQL].
	SQLRows, SQLBytes int
	// Subscribers bounds the open subscriptions, and SubscriberQueue the updates that wait for one of them.
	Subscribers, SubscriberQueue int
}

// DefaultLimits returns the limits that zero fields stand for.
func DefaultLimits() Limits {
	return Limits{SQLTime: 5 * time.Second, SQLRows: 10_000, SQLBytes: 256 << 20, Subscribers: 10_000, SubscriberQueue: 10_000}
}

func (l Limits) withDefaults() (Limits, error) {
	if l.SQLTime < 0 || min(l.SQLRows, l.SQLBytes, l.Subscribers, l.SubscriberQueue) < 0 {
		return l, fmt.Errorf("a limit cannot be negative: %+v", l)
	}
	d := DefaultLimits()
	return Limits{
		SQLTime:         cmp.Or(l.SQLTime, d.SQLTime),
		SQLRows:         cmp.Or(l.SQLRows, d.SQLRows),
		SQLBytes:        cmp.Or(l.SQLBytes, d.SQLBytes),
		Subscribers:     cmp.Or(l.Subscribers, d.Subscribers),
		SubscriberQueue: cmp.Or(l.SubscriberQueue, d.SubscriberQueue),
	}, nil
}
