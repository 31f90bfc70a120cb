package system

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

var sigNote = executor.Sig("note(bytes32,bytes32)")

// Stub returns a Go function with which one system calls a function of another, the target:
//
//	var payFunc = system.Func("pay", pay, "winner", "amount") // a part of the system "bank"
//	var bankPay = system.Stub[func(*system.Context, common.Address, uint32) uint64]("bank", payFunc)
//
// F is the type of the function's body, without any error result: if the target reverts, so does its caller. For a
// payable function, F takes the wei to send, a *uint256.Int, after the Context. The target sees the calling system as
// its Caller and its Player.
//
// Like [MustNew], it is for a package's variable, and panics on a mistake.
func Stub[F any](target string, declared Function) F {
	b, err := declared.inspect()
	if err != nil {
		panic(fmt.Errorf("the stub of %s.%s: %w", target, declared.name, err))
	}
	signature := b.in.Signature(declared.name)
	entry := abitype.Entry{Name: declared.name, ID: executor.Sig(signature).Topic(), Inputs: b.in.Members, Outputs: b.out.Members}
	if declared.view {
		entry.Mutability = "view"
	} else if declared.payable {
		entry.Mutability = "payable"
	}
	results := slices.Collect(b.fn.Type().Outs())[:len(b.out.Members)]
	if want := reflect.FuncOf(slices.Concat(leadingParams(entry), b.params), results, false); !reflect.TypeFor[F]().ConvertibleTo(want) {
		panic(fmt.Errorf("the stub of %s.%s is a %s, and must be a %s", target, declared.name, reflect.TypeFor[F](), want))
	}
	return newStub[F](target, entry)
}

// StubFromABI is [Stub] for a function in Solidity, given as its entry in a JSON ABI. The target may also be one of
// the world's ordinary contracts. A project's build writes these stubs itself.
func StubFromABI[F any](target, entry string) F {
	abi, err := abitype.ParseABI([]byte("[" + entry + "]"))
	if err == nil && len(abi.Functions) != 1 {
		err = errors.New("give the ABI's entry for one function")
	}
	if err != nil {
		panic(fmt.Errorf("a stub of %s: %w", target, err))
	}
	return newStub[F](target, abi.Functions[0])
}

// stub is a function of another contract, bound to the Go types of its arguments and results.
type stub struct {
	target  string
	entry   abitype.Entry
	in, out gotype.Tuple
	results []reflect.Type
}

// leadingParams returns what a stub takes before the function's own arguments.
func leadingParams(entry abitype.Entry) []reflect.Type {
	if entry.Mutability == "payable" {
		return []reflect.Type{reflect.TypeFor[*Context](), reflect.TypeFor[*uint256.Int]()}
	}
	return []reflect.Type{reflect.TypeFor[*Context]()}
}

func newStub[F any](target string, entry abitype.Entry) F {
	s, t := &stub{target: target, entry: entry}, reflect.TypeFor[F]()
	if err := errors.Join(schema.CheckName(target), s.bind(t)); err != nil {
		panic(fmt.Errorf("the stub of %s.%s: %w", target, entry.Name, err))
	}
	return reflect.MakeFunc(t, s.call).Interface().(F)
}

func (s *stub) bind(t reflect.Type) (err error) {
	leading := leadingParams(s.entry)
	if t.Kind() != reflect.Func || t.NumIn() < len(leading) || !slices.Equal(slices.Collect(t.Ins())[:len(leading)], leading) {
		return fmt.Errorf("it is a %s, and must be a function that first takes %v", t, leading)
	}
	if s.in, err = gotype.NewTuple(s.entry.Inputs, slices.Collect(t.Ins())[len(leading):]); err != nil {
		return err
	}
	s.results = slices.Collect(t.Outs())
	s.out, err = gotype.NewTuple(s.entry.Outputs, s.results)
	return err
}

func (s *stub) call(args []reflect.Value) []reflect.Value {
	c, args, name := args[0].Interface().(*Context), args[1:], s.target+"."+s.entry.Name
	message := executor.Message{Op: vm.CALL, To: c.systemOrContract(s.target)}
	switch s.entry.Mutability {
	case "view", "pure":
		message.Op = vm.STATICCALL
	case "payable":
		message.Value, args = args[0].Interface().(*uint256.Int), args[1:]
		fallthrough
	default:
		c.requireNotView()
	}
	packed, err := s.in.Pack(args)
	c.checkValue(name, err)
	message.Input = slices.Concat(s.entry.ID[:4], packed)

	reply, ok := c.Try(message)
	if !ok {
		c.Revert(reply)
	}
	results := make([]reflect.Value, len(s.results))
	for i, t := range s.results {
		results[i] = reflect.New(t).Elem()
	}
	c.checkValue("the result of "+name, s.out.Unpack(reply, results))
	return results
}

// systemOrContract finds a system, or else an ordinary contract, whose address is a note on the world.
func (c *Context) systemOrContract(name string) common.Address {
	if address := c.findSystem(name); address != (common.Address{}) {
		return address
	}
	reply, ok := c.Try(executor.Message{Op: vm.STATICCALL, To: c.World(), Input: sigNote.Encode(common.Hash{}, schema.NameID(name))})
	if ok { // a world of version 1 has no notes
		if note := c.Unwrap(reply); len(note) == 2*common.HashLength { // the address, then a digest
			return common.BytesToAddress(note[:common.HashLength])
		}
	}
	c.Fail(fmt.Sprintf("the world has no system or contract %q", name))
	return common.Address{}
}
