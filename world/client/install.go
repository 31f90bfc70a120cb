package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/rooms"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// SystemSpec is a system as it should be.
type SystemSpec struct {
	Name string
	// Code is its class's runtime code, and ABI its JSON ABI.
	Code, ABI []byte
	// Writes names the models that it may write.
	Writes []string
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
	plan := installPlan{world: w, models: make(map[string]schema.Model), systems: make(map[string]bool)}
	for _, model := range models {
		if err := plan.addModel(ctx, model); err != nil {
			return err
		}
	}
	for _, spec := range systems {
		if err := plan.addSystem(ctx, spec); err != nil {
			return fmt.Errorf("deploying system %s: %w", spec.Name, err)
		}
	}
	for _, step := range plan.steps {
		if err := step.send(); err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
	}
	return nil
}

// EnsureModel is [World.Install] for one model.
func (w *World) EnsureModel(ctx context.Context, model schema.Model) error {
	return w.Install(ctx, []schema.Model{model}, nil)
}

// EnsureSystem is [World.Install] for one system.
func (w *World) EnsureSystem(ctx context.Context, spec SystemSpec) (System, error) {
	if err := w.Install(ctx, nil, []SystemSpec{spec}); err != nil {
		return System{}, err
	}
	return w.System(ctx, spec.Name)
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
		return false, fmt.Errorf("model %s: the name is taken by %s, and names must differ in more than letter case", model.Name, current.Name)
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

// installPlan collects what an Install must send. Its maps are by name in lower case, as the world compares names.
type installPlan struct {
	world   *World
	models  map[string]schema.Model
	systems map[string]bool
	steps   []installStep
}

type installStep struct {
	what string
	send func() error
}

func (p *installPlan) addModel(ctx context.Context, model schema.Model) error {
	w, key := p.world, strings.ToLower(model.Name)
	has, err := w.HasModel(ctx, model)
	if err != nil {
		return err
	}
	if other, again := p.models[key]; again {
		if other.Name != model.Name || !bytes.Equal(other.Encode(), model.Encode()) {
			return fmt.Errorf("two different models are named %s", model.Name)
		}
		return nil
	}
	if p.models[key] = model; has {
		return nil
	}
	what := "registering model " + model.Name
	if _, err = w.Model(ctx, model.Name); errors.Is(err, ErrNotFound) {
		err = p.requireRegistration(ctx)
	} else if err == nil {
		err = p.requireOwner(ctx, "model "+model.Name, ModelResource(model.Name))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	p.steps = append(p.steps, installStep{what, func() error {
		class, err := w.client.DeployClass(ctx, model.ClassCode())
		if err == nil {
			_, err = w.RegisterModel(ctx, class)
		}
		return err
	}})
	return nil
}

func (p *installPlan) addSystem(ctx context.Context, spec SystemSpec) error {
	w, key := p.world, strings.ToLower(spec.Name)
	if p.systems[key] {
		return errors.New("two systems have that name")
	}
	p.systems[key] = true
	if _, err := abitype.ParseABI(spec.ABI); err != nil {
		return err
	}
	if err := checkClassSize(spec.Code); err != nil {
		return err
	}
	system, code, err := p.findSystem(ctx, spec.Name)
	if err != nil {
		return err
	}
	isNew, before := system.Class == (common.Address{}), len(p.steps)
	add := func(send func() error) { p.steps = append(p.steps, installStep{"deploying system " + spec.Name, send}) }

	if !bytes.Equal(code, spec.Code) {
		add(func() error {
			class, err := w.client.DeployClass(ctx, spec.Code)
			if err == nil && isNew {
				_, err = w.DeploySystem(ctx, spec.Name, class)
			} else if err == nil {
				_, err = w.UpgradeSystem(ctx, system.Address, class)
			}
			return err
		})
	}
	for _, model := range spec.Writes {
		if needed, err := p.needsGrant(ctx, model, system.Address); err != nil {
			return err
		} else if needed {
			add(func() error {
				_, err := w.GrantWriter(ctx, model, system.Address)
				return err
			})
		}
	}
	// The name comes last, so that a new system that can be found is ready for use.
	if system.Name != spec.Name || system.ABIJSON != string(spec.ABI) {
		add(func() error {
			_, err := w.DescribeSystem(ctx, system.Address, spec.Name, spec.ABI)
			return err
		})
	}
	// Rooms is a part of the world, which anyone may rely on. Any other system must be the account's own even if it
	// has the same code: its owner could change that, and keep the grants.
	if isNew || spec.Name == rooms.Name && len(p.steps) == before {
		return nil
	}
	return p.requireOwner(ctx, "system "+spec.Name, SystemResource(system.Address))
}

// findSystem returns the system of that name with its class's code. Its Class is zero if it has yet to be deployed.
func (p *installPlan) findSystem(ctx context.Context, name string) (system System, code []byte, err error) {
	w := p.world
	if system, err = w.System(ctx, name); errors.Is(err, ErrNotFound) {
		if err := p.requireRegistration(ctx); err != nil {
			return system, nil, err
		}
		// An interrupted run may have deployed it, and not yet named it.
		if system, err = w.SystemAt(ctx, w.SystemAddress(name)); errors.Is(err, ErrNotFound) {
			system.Address = w.SystemAddress(name)
			return system, nil, nil
		} else if system.Name != "" {
			err = fmt.Errorf("its address, %s, holds a system that has since been named %s", system.Address, system.Name)
		}
	}
	if err == nil {
		code, err = w.client.Code(ctx, system.Class)
	}
	return system, code, err
}

// needsGrant reports whether a system is not yet a writer of a model. It fails if the account cannot make it one.
func (p *installPlan) needsGrant(ctx context.Context, model string, system common.Address) (bool, error) {
	_, err := p.world.Model(ctx, model)
	if _, planned := p.models[strings.ToLower(model)]; planned && errors.Is(err, ErrNotFound) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if granted, err := p.world.IsWriter(ctx, model, system); granted || err != nil {
		return false, err
	}
	return true, p.requireOwner(ctx, "model "+model, ModelResource(model))
}

func (p *installPlan) requireOwner(ctx context.Context, what string, resource Resource) error {
	account := p.world.client.From()
	if owns, err := p.world.IsOwner(ctx, resource, account); owns || err != nil {
		return err
	}
	return fmt.Errorf("%s belongs to someone else: rename yours, sign with its owner's key, or have %s made an owner of it", what, account)
}

func (p *installPlan) requireRegistration(ctx context.Context) error {
	account := p.world.client.From()
	if open, err := callOne[bool](ctx, p.world.Contract, "isRegistrationOpen"); open || err != nil {
		return err
	}
	if owns, err := p.world.IsOwner(ctx, Resource{}, account); owns || err != nil {
		return err
	}
	return fmt.Errorf("registration is closed, and %s does not own the world", account)
}
