package project

import (
	"fmt"

	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/runtime"
)

// Warnings lists what will deploy, but may not work as its source suggests. None is an error, since some libraries
// set storage that they can do without.
func (m *Manifest) Warnings() (warnings []string) {
	for _, system := range m.Systems {
		if system.Language == Solidity && setsStorage(system.CreationCode) {
			warnings = append(warnings, fmt.Sprintf("%s: system %s sets storage in a constructor or an initial value. "+
				"It runs behind a proxy, where that storage is zero: use a constant, an immutable or a model", system.Source, system.Name))
		}
	}
	return warnings
}

// setsStorage reports whether creating a contract stores anything but zero.
func setsStorage(creationCode []byte) (sets bool) {
	hooks := &tracing.Hooks{OnOpcode: func(_ uint64, op byte, _, _ uint64, scope tracing.OpContext, _ []byte, depth int, err error) {
		if stack := scope.StackData(); vm.OpCode(op) == vm.SSTORE && depth == 1 && err == nil {
			sets = sets || !stack[len(stack)-2].IsZero()
		}
	}}
	// A creation that fails is for the chain to report.
	_, _, _, _ = runtime.Create(creationCode, &runtime.Config{GasLimit: 30_000_000, EVMConfig: vm.Config{Tracer: hooks}})
	return sets
}
