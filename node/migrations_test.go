package node

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

const (
	sampleStore1 = "../testdata/formats/v1/store"
	sampleState1 = "../testdata/formats/v1/state"
	tinyWindow   = 20_000 // bytes: two or three blocks
)

// storeImage is a store as a crash left it. Its file FORMAT is outside Pebble, and so outside the simulated disk.
type storeImage struct {
	when   string
	disk   *vfs.MemFS
	format []byte
}

func formatPath(dir string) string { return filepath.Join(dir, "chain", "FORMAT") }

// imageOf copies a store to a simulated disk, as if it were in dir.
func imageOf(t *testing.T, store, dir string) storeImage {
	disk := vfs.NewCrashableMem()
	must(vfs.Clone(vfs.Default, disk, store, dir, vfs.CloneSync))
	for parent := dir; parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		folder := must(disk.OpenDir(filepath.Dir(parent)))
		check(t, errors.Join(folder.Sync(), folder.Close()))
	}
	return storeImage{"at first", disk, must(os.ReadFile(formatPath(store)))}
}

func (s storeImage) open(t *testing.T, config Config, disk vfs.FS) testNode {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(formatPath(config.Dir)), 0o755))
	check(t, os.WriteFile(formatPath(config.Dir), s.format, 0o644))
	config.disk = disk
	n, err := New(withDefaults(config))
	if err != nil {
		t.Fatalf("%s: %v", s.when, err)
	}
	t.Cleanup(func() { check(t, n.Close()) })
	equal(t, s.when+": resumed", n.Info().Resumed, true)
	return testNode{n, t}
}

// digest is the same for two images exactly if they hold the same files.
func (s storeImage) digest(dir string) (sum common.Hash) {
	sum = crypto.Keccak256Hash(s.format)
	for _, name := range slices.Sorted(slices.Values(must(s.disk.List(dir)))) {
		file := must(s.disk.Open(filepath.Join(dir, name)))
		sum = crypto.Keccak256Hash(sum[:], []byte(name), must(io.ReadAll(file)))
		must(0, file.Close())
	}
	return sum
}

// cloneSafeDisk keeps ReuseForWrite apart from a CrashClone that is made under mu. MemFS takes its read lock twice in the
// first, so a clone that asked for the write lock in between, as a compaction's write may, would block both for ever.
type cloneSafeDisk struct {
	*vfs.MemFS
	mu *sync.Mutex
}

func (d cloneSafeDisk) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.MemFS.ReuseForWrite(oldName, newName, category)
}

// crashesOfAStart starts and closes a node on s. It returns the store as it was before each change to the disk: once with
// all that was written, as after a kill, and once with only what was synced, as after a power cut. Many of those are
// alike, and are returned once.
func (s storeImage) crashesOfAStart(t *testing.T, config Config) (images []storeImage) {
	var mu sync.Mutex
	write, seen := 0, map[common.Hash]bool{}
	random := rand.New(rand.NewPCG(4, 1)) // needed, though all or nothing leaves it no choice
	n := s.open(t, config, errorfs.Wrap(cloneSafeDisk{s.disk, &mu}, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() != errorfs.OpIsWrite {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		write++
		for _, kept := range []int{100, 0} {
			disk := s.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: kept, RNG: random})
			when := fmt.Sprintf("cut off at write %d, to %s, with %d%% of what was not synced", write, filepath.Base(op.Path), kept)
			image := storeImage{when, disk, must(os.ReadFile(formatPath(config.Dir)))}
			if sum := image.digest(filepath.Dir(formatPath(config.Dir))); !seen[sum] {
				seen[sum], images = true, append(images, image)
			}
		}
		return nil
	})))
	check(t, n.Close())
	return images
}

// survivesEveryCrash wants the chain whole after each crash of a start on a store, whatever the next start's window.
func survivesEveryCrash(t *testing.T, store string, window uint64, want []string) {
	config := Config{Dir: t.TempDir(), HistoryWindow: window}
	images := imageOf(t, store, config.Dir).crashesOfAStart(t, config)
	for i, image := range images {
		config.HistoryWindow = []uint64{tinyWindow, tinyWindow, DefaultHistoryWindow}[i%3]
		n := image.open(t, config, image.disk)
		sameLines(t, image.when, n.describe(true), want)
		if i == len(images)-1 {
			equal(t, "in the end, the first block is archived", n.view().chain.archived.Has(0), window == tinyWindow || config.HistoryWindow == tinyWindow)
			n.checkLinks()
		}
		check(t, n.Close())
	}
	t.Logf("%d crashes", len(images))
}

func TestStoreOfVersion1SurvivesACrashAtEveryWriteOfItsMigration(t *testing.T) {
	want := start(t, Config{LoadState: sampleState1}).describe(true) // the same chain, by another way
	for _, window := range []uint64{DefaultHistoryWindow, tinyWindow} {
		t.Run(fmt.Sprint("window ", window), func(t *testing.T) { survivesEveryCrash(t, sampleStore1, window, want) })
	}
}

// The sample of version 1 is short enough to be archived in one write. A user's store is not.
func TestStoreSurvivesACrashAtEveryWriteOfMovingToTheArchive(t *testing.T) {
	store := t.TempDir()
	n := start(t, Config{Dir: store})
	for i := range uint64(70) {
		n.record(i % 3)
	}
	want := n.describe(true)
	equal(t, "the archive is empty", n.view().chain.archived.IsEmpty(), true)
	check(t, n.Close())
	survivesEveryCrash(t, store, tinyWindow, want)
}
