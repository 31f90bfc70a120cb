package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/ethereum/go-ethereum/common"
)

// Deployment is a world that a project was migrated to. A devnet that has restarted since may no longer have it.
type Deployment struct {
	ChainID uint64         `json:"chainId"`
	Name    string         `json:"name"`
	Address common.Address `json:"address"`
	// Systems holds the project's systems by name, so that a migration can tell which have left the project.
	Systems map[string]common.Address `json:"systems"`
}

type deployments struct {
	Format int          `json:"format"`
	Worlds []Deployment `json:"worlds"`
}

// Deployments returns the worlds that the project in dir has recorded, the most recently migrated last.
func Deployments(dir string) ([]Deployment, error) {
	var file deployments
	if err := readStored(filepath.Join(dir, deploymentsFile), &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return file.Worlds, nil
}

// record makes d the latest deployment, in place of any of its name on its chain.
func (p *Project) record(d Deployment) error {
	worlds, err := Deployments(p.dir)
	if err != nil {
		return err
	}
	worlds = slices.DeleteFunc(worlds, func(old Deployment) bool { return old.ChainID == d.ChainID && old.Name == d.Name })
	return writeStored(p.path(deploymentsFile), deployments{storedFormat, append(worlds, d)})
}
