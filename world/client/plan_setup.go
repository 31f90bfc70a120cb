package client

import (
	"context"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// HasNotes reports whether the world keeps notes, initializes systems and takes multicalls once the plan has upgraded
// it, if it does. A world of version 1 does none of that.
func (pl *Plan) HasNotes() bool { return pl.version >= 2 || pl.upgrading }

// Note returns what the world has noted on a resource, under a key of up to 32 bytes. It is empty if there is nothing.
func (pl *Plan) Note(ctx context.Context, resource Resource, key string) ([]byte, error) {
	if !pl.exists || pl.version < 2 {
		return nil, nil
	}
	return callOne[[]byte](ctx, pl.world.Contract, "note", resource[:], noteKey(key))
}

func noteKey(key string) []byte { return common.RightPadBytes([]byte(key), common.HashLength) }

// NoteSystem plans to write a note on a system, in the very transaction that changes its class, if one does.
func (pl *Plan) NoteSystem(name string, system common.Address, key string, value []byte) {
	step, when := Step{Action: "record", Kind: "system", Name: name}, phaseAfter
	for action, phase := range map[string]phase{"deploy": phaseSystems, "upgrade": phaseUpgrades, "retire": phaseRevocations} {
		if pl.Has(action, "system", name) {
			step.Action, when = action, phase
		}
	}
	resource := SystemResource(system)
	pl.callWorld(step, when, "setNote", resource[:], noteKey(key), value)
}

// NoteWorld plans, as the last of a step, to write a note on the world.
func (pl *Plan) NoteWorld(step Step, key string, value []byte) {
	pl.callWorld(step, phaseAfter, "setNote", make([]byte, common.HashLength), noteKey(key), value)
}

// AddContract plans to create an ordinary contract, whose creation code ends with its arguments. The world then
// notes its address under its name, followed by mark.
func (pl *Plan) AddContract(ctx context.Context, name string, creationCode []byte, mark common.Hash) (common.Address, error) {
	step, id := Step{Action: "deploy", Kind: "contract", Name: name}, schema.NameID(name)
	tx := creation(crypto.Keccak256Hash(pl.world.Address[:], id[:]), creationCode)
	// An interrupted run may have created it, and not yet noted it.
	code, err := pl.world.client.Code(ctx, tx.Creates)
	if len(code) == 0 {
		pl.add(step, phaseContracts, tx)
	}
	pl.callWorld(step, phaseContracts, "setNote", make([]byte, common.HashLength), id[:], executor.Encode(tx.Creates, mark))
	return tx.Creates, err
}

// Contract returns what [Plan.AddContract] has noted in an earlier migration. The address is zero if there is nothing.
func (pl *Plan) Contract(ctx context.Context, name string) (address common.Address, mark common.Hash, err error) {
	note, err := pl.Note(ctx, Resource{}, name)
	switch len(note) {
	case 0:
	case 2 * common.HashLength:
		address, mark = common.BytesToAddress(note[:common.HashLength]), common.Hash(note[common.HashLength:])
	default:
		pl.Refuse("contract %s: the world has a note of that name, which is no contract's: rename the contract", name)
	}
	return address, mark, err
}

// Init plans the one-time call of a system that was added. It reports false, and plans nothing, if that has been made.
func (pl *Plan) Init(ctx context.Context, system Installed, input []byte) (planned bool, err error) {
	if pl.exists && pl.version >= 2 {
		if done, err := callOne[bool](ctx, pl.world.Contract, "isInitialized", system.Address); done || err != nil {
			return false, err
		}
	}
	// In a world that is in use, nobody finds a new system by its name before it is set up.
	for i, c := range pl.calls {
		if pl.exists && c.phase == phaseNames && c.step.Name == system.Name {
			pl.calls[i].phase = phaseUpgrades
		}
	}
	pl.callWorld(Step{Action: "init", Kind: "system", Name: system.Name}, phaseInits, "initSystem", system.Address, input)
	return true, nil
}

// IsRetired reports whether a system runs the class that [Plan.Retire] gives it.
func (s System) IsRetired() bool { return s.Class == ClassAddress(solidity.Retired.Code()) }

// Retire plans to make a system refuse all calls and ether. With sweep, its ether goes to the plan's account.
func (pl *Plan) Retire(ctx context.Context, system System, sweep bool) error {
	step := Step{Action: "retire", Kind: "system", Name: system.Name}
	if !system.IsRetired() {
		class, err := pl.deployClass(ctx, step, executor.CreationCode(solidity.Retired.Code()))
		if err != nil {
			return err
		}
		pl.callWorld(step, phaseRevocations, "upgradeContract", system.Address, class)
	}
	if abi := string(solidity.Retired.ABIJSON()); system.ABIJSON != abi {
		pl.callWorld(step, phaseAfter, "describeSystem", system.Address, system.Name, abi)
	}
	if c := pl.world.client; sweep {
		pl.callContract(step, phaseAfter, c.Contract(system.Address, abiOf(solidity.Retired)()), "sweep", c.From())
	}
	return nil
}

// Select plans a call that changes nothing, but that an index takes as a migration of this world, which makes it
// the index's default. It does nothing if the plan has such a call already, or has added nothing that the account owns.
func (pl *Plan) Select(ctx context.Context, name string) error {
	if slices.ContainsFunc(pl.calls, func(c call) bool {
		return c.phase == phaseModels || c.phase == phaseSystems || c.step.Action == "upgrade" && c.step.Kind == "system"
	}) {
		return nil
	}
	step, self := Step{Action: "select", Kind: "world", Name: name}, pl.world.client.From()
	for _, system := range pl.Systems {
		if owns, err := pl.Owns(ctx, SystemResource(system.Address), self); owns || err != nil {
			pl.callWorld(step, phaseAfter, "upgradeContract", system.Address, pl.Class(system.Name))
			return err
		}
	}
	for _, model := range pl.Models {
		if owns, err := pl.Owns(ctx, ModelResource(model.Name), self); owns || err != nil {
			pl.callWorld(step, phaseAfter, "registerModel", model.Address)
			return err
		}
	}
	return nil
}
