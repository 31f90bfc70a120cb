package node

import (
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/kv"
)

func TestVersion1sImpersonatedAccountsAreMigrated(t *testing.T) {
	dir, accounts := t.TempDir(), []common.Address{stranger, recorder}
	db := must(kv.Open(dir, nil, nil))
	check(t, db.Write(func(b kv.Batch) error {
		b.Put(kindMeta, nil, []byte(`{"chainId":7,"impersonated":`+text(accounts)+`}`))
		return nil
	}))
	check(t, db.Close())

	store, loaded := &diskStore{db: must(kv.Open(dir, storeMigrations, nil))}, settings{rules: new(rules)}
	defer func() { check(t, store.close()) }()
	check(t, store.loadImpersonation(&loaded))
	equal(t, "the accounts", text(loaded.impersonated.list()), text(accounts))
	// A list that stayed would bring back an account that is no longer impersonated.
	if meta := string(must(store.db.Get(kindMeta))); strings.Contains(meta, "impersonated") || !strings.Contains(meta, `"chainId":7`) {
		t.Errorf("the meta record is %s", meta)
	}
}
