package project

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/client"
)

// A system's note keeps so many bytes of so many of its classes.
const classPrefix, notedClasses = 4, 16

// planSystemNotes checks each system against its note, and brings the note up to date.
func (m *Migration) planSystemNotes(_ context.Context, plan *client.Plan) error {
	for _, system := range m.built.Systems {
		address, upgraded := installed(plan, system.Name).Address, plan.Has("upgrade", "system", system.Name)
		old, noted := m.notes[address]
		next := systemNote{Project: m.built.Name, Revision: old.Revision, Storage: old.Storage, Init: old.Init, Writes: slices.Sorted(slices.Values(system.Writes))}

		class := hexutil.Bytes(plan.Class(system.Name).Bytes()[:classPrefix])
		isClass := func(other hexutil.Bytes) bool { return bytes.Equal(other, class) }
		next.Classes = append(slices.DeleteFunc(slices.Clone(old.Classes), isClass), class)
		next.Classes = next.Classes[max(len(next.Classes)-notedClasses, 0):]
		// With no record to go by, a class that the system has had and left is the sign of an old checkout.
		earlier := slices.IndexFunc(old.Classes, isClass)
		goesBack := m.recorded == nil && !m.target.AllowStale && earlier >= 0 && earlier < len(old.Classes)-1
		if noted && (upgraded || old.Removed || !slices.Equal(old.Writes, next.Writes)) && (goesBack || m.isStale(old.Revision)) {
			m.refuseStale(plan, "system "+system.Name+" was changed")
		} else if system.Storage != nil {
			if err := checkStorage(old.Storage, system.Storage, ""); err != nil && upgraded {
				plan.Refuse("system %s: %w, which would scramble what it has stored: add variables only after the last, or rename the system", system.Name, err)
			}
			next.Storage = system.Storage
		}
		if upgraded && !noted && len(system.Storage) > 0 {
			m.warn("system %s has storage variables, and the world has no note of their old layout to check them against", system.Name)
		}
		if digest, runs := m.initDigests[system.Name]; runs {
			next.Init = digest
		}
		if plan.HasNotes() && (!noted || !bytes.Equal(encodeNote(old), encodeNote(next))) {
			next.Revision = m.nextRevision()
			plan.NoteSystem(system.Name, address, systemKey, encodeNote(next))
		}
	}
	return nil
}

// wasInProject reports whether a system that the account owns came from this project.
func (m *Migration) wasInProject(system common.Address) bool {
	if note, noted := m.notes[system]; noted && note.Project == m.built.Name {
		return true
	}
	if m.recorded != nil {
		return slices.Contains(slices.Collect(maps.Values(m.recorded.Systems)), system)
	}
	// The first release left no notes. In a world that it made for the project, all the account's systems count.
	return len(m.notes) == 0 && m.World == client.WorldAddress(m.client.From(), m.Name)
}

// planRemoved takes the rights from the systems that the project no longer has. A world cannot delete a system.
func (m *Migration) planRemoved(ctx context.Context, plan *client.Plan) error {
	unknown := slices.Clone(m.target.Retire)
	for _, address := range m.owned {
		if slices.ContainsFunc(plan.Systems, func(s client.Installed) bool { return s.Address == address }) || !m.wasInProject(address) {
			continue
		}
		system, err := m.client.World(m.World).SystemAt(ctx, address)
		if err != nil {
			return err
		}
		if system.Name == rooms.Name {
			continue
		}
		retire := system.Name != "" && slices.Contains(m.target.Retire, system.Name)
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return name == system.Name })
		if err := m.planRemoval(ctx, plan, system, retire); err != nil {
			return err
		}
	}
	for _, name := range unknown {
		plan.Refuse("system %q cannot be retired: name one that the project had in this world, and has no longer", name)
	}
	return nil
}

func (m *Migration) planRemoval(ctx context.Context, plan *client.Plan, system client.System, retire bool) error {
	name := system.Name
	if name == "" { // a run was interrupted before it named the system
		name = system.Address.Hex()
	}
	if err := plan.RevokeExcept(ctx, name, system.Address, nil); err != nil {
		return err
	}
	balance, err := m.client.Backend().BalanceAt(ctx, system.Address, nil)
	if err != nil {
		return err
	}
	note, noted := m.notes[system.Address]
	leaving := !note.Removed && plan.HasNotes() || plan.Has("revoke", "writer", name)
	switch {
	case retire:
		if err := plan.Retire(ctx, system, balance.Sign() > 0); err != nil {
			return err
		}
	case balance.Sign() > 0 && system.Name != "":
		m.warn("system %s has left the project, but holds %s and can still be called and paid: --retire %[1]s closes it, and sends you the ether", name, Ether(balance))
	case leaving && system.Name != "" && !system.IsRetired():
		m.warn("system %s has left the project and loses its rights, but can still be called and paid: --retire %[1]s closes it", name)
	}
	if note.Removed || !plan.HasNotes() {
		return nil
	}
	if noted && m.isStale(note.Revision) {
		m.refuseStale(plan, "system "+name+", which this project lacks, was added or changed")
	}
	note.Project, note.Revision, note.Writes, note.Removed = m.built.Name, m.nextRevision(), nil, true
	plan.NoteSystem(name, system.Address, systemKey, encodeNote(note))
	return nil
}
