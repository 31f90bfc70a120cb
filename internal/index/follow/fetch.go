package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/remote"
)

const (
	// What a replica lacks is asked for this often, after pauses that double: for about five seconds in all.
	tries, firstPause = 10, 10 * time.Millisecond
	// maxBatch is within what a Tatami node takes. The transport splits a batch further, as a provider needs.
	maxBatch = 1000
)

// persist calls try until it is done or fails. If it never is done, the error is [ErrLagging].
func persist(ctx context.Context, try func() (done bool, err error)) error {
	for i := 0; ; i++ {
		if done, err := try(); done || err != nil {
			return err
		} else if i == tries-1 {
			return ErrLagging
		}
		select {
		case <-time.After(firstPause << i):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// fetch makes a number of calls about blocks up to last. It asks again for each result that is refused or not
// complete, for as long as last is on the chain.
func fetch[T any](ctx context.Context, r *Remote, count int, call func(i, try int) (method string, args []any),
	complete func(i, try int, result T) bool, last Block,
) ([]T, error) {
	results, pending := make([]T, count), make([]int, count)
	for i := range pending {
		pending[i] = i
	}
	var lack error
	try := 0
	err := persist(ctx, func() (bool, error) {
		var left []int
		for part := range slices.Chunk(pending, maxBatch) {
			batch := make([]rpc.BatchElem, len(part))
			for j, i := range part {
				batch[j].Method, batch[j].Args = call(i, try)
				results[i], batch[j].Result = *new(T), &results[i]
			}
			if err := r.Client.BatchCallContext(ctx, batch); err != nil {
				return false, remote.Explain(err)
			}
			for j, i := range part {
				if batch[j].Error != nil || !complete(i, try, results[i]) {
					left, lack = append(left, i), fmt.Errorf("%s: %w", batch[j].Method, cmp.Or(batch[j].Error, errNothing))
				}
			}
		}
		if pending, try = left, try+1; len(pending) == 0 {
			return true, nil
		}
		if hash, err := r.Hash(ctx, last.Number); err != nil || hash != last.Hash {
			return false, cmp.Or(err, ErrMoved)
		}
		return false, nil
	})
	switch {
	case err == nil:
		return results, nil
	case try < tries:
		return nil, err
	case errors.Is(lack, errNothing) || remote.UnknownBlock(lack):
		return nil, fmt.Errorf("%w: %w", ErrLagging, lack)
	}
	return nil, lack
}

var errNothing = errors.New("nothing was found")
