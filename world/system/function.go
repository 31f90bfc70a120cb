package system

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

// Function is the declaration of one of a system's functions.
type Function struct {
	name            string
	body            any
	params, results []string
	view, payable   bool
}

// Func declares a function that may change the world. Its body is a Go function or a method value, which takes a
// *[Context] and then the arguments, and may return results, an error, or results and then an error:
//
//	func attack(c *system.Context, target common.Address, power uint8) (damage uint32, err error)
//
// Go does not keep the names of parameters, so params gives one for each argument: "target", "power". A type
// before the name does what a type in a tag does: "uint128 price".
//
// An error reverts the call: as a custom error if it is or wraps one of the system's [Errors], and otherwise with
// its text as the reason.
func Func(name string, body any, params ...string) Function {
	return Function{name: name, body: body, params: params}
}

// View is [Func] for a function that changes nothing, which clients call without a transaction.
func View(name string, body any, params ...string) Function {
	return Function{name: name, body: body, params: params, view: true}
}

// Returns names the function's results, in the way that [Func] names its parameters. It is optional.
func (d Function) Returns(results ...string) Function {
	d.results = results
	return d
}

// Payable lets the function be sent ether.
func (d Function) Payable() Function {
	d.payable = true
	return d
}

// function is a Function that is ready to run.
type function struct {
	name          string
	view, payable bool
	run           func(c *Context, args []byte) ([]byte, error)
}

func (d Function) addTo(s *System) error {
	body, err := d.inspect()
	if err == nil {
		err = s.addFunction(&function{d.name, d.view, d.payable, body.run}, body.in, body.out.Members)
	}
	if err != nil {
		return fmt.Errorf("function %q: %w", d.name, err)
	}
	return nil
}

func (s *System) addFunction(fn *function, in gotype.Tuple, out []abitype.Member) error {
	signature := in.Signature(fn.name)
	selector := executor.Sig(signature).Selector()
	if signature == "world()" || signature == "upgrade(address)" {
		return fmt.Errorf("every system's Base answers %s itself: choose another name", signature)
	}
	for taken, other := range s.functions {
		if other.name == fn.name {
			return errors.New("it is declared twice")
		}
		if taken == selector {
			return fmt.Errorf("it has the same selector as %q: choose another name", other.name)
		}
	}
	s.functions[selector] = fn
	s.abi = append(s.abi, functionEntry(fn, in.Members, out))
	return nil
}

// body is a Go function whose type has been checked.
type body struct {
	name    string
	fn      reflect.Value
	params  []reflect.Type
	in, out gotype.Tuple
	mayFail bool
}

func (d Function) inspect() (*body, error) {
	if err := schema.CheckName(d.name); err != nil {
		return nil, err
	}
	b := &body{name: d.name, fn: reflect.ValueOf(d.body)}
	if b.fn.Kind() != reflect.Func || b.fn.IsNil() {
		return nil, fmt.Errorf("its body is %#v, not a function", d.body)
	}
	t := b.fn.Type()
	switch {
	case t.NumIn() == 0 || t.In(0) != reflect.TypeFor[*Context]():
		return nil, fmt.Errorf("its body is a %s, whose first parameter must be a *system.Context", t)
	case t.IsVariadic():
		return nil, errors.New("its body is variadic: take a slice")
	case d.view && d.payable:
		return nil, errors.New("a view cannot be payable")
	}
	b.params = slices.Collect(t.Ins())[1:]
	results := slices.Collect(t.Outs())
	if last := len(results) - 1; last >= 0 && results[last] == reflect.TypeFor[error]() {
		results, b.mayFail = results[:last], true
	}
	var err error
	if b.in, err = tupleOf("parameter", b.params, d.params); err != nil {
		return nil, err
	}
	if d.results == nil {
		d.results = make([]string, len(results))
	}
	b.out, err = tupleOf("result", results, d.results)
	return b, err
}

// tupleOf takes a declaration for each type: "name", "type name", or for a result "".
func tupleOf(noun string, types []reflect.Type, declarations []string) (gotype.Tuple, error) {
	if len(declarations) != len(types) {
		return gotype.Tuple{}, fmt.Errorf("give one name for each %s: the body has %v, and the names are %q", noun, types, declarations)
	}
	members := make([]abitype.Member, len(types))
	var names []string
	for i, name := range declarations {
		var as string
		if words := strings.Fields(name); len(words) == 2 {
			as, name = words[0], words[1]
		}
		t, err := gotype.Of(types[i], as)
		if err != nil {
			return gotype.Tuple{}, fmt.Errorf("%s %d: %w", noun, i+1, err)
		}
		if members[i] = (abitype.Member{Name: name, Type: t}); name != "" || noun == "parameter" {
			names = append(names, name)
		}
	}
	if err := schema.CheckNames(names); err != nil {
		return gotype.Tuple{}, err
	}
	return gotype.NewTuple(members, types)
}

func (b *body) run(c *Context, encoded []byte) ([]byte, error) {
	args := make([]reflect.Value, 1+len(b.params))
	args[0] = reflect.ValueOf(c)
	for i, t := range b.params {
		args[1+i] = reflect.New(t).Elem()
	}
	if err := b.in.Unpack(encoded, args[1:]); err != nil {
		return nil, fmt.Errorf("%s.%s: bad arguments: %w", c.system.name, b.name, err)
	}
	results := b.fn.Call(args)
	if b.mayFail {
		if failure := results[len(results)-1]; !failure.IsNil() {
			return nil, failure.Interface().(error)
		}
		results = results[:len(results)-1]
	}
	reply, err := b.out.Pack(results)
	if err != nil {
		return nil, fmt.Errorf("%s.%s: bad result: %w", c.system.name, b.name, err)
	}
	return reply, nil
}

// dispatch gets every call. Like solc's code, and unlike [executor.Func], it takes any valid encoding of arguments.
func (s *System) dispatch(f *executor.Frame, _ executor.Args) []byte {
	var fn *function
	input := f.Input()
	if len(input) >= 4 {
		fn = s.functions[[4]byte(input)]
	}
	switch {
	case len(input) == 0:
		f.Fail(s.name + ": the call names no function")
	case fn == nil:
		f.Fail(fmt.Sprintf("%s: no function has selector %#x", s.name, input[:min(len(input), 4)]))
	case !fn.payable && !f.Value().IsZero():
		f.Fail(fmt.Sprintf("%s.%s is not payable", s.name, fn.name))
	}
	c := &Context{Frame: f, system: s, function: fn}
	reply, err := fn.run(c, input[4:])
	c.Check(err)
	return reply
}
