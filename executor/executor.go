package executor

import (
	"encoding/binary"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/vm"
)

// Engine says how a class that has a Solidity twin runs. A class with no twin runs as Go under both.
type Engine string

const (
	// Native runs the Go. It is the faster one, and the default.
	Native Engine = "native"
	// EVM runs the twin's bytecode, so gas is what any other chain would charge.
	EVM Engine = "evm"
)

// ParseEngine returns the engine with this name.
func ParseEngine(name string) (Engine, error) {
	if engine := Engine(name); engine == Native || engine == EVM {
		return engine, nil
	}
	return "", fmt.Errorf("unknown engine %q: use native or evm", name)
}

// Config says what an [Executor] knows beyond the EVM.
type Config struct {
	// Classes run as Go. Of two with the same code, the later one is used.
	Classes []*Class
	// OnPanic hears of a panic in a class, after which the call reverts. It may be nil.
	OnPanic func(class string, value any, stack []byte)
}

// Executor makes EVMs that run a fixed set of classes as Go.
type Executor struct {
	all      map[common.Hash]*Class
	twinless map[common.Hash]*Class
	onPanic  func(class string, value any, stack []byte)
	jumps    vm.JumpDestCache
	entries  *lru.Cache[[2]common.Hash, Slot] // see [Frame.Entry]
	creators *lru.Cache[common.Hash, bool]    // see [VM.mayCreate]
}

// Twins is a fingerprint of the twins that the executor has as Go. Where it differs, native gas may differ.
func (x *Executor) Twins() (fingerprint uint64) {
	for hash, class := range x.all {
		if class.twin {
			fingerprint ^= binary.BigEndian.Uint64(hash[:])
		}
	}
	return fingerprint
}

// New returns an executor. With no classes it is a plain EVM.
func New(config Config) *Executor {
	x := &Executor{
		all:      make(map[common.Hash]*Class),
		twinless: make(map[common.Hash]*Class),
		onPanic:  config.OnPanic,
		jumps:    core.NewJumpDestCache(),
		entries:  lru.NewCache[[2]common.Hash, Slot](512),
		creators: lru.NewCache[common.Hash, bool](4096),
	}
	for _, class := range config.Classes {
		x.all[class.hash] = class
		if !class.twin {
			x.twinless[class.hash] = class
		}
	}
	return x
}
