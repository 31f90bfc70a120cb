package project

import (
	"bytes"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/runtime"
)

// Warnings lists what will deploy, but may not work as its source suggests. None is an error, since some libraries
// set storage that they can do without.
func (m *Manifest) Warnings() (warnings []string) {
	for _, system := range m.Systems {
		if system.Language != Solidity {
			continue
		}
		code, setsStorage := create(system.CreationCode, common.Address{1})
		if setsStorage {
			warnings = append(warnings, fmt.Sprintf("%s: system %s sets storage in a constructor or an initial value. "+
				"It runs behind a proxy, where that storage is zero: use a constant, an immutable, a model or init", system.Source, system.Name))
		}
		if other, _ := create(system.CreationCode, common.Address{2}); !bytes.Equal(code, other) {
			warnings = append(warnings, fmt.Sprintf("%s: system %s keeps msg.sender or tx.origin in an immutable. A constructor is run by "+
				`the CREATE2 deployer, in tests too, for whoever first sends it: take the address in init, and give it "@deployer"`, system.Source, system.Name))
		}
	}
	return warnings
}

// create runs a constructor for a sender, at an address that does not depend on it. It returns the runtime code, and
// whether anything but zero was stored.
func create(creationCode []byte, sender common.Address) (code []byte, setsStorage bool) {
	hooks := &tracing.Hooks{OnOpcode: func(_ uint64, op byte, _, _ uint64, scope tracing.OpContext, _ []byte, depth int, err error) {
		if stack := scope.StackData(); vm.OpCode(op) == vm.SSTORE && depth == 1 && err == nil {
			setsStorage = setsStorage || !stack[len(stack)-2].IsZero()
		}
	}}
	// A creation that fails is for the chain to report.
	code, _, _ = runtime.Execute(creationCode, nil, &runtime.Config{Origin: sender, GasLimit: 30_000_000, EVMConfig: vm.Config{Tracer: hooks}})
	return code, setsStorage
}
