package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"cmp"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// SystemSpec describes a system for [World.Install].
type SystemSpec struct {
	Name string
	// Code is its class's runtime code, and ABI its JSON ABI.
	Code, ABI []byte
	// Writes names the models that it may write.
	Writes []string
}

// Compiled returns the system as [Plan.Add] takes it.
func (s SystemSpec) Compiled() CompiledSystem {
	return CompiledSystem{Name: s.Name, ClassHash: crypto.Keccak256Hash(s.Code), CreationCode: executor.CreationCode(s.Code), ABI: s.ABI, Writes: s.Writes}
}

// RoomsSystem returns the rooms as a system. Its models are [rooms.Models].
func RoomsSystem() SystemSpec {
	spec := SystemSpec{Name: rooms.Name, Code: solidity.Rooms.Code(), ABI: solidity.Rooms.ABIJSON()}
	for _, model := range rooms.Models() {
		spec.Writes = append(spec.Writes, model.Name)
	}
	return spec
}

// Install registers or upgrades each model, and then deploys or upgrades each system, makes it a writer of its models,
// and describes it. It sends only what is missing, and revokes nothing.
//
// It checks everything before it sends anything. Even for the world's owner, it refuses to use a system, or to change
// a model or its writers, that the client's account does not own: a stranger may have taken the name first.
func (w *World) Install(ctx context.Context, models []schema.Model, systems []SystemSpec) error {
	for _, model := range models {
		if err := model.Check(); err != nil {
			return err
		}
	}
	var compiled []CompiledSystem
	for _, spec := range systems {
		_, err := abitype.ParseABI(spec.ABI)
		if err = cmp.Or(schema.CheckName(spec.Name), err, checkClassSize(spec.Code)); err != nil {
			return fmt.Errorf("system %s: %w", spec.Name, err)
		}
		compiled = append(compiled, spec.Compiled())
	}
	plan, err := w.Plan(ctx)
	if err != nil {
		return err
	}
	if err := plan.Add(ctx, models, compiled); err != nil {
		return err
	}
	return plan.send(ctx)
}

// HasModel reports whether the world has exactly this model. It fails if the model is invalid, or cannot replace
// the one of that name: see [schema.CheckUpgrade].
func (w *World) HasModel(ctx context.Context, model schema.Model) (bool, error) {
	if err := model.Check(); err != nil {
		return false, err
	}
	current, err := w.Model(ctx, model.Name)
	switch {
	case errors.Is(err, ErrNotFound):
		return false, nil
	case err != nil:
		return false, err
	case current.Name != model.Name:
		return false, fmt.Errorf("model %s: the world has a model %s, and names must differ in more than letter case", model.Name, current.Name)
	}
	return bytes.Equal(current.Encode(), model.Encode()), schema.CheckUpgrade(current.Model, model)
}

// CheckMayRegister fails if the client's account lacks the right to register or upgrade a model of that name. It
// saves paying for a class that the world would refuse.
func (w *World) CheckMayRegister(ctx context.Context, name string) error {
	account := w.client.From()
	if owner, err := w.IsOwner(ctx, Resource{}, account); owner || err != nil {
		return err
	}
	var may bool
	var why string
	_, err := w.Model(ctx, name)
	if errors.Is(err, ErrNotFound) {
		may, err = callOne[bool](ctx, w.Contract, "isRegistrationOpen")
		why = "registration is closed, and it does not own the world"
	} else if err == nil {
		may, err = w.IsOwner(ctx, ModelResource(name), account)
		why = "it owns neither the model nor the world"
	}
	if may || err != nil {
		return err
	}
	return fmt.Errorf("%s may not register model %s: %s", account, name, why)
}
