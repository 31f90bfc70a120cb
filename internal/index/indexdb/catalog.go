package indexdb

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// ErrNoWorld marks a choice of a world that the index does not hold.
var ErrNoWorld = errors.New("the index has no world")

// World is what a world has declared, as of one commit. Its lists are oldest first, and must not be changed.
type World struct {
	Address, Creator common.Address
	Name             string
	Block            uint64
	Models           []*Model
	Systems          []*System
	Permissions      []Permission
	Metadata         []Metadata

	id       int // its place in the catalog, from 1
	migrated int // highest in the world that was migrated last
}

// System is a contract that a world deployed. Its name and ABI are empty until it is described.
type System struct {
	Address, Class common.Address
	Name, ABI      string

	events func() []abitype.Entry
}

// Events returns those of the system's ABI, and then those of its earlier ones, newest first, so that its old events
// still have names. An ABI that is malformed has none.
func (s *System) Events() []abitype.Entry { return s.events() }

func noEvents() []abitype.Entry { return nil }

func eventsOf(abi string, earlier func() []abitype.Entry) func() []abitype.Entry {
	return sync.OnceValue(func() []abitype.Entry {
		parsed, err := abitype.ParseABI([]byte(abi))
		if err != nil {
			return earlier()
		}
		return append(parsed.Events, slices.DeleteFunc(slices.Clone(earlier()), func(old abitype.Entry) bool {
			return slices.ContainsFunc(parsed.Events, func(e abitype.Entry) bool { return e.ID == old.ID })
		})...)
	})
}

// Permission says that an account is an owner of a resource, or a writer of a model.
type Permission struct {
	Resource common.Hash
	Account  common.Address
	Writer   bool
}

// Metadata is the URI that a resource's owner gave it.
type Metadata struct {
	Resource common.Hash
	URI      string
}

// Model returns the model that has a name, in any letter case, or nil.
func (w *World) Model(name string) *Model {
	for _, m := range w.Models {
		if strings.EqualFold(m.Name, name) {
			return m
		}
	}
	return nil
}

// System returns the system at an address, or nil.
func (w *World) System(address common.Address) *System {
	for _, s := range w.Systems {
		if s.Address == address {
			return s
		}
	}
	return nil
}

// catalog is the worlds, oldest first.
type catalog []*World

func (c catalog) at(address common.Address) *World {
	for _, w := range slices.Backward(c) {
		if w.Address == address {
			return w
		}
	}
	return nil
}

// model returns a model by its world's place and its own, both from 0, or nil.
func (c catalog) model(world, model int) *Model {
	if world >= len(c) || model >= len(c[world].Models) {
		return nil
	}
	return c[world].Models[model]
}

// latest returns the world that was migrated last, or nil.
func (c catalog) latest() *World {
	if len(c) == 0 {
		return nil
	}
	return slices.MaxFunc(c, func(a, b *World) int { return a.migrated - b.migrated })
}

// markMigrated makes w the latest of c. The genesis world is that only until there is another.
func (c catalog) markMigrated(w *World) {
	if last := c.latest(); last != nil && w.Address != genesis.World {
		w.migrated = last.migrated + 1
	}
}

func (c catalog) choose(choice string) (*World, error) {
	if w := c.latest(); choice == "" && w != nil {
		return w, nil
	}
	for _, w := range slices.Backward(c) {
		if strings.EqualFold(choice, w.Name) || common.IsHexAddress(choice) && common.HexToAddress(choice) == w.Address {
			return w, nil
		}
	}
	if choice == "" {
		return nil, fmt.Errorf("%w yet: none was spawned in the blocks that it has read", ErrNoWorld)
	}
	return nil, fmt.Errorf("%w with the address or name %.64q", ErrNoWorld, choice)
}

// declare returns the catalog after a log, and false if the log changes nothing. It leaves c as it is.
func (c catalog) declare(log *types.Log, e event) (catalog, bool) {
	old := c.at(log.Address)
	if e.name == "WorldSpawned" {
		name := schema.IDName(e.hash(0))
		if old != nil || schema.CheckName(name) != nil {
			return c, false
		}
		w := &World{Address: log.Address, Creator: topicAddress(log, 1), Name: name, Block: log.BlockNumber, id: len(c) + 1}
		c.markMigrated(w)
		return with(c, -1, w), true
	}
	if old == nil {
		return c, false
	}
	w := *old
	if !w.declare(log, e) {
		return c, false
	}
	if e.name == "ModelRegistered" || e.name == "ContractDeployed" || e.name == "ContractUpgraded" {
		c.markMigrated(&w)
	}
	return with(c, w.id-1, &w), true
}

func (w *World) declare(log *types.Log, e event) bool {
	switch e.name {
	case "ModelRegistered":
		return w.register(schema.IDName(log.Topics[1]), e.address(0), e.bytes(2))
	case "ContractDeployed", "ContractUpgraded", "SystemDescribed":
		s := System{Address: topicAddress(log, 1), events: noEvents}
		known := w.System(s.Address)
		if known != nil {
			s = *known
		}
		if e.name == "SystemDescribed" {
			s.Name, s.ABI = schema.IDName(e.hash(0)), e.text(1)
			s.events = eventsOf(s.ABI, s.events)
		} else {
			s.Class = e.address(0)
		}
		w.Systems = with(w.Systems, slices.Index(w.Systems, known), &s)
	case "OwnerUpdated", "WriterUpdated":
		p := Permission{Resource: log.Topics[1], Account: topicAddress(log, 2), Writer: e.name == "WriterUpdated"}
		if i := slices.Index(w.Permissions, p); e.flag(0) {
			w.Permissions = with(w.Permissions, i, p)
		} else if i >= 0 {
			w.Permissions = slices.Concat(w.Permissions[:i], w.Permissions[i+1:])
		}
	case "MetadataUpdate":
		i := slices.IndexFunc(w.Metadata, func(m Metadata) bool { return m.Resource == log.Topics[1] })
		w.Metadata = with(w.Metadata, i, Metadata{log.Topics[1], e.text(0)})
	}
	return true
}

func (w *World) register(name string, class common.Address, encoded []byte) bool {
	declared, err := schema.Decode(name, encoded)
	if err != nil {
		return false
	}
	id, version := len(w.Models), 1
	if old := w.Model(name); old != nil {
		if old.Name != name || schema.CheckUpgrade(old.Model, declared) != nil {
			return false
		}
		id, version = old.id, old.Version+1
	}
	w.Models = with(w.Models, id, newModel(w.id, id, declared, class, version))
	return true
}

// with returns a copy of list that has item at i, or at its end if there is no such place.
func with[T any](list []T, i int, item T) []T {
	if i < 0 || i >= len(list) {
		return append(slices.Clip(list), item)
	}
	list = slices.Clone(list)
	list[i] = item
	return list
}

// replay returns a catalog after the stored declarations whose ids are above one and up to another, and the id of the
// last, or 0 if there is none. Registered, unless it is nil, hears of each model.
func (c *conn) replay(worlds catalog, after, last int64, registered func(*World, *Model)) (_ catalog, id int64, err error) {
	const query = `SELECT id, block, address, topics, data FROM _declarations WHERE id > ? AND id <= ? ORDER BY id`
	err = c.each(c.ctx, query, []any{after, last}, func(row scanner) error {
		var log types.Log
		var topics []byte
		if err := row.Scan(&id, &log.BlockNumber, &log.Address, &topics, &log.Data); err != nil {
			return err
		}
		for topic := range slices.Chunk(topics, common.HashLength) {
			log.Topics = append(log.Topics, common.BytesToHash(topic))
		}
		e, ok := decodeEvent(&log)
		if ok {
			worlds, ok = worlds.declare(&log, e)
		}
		if ok && e.name == "ModelRegistered" && registered != nil {
			w := worlds.at(log.Address)
			registered(w, w.Model(schema.IDName(log.Topics[1])))
		}
		return nil
	})
	return worlds, id, err
}
