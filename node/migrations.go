package node

import (
	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/kv"
)

// The store's version is one more than the number of its migrations. To change its format, add a migration here and a
// sample to testdata/formats. The state file has its own in the package format, whose records both are made of: so a
// change to a record raises both versions, unless it only gains an optional field at its end.
var storeMigrations = []kv.Migration{giveStoreAnID}

// giveStoreAnID leads from version 1 to 2.
func giveStoreAnID(s *kv.Store, b kv.Batch) error {
	text, err := s.Get(kindMeta)
	if err != nil || text == nil {
		return err
	}
	if text, err = moveImpersonatedOut(text, b); err != nil {
		return err
	}
	if text, err = format.WithMembers(text, map[string]any{"id": randomID()}); err == nil {
		b.Put(kindMeta, nil, text)
	}
	return err
}
