package project

import (
	"context"
	"encoding/json"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/client"
)

// A migration leaves notes in the world, so that the next one learns from the chain, and not from a file, what the
// project has there. Each is JSON. Its key has the version, and a dot, which keeps it apart from a contract's name.
const (
	systemKey = "tatami.system.1"
	ownersKey = "tatami.owners.1"
)

// systemNote is on each system that a project has migrated.
type systemNote struct {
	// Project is the world's name in tatami.toml. Several projects may share a world.
	Project string `json:"project"`
	// Revision is that of the migration that wrote the note.
	Revision int `json:"revision"`
	// Classes holds the first bytes of the addresses of the system's latest classes, the current one last.
	Classes []hexutil.Bytes   `json:"classes"`
	Writes  []string          `json:"writes,omitempty"`
	Storage []StorageVariable `json:"storage,omitempty"`
	// Init is the digest of the one-time call.
	Init common.Hash `json:"init,omitzero"`
	// Removed says that the system has left the project.
	Removed bool `json:"removed,omitempty"`
}

// ownersNote is on the world, once a project has listed owners.
type ownersNote struct {
	Revision int              `json:"revision"`
	Listed   []common.Address `json:"listed"`
	// Unlisted are the other owners of the world who have migrated it.
	Unlisted []common.Address `json:"unlisted,omitempty"`
}

func encodeNote(note any) []byte {
	text, _ := json.Marshal(note) // these types cannot fail
	return text
}

func readNote(ctx context.Context, plan *client.Plan, resource client.Resource, key string, into any) (found bool, err error) {
	text, err := plan.Note(ctx, resource, key)
	if err != nil || len(text) == 0 {
		return false, err
	}
	if err := json.Unmarshal(text, into); err != nil {
		plan.Refuse("the note %s on %s is damaged: %w; clear it with the world's setNote", key, resource, err)
	}
	return true, nil
}

// readNotes reads the notes on the world, and on the systems that the account owns. Anyone else's say nothing.
func (m *Migration) readNotes(ctx context.Context, plan *client.Plan) error {
	m.notes = map[common.Address]systemNote{}
	if !m.exists {
		return nil
	}
	if owns, err := plan.Owns(ctx, client.Resource{}, m.client.From()); err != nil {
		return err
	} else if owns {
		if _, err := readNote(ctx, plan, client.Resource{}, ownersKey, &m.owners); err != nil {
			return err
		}
	}
	m.revision = m.owners.Revision

	systems, err := m.client.World(m.World).SystemAddresses(ctx)
	if err != nil {
		return err
	}
	for _, address := range systems {
		resource := client.SystemResource(address)
		if address == installed(plan, rooms.Name).Address {
			continue
		}
		if owns, err := plan.Owns(ctx, resource, m.client.From()); err != nil {
			return err
		} else if !owns {
			continue
		}
		m.owned = append(m.owned, address)
		var note systemNote
		if found, err := readNote(ctx, plan, resource, systemKey, &note); err != nil {
			return err
		} else if found {
			m.notes[address], m.revision = note, max(m.revision, note.Revision)
		}
	}
	return nil
}

// nextRevision returns the revision of the notes that this migration writes.
func (m *Migration) nextRevision() int {
	m.revises = true
	return m.revision + 1
}

// isStale reports whether this checkout's deployments.json was written before a note of that revision.
func (m *Migration) isStale(revision int) bool {
	return !m.target.AllowStale && m.recorded != nil && m.recorded.Revision < revision
}

func (m *Migration) refuseStale(plan *client.Plan, what string) {
	plan.Refuse("%s by a migration that this checkout has not seen: pull the latest source and %s, or give --allow-stale to undo that", what, deploymentsFile)
}
