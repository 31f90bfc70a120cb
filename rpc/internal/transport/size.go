package transport

import (
	"io"
	"math"
	"regexp"
	"sync"

	"github.com/tatami/tatami/internal/limit"
)

const (
	// stateBytes bounds a request that loads a state, in place of Limits.Bytes. The hex of any dump that the node
	// makes is shorter.
	stateBytes = math.MaxInt32
	// headBytes is how much of a message is looked at to tell whether it loads a state.
	headBytes = 256
	// readBytes bounds one read, and so how far a reader gets past a limit or into the next message.
	readBytes = 64 << 10
)

// loadsState matches the start of such a request: by its method or, where the arguments come first, by their gzip.
var loadsState = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"method"\s*:\s*"(anvil|hardhat)_loadState"|"params"\s*:\s*\[\s*"0x1f8b`)
})

// tooLargeError is a message past its limit.
type tooLargeError string

func (e tooLargeError) Error() string { return string(e) }

// checkSize refuses a message of size bytes that begins with head.
func (l Limits) checkSize(head []byte, size int64) error {
	switch {
	case size <= int64(l.Bytes):
		return nil
	case !l.States || !loadsState().Match(head[:min(len(head), headBytes)]):
		return tooLargeError(limit.RequestBytes.Errorf("request is larger than %d bytes", l.Bytes).Error())
	case size > stateBytes:
		return tooLargeError("the state is larger than the limit of 2 GiB: pass it as a file to --load-state")
	}
	return nil
}

// sizeGuard reads one message, and fails with a tooLargeError once that has passed its limit.
type sizeGuard struct {
	from   io.Reader
	limits Limits
	size   int64 // read so far
	stated int64 // the size that the sender announced, if any
	head   []byte
}

func (g *sizeGuard) Read(p []byte) (int, error) {
	n, err := g.from.Read(p[:min(len(p), readBytes)])
	g.size += int64(n)
	g.head = append(g.head, p[:min(n, headBytes-len(g.head))]...)
	if len(g.head) == headBytes || err != nil {
		if tooLarge := g.limits.checkSize(g.head, max(g.size, g.stated)); tooLarge != nil {
			return 0, tooLarge
		}
	}
	return n, err
}
