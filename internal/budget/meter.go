package budget

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/limit"
)

// What a request may use on trial. Gas stands in for the EVM's memory, which it pays for.
const (
	// LightBytes is the largest reply that needs no turn.
	LightBytes = 1 << 20

	trialMessageGas = 1_000_000
	trialGas        = 10_000_000 // of all messages together, as an estimate runs several
)

// errOutgrown ends a trial. No client sees it.
var errOutgrown = errors.New("the request must wait for its turn")

// A Meter counts one request's reply as it is made. It is for one goroutine at a time. A nil Meter, which is what a Go
// caller's context has, allows everything in Count and Gas.
type Meter struct {
	limit, size int
	trial       *trial // nil in a turn
}

type trial struct {
	stop     context.CancelCauseFunc
	gas      uint64 // that is left
	outgrown bool
}

type meterKey struct{}

// MeterOf returns the Meter of a context from [Budget.Run], or nil.
func MeterOf(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

// Room is how many more bytes the reply may hold.
func (m *Meter) Room() int {
	if m.trial != nil {
		return min(m.limit, LightBytes) - m.size
	}
	return m.limit - m.size
}

// Count adds bytes to the reply. If they do not fit, it adds nothing and returns TooLarge's error.
func (m *Meter) Count(bytes int) error {
	if m == nil {
		return nil
	}
	if bytes > m.Room() {
		return m.TooLarge()
	}
	m.size += bytes
	return nil
}

// TooLarge returns the error of a reply that needs more than Room. If the request fails with it on trial, it gets a turn.
func (m *Meter) TooLarge() error {
	if m.trial != nil && m.limit > LightBytes {
		m.trial.outgrown = true
	}
	return limit.ReplyBytes.Errorf("the result is larger than %d bytes", m.limit)
}

// NeedTurn is for work that is not light. On trial it ends the request's context, and returns the error to fail with.
func (m *Meter) NeedTurn() error {
	if m.trial == nil {
		return nil
	}
	m.trial.outgrown = true
	m.trial.stop(errOutgrown)
	return errOutgrown
}

// Gas returns how much the next message may use before it needs a turn. It is false if there is no such bound.
func (m *Meter) Gas() (allowance uint64, bounded bool) {
	if m == nil || m.trial == nil {
		return 0, false
	}
	return min(m.trial.gas, trialMessageGas), true
}

// UseGas notes the gas of a message that Gas bounded.
func (m *Meter) UseGas(used uint64) { m.trial.gas -= min(used, m.trial.gas) }

// LogBytes is the size of logs in a reply, or a little more.
func LogBytes(logs []*types.Log) (size int) {
	for _, log := range logs {
		size += 380 + 69*len(log.Topics) + 2*len(log.Data)
	}
	return size
}
