package executor

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"
)

// Handler is the body of a function. It returns the ABI-encoded reply, or ends the call through its frame.
type Handler func(f *Frame, in Args) []byte

// Method is one function of a class.
type Method struct {
	signature Signature
	inputs    []*abi.Type
	run       Handler
	payable   bool
	fallback  bool
}

// Func declares a function by its Solidity signature, such as "transfer(address,uint256)". The handler
// runs only on arguments that are well formed. A malformed signature is a bug, and panics.
func Func(signature string, run Handler) Method {
	parsed, err := abi.ParseSelector(signature)
	if err != nil {
		panic(fmt.Sprintf("executor: signature %q: %v", signature, err))
	}
	m := Method{signature: Sig(signature), run: run}
	for _, input := range parsed.Inputs {
		t, err := abi.NewType(input.Type, "", input.Components)
		if err != nil {
			panic(fmt.Sprintf("executor: signature %q: %v", signature, err))
		}
		m.inputs = append(m.inputs, &t)
	}
	return m
}

// Fallback declares the function that gets every call which names no other. It reads [Frame.Input].
func Fallback(run Handler) Method { return Method{run: run, fallback: true} }

// Payable returns the method, now accepting ether.
func (m Method) Payable() Method {
	m.payable = true
	return m
}

// Class is contract code that runs as Go.
type Class struct {
	name     string
	code     []byte
	hash     common.Hash
	twin     bool
	methods  map[[4]byte]*Method
	fallback *Method
}

// NewClass returns a class that exists only in Go. Its code on chain is a marker, made from the name alone,
// which reverts with an explanation wherever the Go is absent.
func NewClass(name string, methods ...Method) *Class {
	reason := sigError.Encode(name + " is written in Go: it runs only on a Tatami node that includes it")
	const start = 11 // of the reason, within the code
	code := binary.BigEndian.AppendUint16([]byte{byte(vm.PUSH1), start, byte(vm.PUSH2)}, uint16(len(reason)))
	code = append(code, byte(vm.DUP1), byte(vm.SWAP2), byte(vm.PUSH0), byte(vm.CODECOPY), byte(vm.PUSH0), byte(vm.REVERT))
	return newClass(name, append(code, reason...), false, methods)
}

// NewTwin returns a class that stands in for code, the runtime bytecode of a Solidity contract that behaves
// the same. The bytecode gets the calls that the methods do not take: unknown selectors, unwanted ether,
// and arguments that are not in their one canonical encoding.
func NewTwin(name string, code []byte, methods ...Method) *Class {
	if len(code) == 0 || !vm.OpCode(code[0]).IsPush() {
		panic("executor: the code of " + name + " does not begin with a PUSH, as solc's does")
	}
	return newClass(name, code, true, methods)
}

func newClass(name string, code []byte, twin bool, methods []Method) *Class {
	c := &Class{name: name, code: code, hash: crypto.Keccak256Hash(code), twin: twin, methods: make(map[[4]byte]*Method)}
	for _, m := range methods {
		switch selector := m.signature.Selector(); {
		case m.fallback:
			c.fallback = &m
		case c.methods[selector] != nil:
			panic(fmt.Sprintf("executor: %s has two functions with selector %#x", name, selector))
		default:
			c.methods[selector] = &m
		}
	}
	return c
}

// Name returns the name that the class has in error messages.
func (c *Class) Name() string { return c.name }

// Code returns the class's code on chain.
func (c *Class) Code() []byte { return slices.Clone(c.code) }

// Hash returns the hash of the class's code.
func (c *Class) Hash() common.Hash { return c.hash }

// CreationCode returns the data of a transaction that deploys a contract with the given runtime code.
func CreationCode(code []byte) []byte {
	init := binary.BigEndian.AppendUint16([]byte{byte(vm.PUSH2)}, uint16(len(code)))
	if len(code) > math.MaxUint16 {
		init = binary.BigEndian.AppendUint32([]byte{byte(vm.PUSH4)}, uint32(len(code)))
	}
	start := byte(len(init) + 7) // of the runtime code
	init = append(init, byte(vm.DUP1), byte(vm.PUSH1), start, byte(vm.PUSH0), byte(vm.CODECOPY), byte(vm.PUSH0), byte(vm.RETURN))
	return append(init, code...)
}

// dispatch finds the handler for a call, or says why there is none.
func (c *Class) dispatch(input []byte, value *uint256.Int) (run Handler, args Args, refusal string) {
	m := c.fallback
	if len(input) >= 4 {
		if named := c.methods[[4]byte(input)]; named != nil {
			m, args = named, input[4:]
		}
	}
	switch {
	case m == nil:
		return nil, nil, fmt.Sprintf("no function has selector %#x", input[:min(len(input), 4)])
	case !m.payable && !value.IsZero():
		return nil, nil, "the function is not payable"
	case !isCanonical(m.inputs, args, c.twin):
		return nil, nil, "the arguments are not ABI-encoded as the function declares"
	}
	return m.run, args, ""
}
