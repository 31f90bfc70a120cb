package stack

import (
	"slices"

	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/internal/artifacts/source"
)

// maxActivations is more than the EVM's stack can hold return addresses for.
const maxActivations = 1024

// position follows the internal functions of one frame of the EVM.
//
// Jumps alone do not show them, as modifiers and inlined functions have none. So a function counts as entered when an
// instruction of its text runs, provided that its caller's text names it. That also keeps out most of what the
// optimizer does to a source map: it merges equal code of different functions, and keeps the place of one.
//
// Under via-IR much code has no place at all. When such code decides or does something, the line is unknown until an
// instruction has one again.
type position struct {
	steps []artifacts.Step
	stack []activation
	// jumped says that the last instruction was a jump, and called that it was one into a function.
	jumped, called bool
	// beforeShared is the stack as it was when execution went into a shared block, if it has not branched since. A
	// failure at the end of such a block belongs to the code that led there.
	beforeShared []activation
	inShared     bool
	// helpers counts the compiler's own functions that are running. What happens in them belongs to the line that called.
	helpers int
	// strayed says that code with no place has computed something since the last instruction that had one.
	strayed bool
}

// activation is a function that is running. At and end are the range of the text that it ran last; at is -1 if that
// cannot be known.
type activation struct {
	function *source.Function
	at, end  int
	inlined  bool // it was not entered by a jump
	begun    bool // one of its statements has run, so it can have called itself
}

func (a activation) overlaps(step *artifacts.Step) bool {
	return a.function == step.Function && a.at < step.End && step.Start < a.end
}

// isAtStart reports whether nothing of the function's own statements has run.
func (a activation) isAtStart() bool { return a.at == a.function.Start }

func (p *position) top() *activation {
	if len(p.stack) == 0 {
		return nil
	}
	return &p.stack[len(p.stack)-1]
}

// advance notes that the instruction at pc is about to run.
func (p *position) advance(pc uint64, op vm.OpCode) {
	if pc >= uint64(len(p.steps)) {
		return
	}
	step := &p.steps[pc]
	if top := p.top(); step.Shared && p.jumped && !p.called && !p.inShared && top != nil && !top.overlaps(step) {
		p.beforeShared, p.inShared = append(p.beforeShared[:0], p.stack...), true
	}
	switch {
	case op.IsPush(), op == vm.POP, op >= vm.DUP1 && op <= vm.SWAP16: // these have the place of some other use of their value
	case step.Function != nil:
		p.helpers, p.strayed = 0, false
		p.visit(step, op)
	default:
		p.stray(step, op)
	}
	if top := p.top(); op == vm.JUMP && step.Jump == 'o' && top != nil && top.function == step.Function {
		p.stack = p.stack[:len(p.stack)-1]
	}
	if op == vm.JUMPI || isCall(op) {
		p.inShared = false
	}
	p.jumped, p.called = op == vm.JUMP || op == vm.JUMPI, op == vm.JUMP && step.Jump == 'i'
}

func isCall(op vm.OpCode) bool {
	return op >= vm.CREATE && op <= vm.STATICCALL && op != vm.RETURN
}

// stray notes an instruction that has no function.
func (p *position) stray(step *artifacts.Step, op vm.OpCode) {
	if p.called {
		p.helpers++
	}
	switch {
	case p.helpers > 0:
		if step.Jump == 'o' {
			p.helpers--
		}
	case op == vm.JUMPI && p.strayed, op == vm.SLOAD, op == vm.SSTORE, isCall(op):
		p.lose()
	case op != vm.ISZERO && op != vm.JUMPDEST && op != vm.JUMP:
		p.strayed = true
	}
}

// lose forgets the line, and the functions that may have ended unseen.
func (p *position) lose() {
	p.stack = withoutInlined(p.stack)
	if top := p.top(); top != nil {
		top.at = -1
	}
}

func withoutInlined(stack []activation) []activation {
	for len(stack) > 1 && stack[len(stack)-1].inlined {
		stack = stack[:len(stack)-1]
	}
	return stack
}

// visit moves the position to an instruction that has a function.
func (p *position) visit(step *artifacts.Step, op vm.OpCode) {
	here, top := activation{function: step.Function, at: step.Start, end: step.End, inlined: !p.called}, p.top()
	here.begun = !here.isAtStart()
	switch running := p.lastIndex(func(a activation) bool { return a.function == step.Function }); {
	case len(p.stack) == maxActivations:
	case top == nil, p.called && here.isAtStart() && (top.function != step.Function || top.begun):
		p.stack = append(p.stack, here)
	case running >= 0:
		if p.stack = p.stack[:running+1]; !here.isAtStart() {
			p.top().at, p.top().end, p.top().begun = here.at, here.end, true
		}
	default:
		if caller := p.lastIndex(func(a activation) bool { return a.mayCall(step.Function) }); caller >= 0 {
			p.stack = append(p.stack[:caller+1], here)
		} else if op == vm.JUMPI || isCall(op) { // another function's copy of this code decides something
			p.lose()
		}
	}
}

func (p *position) lastIndex(matches func(activation) bool) int {
	for i, a := range slices.Backward(p.stack) {
		if matches(a) {
			return i
		}
	}
	return -1
}

// mayCall reports whether a function's text names another. A base's constructor needs no naming.
func (a activation) mayCall(callee *source.Function) bool {
	return a.function.Mentions(callee.Name) != nil || a.function.Name == "constructor" && callee.Name == "constructor"
}

// atCall returns the stack while a call to another contract runs.
func (p *position) atCall() []activation { return withCallSites(p.stack) }

// atFailure returns the stack at the instruction that failed.
func (p *position) atFailure() []activation {
	if p.inShared {
		return withCallSites(p.beforeShared)
	}
	return withCallSites(p.stack)
}

// withCallSites returns a copy in which each caller stands where it names its callee. A caller's last instruction is
// not there if the callee is a modifier, or was inlined.
func withCallSites(stack []activation) []activation {
	stack = slices.Clone(stack)
	for i := range max(len(stack)-1, 0) {
		caller := &stack[i]
		mentions := caller.function.Mentions(stack[i+1].function.Name)
		within := slices.DeleteFunc(slices.Clone(mentions), func(at int) bool { return caller.at < 0 || at < caller.at || at >= caller.end })
		switch {
		case len(mentions) == 1:
			caller.at = mentions[0]
		case len(within) > 0 && onOneLine(caller.function.File, within):
			caller.at = within[0]
		case len(mentions) > 0:
			caller.at = -1
		}
	}
	return stack
}

func onOneLine(file *source.File, offsets []int) bool {
	first, _ := file.Line(offsets[0])
	last, _ := file.Line(offsets[len(offsets)-1])
	return first == last
}
