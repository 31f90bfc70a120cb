package stack

import (
	"errors"

	"github.com/ethereum/go-ethereum/core/vm"
)

// longestValueCheck is the most instructions from the compiler's CALLVALUE to its REVERT.
const longestValueCheck = 12

// entry watches the checks that the compiler puts before a function. They revert with no data.
type entry struct {
	creates, paid bool // the call is a deployment; it has ether
	// valueCheck counts down the instructions that may still be the check that a function is sent no ether.
	valueCheck int
}

func (e *entry) advance(op vm.OpCode) {
	if e.valueCheck = max(e.valueCheck-1, 0); op == vm.CALLVALUE {
		e.valueCheck = longestValueCheck
	}
}

// explain returns why a call failed with no data, or "" if it was by the contract's own revert or cannot be told.
func (c *call) explain() string {
	switch {
	case c.bareError == nil:
		return ""
	case !errors.Is(c.bareError, vm.ErrExecutionReverted):
		return c.bareError.Error()
	case c.program == nil || c.entry.creates:
		return ""
	}
	switch handled, payable := c.program.Handles(c.selector); {
	case !handled && len(c.selector) == 0:
		return "it has no receive function"
	case !handled:
		return "it has no such function"
	case c.entry.paid && !payable && c.entry.valueCheck > 0:
		return "the function is not payable"
	}
	return ""
}
