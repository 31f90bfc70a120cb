package list

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tatami/tatami/internal/rapidtest"
)

func TestMain(m *testing.M) { rapidtest.Main(m) }

func TestOldVersionsNeverChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lists, wants, next := []List[int]{{}}, [][]int{{}}, 0
		for range 20 {
			base := rapid.IntRange(0, len(lists)-1).Draw(t, "base")
			keep := len(wants[base]) - rapid.IntRange(0, len(wants[base])).Draw(t, "cut")
			l, want := lists[base].Prefix(keep), slices.Clone(wants[base][:keep])
			for range rapid.IntRange(0, 3*chunkSize).Draw(t, "added") {
				next++
				l, want = l.Append(next), append(want, next)
			}
			lists, wants = append(lists, l), append(wants, want)
		}
		for i, l := range lists {
			if got := l.Slice(0); !slices.Equal(got, wants[i]) {
				t.Fatalf("version %d is %v, want %v", i, got, wants[i])
			}
		}
	})
}
