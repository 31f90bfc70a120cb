package kv

import (
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestACompactionThatIsDueWaitsUntilTheStoreIsOpen(t *testing.T) {
	disk := vfs.NewMem()
	db, err := pebble.Open("", &pebble.Options{FS: disk, DisableAutomaticCompactions: true})
	for i := 0; i < 8 && err == nil; i++ { // tables that overlap
		if err = db.Set([]byte("key"), []byte{byte(i)}, nil); err == nil {
			err = db.Flush()
		}
	}
	if err != nil || db.Close() != nil {
		t.Fatal("making the store: ", err)
	}

	options, scheduler := &pebble.Options{FS: disk}, newHeldScheduler()
	options.Experimental.CompactionScheduler = scheduler
	if db, err = pebble.Open("", options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if compactions := db.Metrics().Compact; compactions.Count+compactions.NumInProgress != 0 {
		t.Fatal("a compaction began during the open")
	}
	scheduler.release()
	for deadline := time.Now().Add(time.Minute); db.Metrics().Compact.Count == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no compaction followed")
		}
	}
}
