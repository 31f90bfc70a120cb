package project

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
)

// Deployment is a world that a project was migrated to. A devnet that has restarted since may no longer have it.
type Deployment struct {
	ChainID uint64         `json:"chainId"`
	Name    string         `json:"name"`
	Address common.Address `json:"address"`
	// FirstBlock is no later than the world's first log. It is 0 if that is not known.
	FirstBlock uint64 `json:"firstBlock,omitzero"`
	// Replaces, if not empty, is the name of a world that dev could not upgrade. This one stands in for it.
	Replaces string `json:"replaces,omitempty"`
	// Revision counts the migrations that changed a system or the owners. A checkout is stale if the chain's is higher.
	Revision int `json:"revision,omitzero"`
	// Systems holds the address of each of the project's systems, by name.
	Systems map[string]common.Address `json:"systems"`
	// Classes holds the class that each system ran after the migration.
	Classes   map[string]common.Address   `json:"classes,omitempty"`
	Contracts map[string]DeployedContract `json:"contracts,omitempty"`
}

// DeployedContract is an ordinary contract of a [Deployment].
type DeployedContract struct {
	Address common.Address  `json:"address"`
	ABI     json.RawMessage `json:"abi"`
	// Args are the constructor's, encoded, and Transaction is the one that created the contract. A checkout that
	// found the contract on the chain, and not in this file, lacks both.
	Args        hexutil.Bytes `json:"args,omitempty"`
	Transaction common.Hash   `json:"transaction,omitzero"`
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

// record makes d the latest deployment, in place of any of its name on its chain. If the world is new, the chain has
// been restarted since any other stood in for it.
func (p *Project) record(d Deployment, isNew bool) error {
	worlds, err := Deployments(p.dir)
	if err != nil {
		return err
	}
	worlds = slices.DeleteFunc(worlds, func(old Deployment) bool {
		return old.ChainID == d.ChainID && (old.Name == d.Name || isNew && old.Replaces == d.Name)
	})
	return writeStored(p.path(deploymentsFile), deployments{storedFormat, append(worlds, d)})
}
