package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/tatami/tatami/world/abitype"
)

// The references that name neither a contract nor a system of the project.
const (
	WorldReference    = "world"
	DeployerReference = "deployer"
)

// Args are the arguments of a constructor or of a system's init, as they are written: a list, or a table by
// parameter name. Their types are known only once the contract is compiled.
type Args struct {
	file string
	root *item
}

// readArgs returns nil for a key that is absent or faulty.
func (f *faults) readArgs(it *item) *Args {
	if it == nil || it.kind != unstable.Table && !f.is(it, unstable.Array, it.key+` = ["Gold", 100, "@shop"]`) {
		return nil
	}
	it.eachScalar(func(value *item) {
		if !slices.Contains([]unstable.Kind{unstable.String, unstable.Integer, unstable.Bool}, value.kind) {
			f.add(value, `an argument cannot be a fraction or a date: write it as a string, as in "0.5 ether" or "1e18"`)
		}
	})
	return &Args{f.file, it}
}

func (it *item) eachScalar(visit func(*item)) {
	if it.kind != unstable.Table && it.kind != unstable.Array {
		visit(it)
		return
	}
	for _, child := range it.children {
		child.eachScalar(visit)
	}
}

// reference returns the name in a value such as "@shop".
func (it *item) reference() (name string, ok bool) {
	name, ok = strings.CutPrefix(it.text, "@")
	return name, ok && it.kind == unstable.String && !strings.HasPrefix(name, "@")
}

// eachReference visits the values that name an address. A may be nil.
func (a *Args) eachReference(visit func(at *item, name string)) {
	if a == nil {
		return
	}
	a.root.eachScalar(func(it *item) {
		if name, ok := it.reference(); ok {
			visit(it, name)
		}
	})
}

// with returns the arguments that a network gives in place of a. Of two tables, it keeps what the network leaves out.
func (a *Args) with(network *Args) *Args {
	if network == nil {
		return a
	}
	if a == nil || a.root.kind != unstable.Table || network.root.kind != unstable.Table {
		return network
	}
	merged := *network.root
	merged.children = slices.Clone(merged.children)
	for _, it := range a.root.children {
		if merged.child(it.key) == nil {
			merged.children = append(merged.children, it)
		}
	}
	return &Args{a.file, &merged}
}

// Values returns one value for each parameter. Address gives what a reference such as "@shop" stands for, by the name
// after the @. An error begins with the place of the argument.
func (a *Args) Values(params []abitype.Member, address func(name string) common.Address) ([]abitype.Value, error) {
	return a.parts(a.root, abitype.Tuple(params), address)
}

func (a *Args) errorAt(it *item, format string, args ...any) error {
	return fmt.Errorf("%s: %s", it.place(a.file), fmt.Sprintf(format, args...))
}

func (a *Args) value(it *item, t abitype.Type, address func(string) common.Address) (abitype.Value, error) {
	isList := it.kind == unstable.Table || it.kind == unstable.Array
	if name, ok := it.reference(); ok {
		if t.Kind != abitype.Address {
			return nil, a.errorAt(it, `%q is an address, and does not fit %s: for text that begins with @, write "@%s"`, it.text, t, it.text)
		}
		return address(name), nil
	}
	switch {
	case t.Kind == abitype.Struct && isList, t.Kind == abitype.Array && it.kind == unstable.Array:
		return a.parts(it, t, address)
	case isList:
		return nil, a.errorAt(it, "a list or a table does not fit %s", t)
	case it.kind != unstable.String && t.Kind == abitype.String:
		return nil, a.errorAt(it, "%s does not fit string: put it in quotes", it.text)
	}
	value, err := t.Parse(strings.TrimPrefix(it.text, "@"))
	if err != nil {
		return nil, a.errorAt(it, "%v", err)
	}
	return value, nil
}

// parts reads the members of a struct, or the elements of an array.
func (a *Args) parts(it *item, t abitype.Type, address func(string) common.Address) (values []abitype.Value, err error) {
	given := it.children
	if it.kind == unstable.Table {
		if given, err = a.byName(it, t); err != nil {
			return nil, err
		}
	}
	if want := max(t.Size, len(t.Members)); len(given) != want && (t.Kind == abitype.Struct || t.Size > 0) {
		return nil, a.errorAt(it, "%s takes %d values, and this gives %d", t, want, len(given))
	}
	values = make([]abitype.Value, len(given))
	for i, part := range given {
		partType := t.Elem
		if t.Kind == abitype.Struct {
			partType = &t.Members[i].Type
		}
		if values[i], err = a.value(part, *partType, address); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// byName puts a table's values in the order of a struct's members.
func (a *Args) byName(table *item, t abitype.Type) (ordered []*item, err error) {
	var names []string
	for _, member := range t.Members {
		names = append(names, member.Name)
	}
	for _, it := range table.children {
		if !slices.Contains(names, it.key) {
			return nil, a.errorAt(it, "%s has no %q: %s", t, it.key, suggest(it.key, names, "remove it"))
		}
	}
	for _, member := range t.Members {
		it := table.child(member.Name)
		if it == nil {
			return nil, a.errorAt(table, "%s takes a value for %q: add it", t, member.Name)
		}
		ordered = append(ordered, it)
	}
	return ordered, nil
}
