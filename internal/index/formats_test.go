package index_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/world/abitype"
)

// unreachable is a chain that does not answer, so that all an index gives is from its database.
type unreachable struct{ index.Source }

func (unreachable) Head(context.Context) (follow.Block, error) {
	return follow.Block{}, errors.New("unreachable")
}

func (unreachable) Wait(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestTheNewestFormatsSample(t *testing.T) {
	t.Parallel()
	config := sample(t)
	config.Source, config.MaxWait = unreachable{}, time.Hour
	x := open(t, config)
	same(t, "SQL", string(must(x.SQL(ctx, "", "SELECT motto, gold, id FROM Config, Dead"))), `[{"motto":"hello","gold":"10000000000000000001","id":1}]`)
	read(x, func(v *indexdb.View) {
		var ends []string
		for _, c := range all(must(v.Changes(indexdb.ChangeFilter{Model: "Log"}))) {
			ends = append(ends, fmt.Sprint(c.After.Values[1].([]abitype.Value)[63:]))
		}
		same(t, "the array's history", ends, []string{"[7 0 1 2]", "[7 0 1]", "[7 0]", "[7]"})
	})
}
