package tracer

import (
	"context"
	"errors"
	"runtime/metrics"
	"time"

	"github.com/tatami/tatami/internal/limit"
)

// maxStackGrowth is far below the gigabyte at which Go ends the whole process for one goroutine's stack.
const maxStackGrowth = 128 << 20

var errTooDeep = errors.New("the JavaScript tracer was stopped: its calls or values nest too deeply")

// memoryUse is the whole process's, in bytes.
type memoryUse struct {
	heap, stacks uint64
	goal         uint64 // the size that garbage may take the heap to, before it is collected
}

func readMemory() memoryUse {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/gc/heap/goal:bytes"},
	}
	metrics.Read(samples)
	return memoryUse{samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()}
}

// watchMemory cancels ctx if the heap grows by more than `most` bytes from where it started. The JavaScript engine keeps no
// account of its own memory, and a script that fills the machine's would end the node.
func watchMemory(ctx context.Context, cancel context.CancelCauseFunc, start memoryUse, most uint64) {
	usual := max(start.heap, min(start.goal, 8*start.heap)) // with GOGC=off the goal is endless
	ticker := time.NewTicker(2 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now := readMemory()
		if now.heap > usual+most {
			cancel(limit.ReplyBytes.Errorf("the JavaScript tracer was stopped: memory grew by more than %d bytes while it ran", most))
		}
		if now.stacks > start.stacks+maxStackGrowth {
			cancel(errTooDeep)
		}
	}
}
