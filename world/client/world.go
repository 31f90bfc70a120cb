package client

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// ErrNotFound is in the error for a model or a system that a world does not have.
var ErrNotFound = errors.New("not found")

// World is a world on a chain. Functions of IWorld that have no method here are reached through [Contract.Call]
// and [Contract.Send], as in w.Send(ctx, "setRegistrationOpen", true).
type World struct{ Contract }

// World returns the world at an address. It reads nothing: see [World.Name].
func (c *Client) World(address common.Address) *World { return &World{c.Contract(address, worldABI())} }

// Name returns the world's name. It fails if no world is at the address.
func (w *World) Name(ctx context.Context) (string, error) {
	name, err := callOne[[]byte](ctx, w.Contract, "name")
	return nameOf(name), err
}

func nameOf(id abitype.Value) string { return schema.IDName(common.BytesToHash(id.([]byte))) }

// Model is a model that a world has registered.
type Model struct {
	schema.Model
	Class common.Address
}

// Model returns the model with a name, in any letter case.
func (w *World) Model(ctx context.Context, name string) (Model, error) {
	if err := schema.CheckName(name); err != nil {
		return Model{}, err
	}
	values, err := w.Call(ctx, "model", schema.NameID(name))
	if IsRevert(err, "ModelNotFound") {
		names, err := w.ModelNames(ctx)
		if err != nil {
			return Model{}, err
		}
		for _, other := range names {
			if other != name && strings.EqualFold(other, name) {
				return w.Model(ctx, other)
			}
		}
		return Model{}, fmt.Errorf("model %s %w in the world at %s", name, ErrNotFound, w.Address)
	}
	if err != nil {
		return Model{}, err
	}
	model, err := schema.Decode(name, values[1].([]byte))
	return Model{model, values[0].(common.Address)}, err
}

// ModelNames returns the names of all the models, oldest first.
func (w *World) ModelNames(ctx context.Context) ([]string, error) {
	return list(ctx, w, "models", func(id abitype.Value) (string, error) { return nameOf(id), nil })
}

// Models returns all the models, oldest first.
func (w *World) Models(ctx context.Context) ([]Model, error) {
	return list(ctx, w, "models", func(id abitype.Value) (Model, error) { return w.Model(ctx, nameOf(id)) })
}

// System is a contract that a world has deployed.
type System struct {
	// Contract has an empty ABI if ABIJSON is empty or malformed.
	Contract
	Class common.Address
	// Name and ABIJSON are empty until the system is described.
	Name    string
	ABIJSON string
}

// System returns the system with a name, in any letter case.
func (w *World) System(ctx context.Context, name string) (System, error) {
	if err := schema.CheckName(name); err != nil {
		return System{}, err
	}
	address, err := callOne[common.Address](ctx, w.Contract, "systemAddress", schema.NameID(name))
	if err != nil {
		return System{}, err
	}
	if address == (common.Address{}) {
		return System{}, fmt.Errorf("system %s %w in the world at %s", name, ErrNotFound, w.Address)
	}
	return w.SystemAt(ctx, address)
}

// SystemAt returns the system at an address.
func (w *World) SystemAt(ctx context.Context, address common.Address) (System, error) {
	values, err := w.Call(ctx, "system", address)
	if IsRevert(err, "SystemNotFound") {
		return System{}, fmt.Errorf("system %s %w in the world at %s", address, ErrNotFound, w.Address)
	}
	if err != nil {
		return System{}, err
	}
	abiJSON := values[2].(string)
	return System{w.client.Contract(address, abiOrEmpty(abiJSON)), values[0].(common.Address), nameOf(values[1]), abiJSON}, nil
}

// abiOrEmpty keeps one owner's malformed ABI from hiding the systems of the others.
func abiOrEmpty(abiJSON string) *abitype.ABI {
	parsed, err := abitype.ParseABI([]byte(abiJSON))
	if err != nil {
		return new(abitype.ABI)
	}
	return parsed
}

// SystemAddresses returns the addresses of all the systems, oldest first.
func (w *World) SystemAddresses(ctx context.Context) ([]common.Address, error) {
	return list(ctx, w, "systems", func(address abitype.Value) (common.Address, error) { return address.(common.Address), nil })
}

// Systems returns all the systems, oldest first.
func (w *World) Systems(ctx context.Context) ([]System, error) {
	return list(ctx, w, "systems", func(address abitype.Value) (System, error) { return w.SystemAt(ctx, address.(common.Address)) })
}

const pageSize = 256

// caller is a world or its rooms.
type caller interface {
	Call(ctx context.Context, function string, args ...any) ([]abitype.Value, error)
}

// list reads every page of a function that takes args, an offset and a limit, and returns items and their total.
func list[T any](ctx context.Context, c caller, function string, convert func(abitype.Value) (T, error), args ...any) ([]T, error) {
	all := []T{}
	for {
		values, err := c.Call(ctx, function, append(args, len(all), pageSize)...)
		if err != nil {
			return nil, err
		}
		page, total := values[0].([]abitype.Value), values[1].(*big.Int)
		for _, value := range page {
			item, err := convert(value)
			if err != nil {
				return nil, err
			}
			all = append(all, item)
		}
		if len(page) == 0 || uint64(len(all)) >= total.Uint64() {
			return all, nil
		}
	}
}

// Resource is something that has owners. The zero value is the world itself.
type Resource common.Hash

// ModelResource returns a model as a resource.
func ModelResource(name string) Resource { return Resource(schema.NameID(name)) }

// SystemResource returns a system as a resource.
func SystemResource(system common.Address) Resource { return Resource(common.BytesToHash(system[:])) }

// String returns "the world", a system's address or a model's name.
func (r Resource) String() string {
	address, name := common.BytesToAddress(r[:]), schema.IDName(common.Hash(r))
	switch {
	case r == Resource{}:
		return "the world"
	case r == SystemResource(address):
		return address.Hex()
	case schema.CheckName(name) == nil:
		return name
	}
	return common.Hash(r).Hex()
}

// GrantOwner makes an account an owner of a resource.
func (w *World) GrantOwner(ctx context.Context, resource Resource, account common.Address) (*types.Receipt, error) {
	return w.Send(ctx, "grantOwner", resource[:], account)
}

// RevokeOwner undoes [World.GrantOwner].
func (w *World) RevokeOwner(ctx context.Context, resource Resource, account common.Address) (*types.Receipt, error) {
	return w.Send(ctx, "revokeOwner", resource[:], account)
}

// IsOwner reports whether an account was made an owner of this very resource.
func (w *World) IsOwner(ctx context.Context, resource Resource, account common.Address) (bool, error) {
	return callOne[bool](ctx, w.Contract, "isOwner", resource[:], account)
}

// GrantWriter lets an account, which is usually a system, write a model.
func (w *World) GrantWriter(ctx context.Context, model string, account common.Address) (*types.Receipt, error) {
	return w.Send(ctx, "grantWriter", model, account)
}

// RevokeWriter undoes [World.GrantWriter].
func (w *World) RevokeWriter(ctx context.Context, model string, account common.Address) (*types.Receipt, error) {
	return w.Send(ctx, "revokeWriter", model, account)
}

// IsWriter reports whether an account was made a writer of a model. Owners write without being writers.
func (w *World) IsWriter(ctx context.Context, model string, account common.Address) (bool, error) {
	return callOne[bool](ctx, w.Contract, "isWriter", model, account)
}
