package project

import (
	"encoding/json"
	"path/filepath"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/world/schema"
)

// Manifest is the result of a build: all that a migration needs to know of the project.
type Manifest struct {
	Format int `json:"format"`
	// Name is the world's, and Rooms says whether it has the rooms system.
	Name    string           `json:"name"`
	Rooms   bool             `json:"rooms"`
	Models  []ManifestModel  `json:"models"`
	Systems []ManifestSystem `json:"systems"`
	// Contracts are the ordinary ones. Their arguments stay in tatami.toml, since they depend on the network.
	Contracts []ManifestContract `json:"contracts,omitempty"`
}

// ManifestModel is a built model.
type ManifestModel struct {
	Name      string      `json:"name"`
	ClassHash common.Hash `json:"classHash"`
	// Schema is as [schema.Decode] takes it.
	Schema hexutil.Bytes `json:"schema"`
}

// ManifestSystem is a built system.
type ManifestSystem struct {
	Name string `json:"name"`
	// Language is [Solidity] or [Go].
	Language string   `json:"language"`
	Source   string   `json:"source"`
	Writes   []string `json:"writes"`
	// ClassHash is that of the runtime code, with zeros for any immutables.
	ClassHash    common.Hash     `json:"classHash"`
	CreationCode hexutil.Bytes   `json:"creationCode"`
	ABI          json.RawMessage `json:"abi"`
	// Storage lists the state variables. It is nil if they are not known, as for a system in Go.
	Storage []StorageVariable `json:"storage,omitzero"`
}

// ManifestContract is a built ordinary contract.
type ManifestContract struct {
	Name     string `json:"name"`
	Source   string `json:"source"`
	Contract string `json:"contract"`
	// CreationCode lacks the constructor's arguments.
	CreationCode hexutil.Bytes   `json:"creationCode"`
	ABI          json.RawMessage `json:"abi"`
}

// The languages of systems.
const (
	Solidity = "solidity"
	Go       = "go"
)

// ReadManifest returns what the last build of the project in dir wrote.
func ReadManifest(dir string) (*Manifest, error) {
	m := new(Manifest)
	if err := readStored(filepath.Join(dir, manifestFile), m); err != nil {
		return nil, err
	}
	for i := range m.Systems {
		// The file indents the ABI, and a world holds it with no white space.
		compact, err := json.Marshal(m.Systems[i].ABI)
		if err != nil {
			return nil, err
		}
		m.Systems[i].ABI = compact
	}
	return m, nil
}

func manifestModel(m schema.Model) ManifestModel {
	return ManifestModel{m.Name, crypto.Keccak256Hash(m.ClassCode()), m.Encode()}
}
