package artifacts

import (
	"sync"

	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/internal/artifacts/source"
)

// Program is a contract's creation or runtime code, with the place in the source of each instruction.
type Program struct {
	*Contract
	steps func() []Step // by offset
}

// Step is what is known of one instruction.
type Step struct {
	source.Range
	// Function is nil for code that the compiler made up, and where the source is not to be had.
	Function *source.Function
	// Shared marks a JUMPDEST that several places lead to. The optimizer keeps one copy of equal blocks, with the
	// place in the source of only one of them.
	Shared bool
}

func newProgram(c *Contract, code *pattern) *Program {
	return &Program{c, sync.OnceValue(func() []Step { return locate(code, c.sources()) })}
}

// locate returns nil if the source map is damaged.
func locate(code *pattern, sources map[int]*sourceFile) []Step {
	ranges, err := source.ParseMap(code.sourceMap, len(code.code))
	if err != nil {
		return nil
	}
	steps, pushed := make([]Step, len(code.code)), map[uint32]int{}
	for pc, in := range instructions(code.code) {
		if len(ranges) == 0 { // the rest is data
			break
		}
		step := &steps[pc]
		step.Range, ranges = ranges[0], ranges[1:]
		if step.Jump != '-' && in.op != vm.JUMP && in.op != vm.JUMPI { // the map is of other code
			return nil
		}
		if named := sources[step.File]; named != nil && named.parsed() != nil {
			step.Function = named.parsed().FunctionAt(step.Start, step.End)
		}
		if n, ok := in.number(); ok {
			pushed[n]++
		}
	}
	for pc, times := range pushed {
		if times > 1 && int64(pc) < int64(len(steps)) && vm.OpCode(code.code[pc]) == vm.JUMPDEST {
			steps[pc].Shared = true
		}
	}
	return steps
}

// Steps returns the instructions by their offsets. It is empty if the artifact has no usable source map.
func (p *Program) Steps() []Step { return p.steps() }

// IsCurrent reports whether the user's file still reads as it did when the program was compiled.
func (p *Program) IsCurrent(file *source.File) bool {
	for _, named := range p.sources() {
		if named.path == file.Path {
			return named.isCurrent()
		}
	}
	return false
}

// Functions returns those of all the sources that the program was compiled with.
func (p *Program) Functions() (functions []*source.Function) {
	for _, named := range p.sources() {
		if file := named.parsed(); file != nil {
			functions = append(functions, file.Functions()...)
		}
	}
	return functions
}
