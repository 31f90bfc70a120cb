package artifacts

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	buildInfoDir = "build-info"
	// maxFolderBytes and maxFolderFiles bound what is read of one folder.
	maxFolderBytes, maxFolderFiles = 2 << 30, 50_000
)

// folder is where one tool puts its artifacts. Each tool writes a file to build-info in it with every compilation.
type folder struct {
	dir, root string // root is where the paths of sources start
	listing   string // of build-info, when the folder was last read
	files     map[string]*artifactFile
	builds    atomic.Pointer[[]build]
}

// artifactFile is what a file held when it had a size and a time.
type artifactFile struct {
	size      int64
	time      time.Time
	contracts []*Contract
	paths     map[int]string // of one of forge's build-infos
}

// foldersOf returns the folders that may hold the artifacts of a project. Dir may also be one of them itself.
func foldersOf(dir string) []*folder {
	return []*folder{
		{dir: forgeOut(dir), root: dir},
		{dir: filepath.Join(dir, "artifacts"), root: dir},
		{dir: filepath.Join(dir, ".tatami"), root: dir},
		{dir: filepath.Join(dir, ".tatami", "forge", "out"), root: dir},
		{dir: dir, root: projectAbove(dir)},
	}
}

// projectAbove returns the project whose artifacts are in dir.
func projectAbove(dir string) string {
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Stat(filepath.Join(above, "foundry.toml")); err == nil {
			return above
		}
	}
	return filepath.Dir(dir)
}

// refresh reads what has changed, if there has been a compilation since the last time, and reports whether there has.
func (f *folder) refresh(warn func(error)) bool {
	entries, _ := os.ReadDir(filepath.Join(f.dir, buildInfoDir)) // a folder that is not there has no artifacts
	var listing strings.Builder
	var paths []string
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".json" {
			fmt.Fprintln(&listing, entry.Name(), info.Size(), info.ModTime().UnixNano())
			if !strings.HasSuffix(entry.Name(), outputSuffix) {
				paths = append(paths, filepath.Join(f.dir, buildInfoDir, entry.Name()))
			}
		}
	}
	if listing.String() == f.listing {
		return false
	}
	before := f.files
	f.listing, f.files = listing.String(), map[string]*artifactFile{}
	f.readAll(paths, nil, f.readBuildInfo, warn)
	var builds []build
	for _, file := range f.files {
		if file.paths != nil {
			builds = append(builds, build{file.paths, file.time})
		}
	}
	if f.builds.Store(&builds); builds != nil {
		f.readAll(f.forgeArtifacts(), before, f.readForgeArtifact, warn)
	}
	return true
}

// readAll reads files into f.files, but for those that are as they were before.
func (f *folder) readAll(paths []string, before map[string]*artifactFile, read func(string, *artifactFile) error, warn func(error)) {
	var total int64
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil { // a build has just removed it
			continue
		}
		if total += min(info.Size(), maxArtifactBytes); total > maxFolderBytes || i == maxFolderFiles {
			warn(fmt.Errorf("%s has more than %d artifacts or %d GiB of them, so some are left out", f.dir, maxFolderFiles, maxFolderBytes>>30))
			return
		}
		file := before[path]
		if file == nil || file.size != info.Size() || !file.time.Equal(info.ModTime()) {
			file = &artifactFile{size: info.Size(), time: info.ModTime()}
			if err := read(path, file); err != nil {
				warn(fmt.Errorf("the artifact %s is left out: %w", path, err))
			}
		}
		f.files[path] = file
	}
}

// forgeArtifacts lists the JSON files in folders such as Vault.sol.
func (f *folder) forgeArtifacts() (paths []string) {
	visited := 0
	_ = filepath.WalkDir(f.dir+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".json" && filepath.Ext(filepath.Dir(path)) == ".sol" && !strings.HasSuffix(path, ".abi.json") {
			paths = append(paths, path)
		}
		if visited++; visited > 4*maxFolderFiles {
			return filepath.SkipAll
		}
		return nil // what cannot be listed has no artifacts for us
	})
	return paths
}

func (f *folder) readBuildInfo(path string, file *artifactFile) (err error) {
	var info buildInfo
	if err := readJSON(path, &info); err != nil {
		return err
	}
	if err := readJSON(strings.TrimSuffix(path, ".json")+outputSuffix, &info); err != nil && !os.IsNotExist(err) {
		return err
	}
	if file.paths = info.Paths; file.paths == nil {
		file.contracts, err = info.contracts(f.root, file.time)
	}
	return err
}

func (f *folder) readForgeArtifact(path string, file *artifactFile) error {
	var artifact forgeArtifact
	if err := readJSON(path, &artifact); err != nil {
		return err
	}
	// Its build's file may not have been written yet, and a later build removes it while the old code is still deployed.
	atFirst := *f.builds.Load()
	contract, err := artifact.contract(f.root, file.time, func() []build { return slices.Concat(atFirst, *f.builds.Load()) })
	if contract != nil {
		file.contracts = []*Contract{contract}
	}
	return err
}

func readJSON(path string, into any) error {
	text, err := readFile(path, maxArtifactBytes)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// appendContracts adds the folder's contracts to a list.
func (f *folder) appendContracts(contracts []*Contract) []*Contract {
	for _, file := range f.files {
		contracts = append(contracts, file.contracts...)
	}
	return contracts
}
