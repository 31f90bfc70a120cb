package kv

import (
	"errors"
	"strings"
	"testing"
)

func TestEachMigrationRunsOnceWholeOrNotAtAll(t *testing.T) {
	const kind = 'x'
	appending := func(text string, failure error) Migration {
		return func(s *Store, b Batch) error {
			old, err := s.Get(kind)
			b.Put(kind, nil, append(old, text...))
			return errors.Join(err, failure)
		}
	}
	dir, second, third := t.TempDir(), appending("2", nil), appending("3", nil)
	for i, step := range []struct {
		migrations    []Migration
		want, refusal string
	}{
		{migrations: nil},
		{migrations: []Migration{second, appending("?", errors.New("cut short"))}, refusal: "from format version 2 to 3: cut short"},
		{migrations: []Migration{second}, refusal: "format version 3, newer than this release's 2"},
		{migrations: []Migration{second, third}, want: "23"},
		{migrations: []Migration{second, third}, want: "23"},
	} {
		s, err := Open(dir, step.migrations, nil)
		if err != nil || step.refusal != "" {
			if err == nil || step.refusal == "" || !strings.Contains(err.Error(), step.refusal) {
				t.Fatalf("open %d: %v, want %q", i, err, step.refusal)
			}
			continue
		}
		got, err := s.Get(kind)
		if err = errors.Join(err, s.Close()); err != nil || string(got) != step.want {
			t.Fatalf("open %d: the entry is %q, want %q; %v", i, got, step.want, err)
		}
	}
}
