package system

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

var sigEmitEvent = executor.Sig("emitEvent(bytes32,bytes,bytes)")

// maxEventKeys is the number of indexed parameters that an ABI allows.
const maxEventKeys = 3

// Events declares what the system may [Emit], by a value of each struct: Events(Moved{}). Up to three fields may be
// tagged key, which is Solidity's indexed.
func Events(events ...any) Part {
	return partFunc(func(s *System) error {
		return eachType(events, func(t reflect.Type) error {
			event, err := s.describe("event", t, maxEventKeys)
			if err == nil {
				s.events[t], s.abi = event, append(s.abi, eventEntry(event))
			}
			return err
		})
	})
}

// Emit emits one of the system's [Events] through the world, which stamps it with the system's address.
func Emit(c *Context, event any) {
	v := reflect.Indirect(reflect.ValueOf(event))
	if !v.IsValid() || c.system.events[v.Type()] == nil {
		panic(fmt.Sprintf("%T is not among the system's Events", event))
	}
	declared := c.system.events[v.Type()]
	keys, err := declared.Keys.Pack(v)
	c.checkValue(declared.Name, err)
	data, err := declared.Data.Pack(v)
	c.checkValue(declared.Name, err)
	c.writeWorld(sigEmitEvent.Encode(declared.Signature.Topic(), keys, data))
}

// describe checks a struct that is to be an "event" or an "error" of the system.
func (s *System) describe(kind string, t reflect.Type, maxKeys int) (*gotype.Struct, error) {
	described, err := gotype.StructOf(t)
	if err == nil {
		keys := len(slices.DeleteFunc(slices.Clone(described.IsKey), func(key bool) bool { return !key }))
		if keys > maxKeys {
			err = fmt.Errorf("it may have %d fields tagged key, and has %d", maxKeys, keys)
		} else if slices.ContainsFunc(s.abi, func(e abiEntry) bool { return e.Type == kind && e.Name == described.Name }) {
			err = errors.New("it is declared twice")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, t, err)
	}
	return described, nil
}
