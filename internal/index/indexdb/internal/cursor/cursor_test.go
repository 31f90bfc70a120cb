package cursor

import (
	"math"
	"reflect"
	"testing"
)

func FuzzCursor(f *testing.F) {
	lists := []List{{Table: "t"}, {Table: "t", Column: "n", Integer: true}, {Table: "t", Column: "s"}}
	for _, l := range lists {
		f.Add(l.Format(Place{ID: 7}), int64(1), int64(-1))
		f.Add(l.Format(Place{math.MaxInt64, "\x00\xff"}), int64(-1), int64(math.MinInt64))
		f.Add(l.Format(Place{1, int64(5)})+"\n", int64(0), int64(0))
	}
	f.Fuzz(func(t *testing.T, text string, id, number int64) {
		id = min(id&math.MaxInt64, math.MaxInt64-1)
		for i, want := range []Place{{id, nil}, {id, number}, {id, text}} {
			list := lists[i]
			if p, err := list.Parse(text); err == nil && text != "" {
				if p.ID < 0 || p.ID+1 < 0 || reflect.TypeOf(p.Cell) != reflect.TypeOf(want.Cell) || list.Format(*p) != text {
					t.Fatalf("%+v read %q as %+v", list, text, p)
				}
			}
			for j, reader := range lists {
				got, err := reader.Parse(list.Format(want))
				if i == j && (err != nil || *got != want) || i != j && err == nil {
					t.Fatalf("%+v wrote %+v, and %+v read %+v, %v", list, want, reader, got, err)
				}
			}
		}
	})
}
