package world_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

const (
	sigSetEntity  = "setEntity(bytes32,bytes,bytes)"
	sigSetField   = "setField(bytes32,bytes,uint256,bytes)"
	sigDelete     = "deleteEntity(bytes32,bytes)"
	sigHas        = "has(bytes32,bytes)"
	sigPush       = "push(bytes32,bytes,uint256,bytes)"
	sigPop        = "pop(bytes32,bytes,uint256)"
	sigSetElement = "setElement(bytes32,bytes,uint256,uint256,bytes)"
	sigElement    = "element(bytes32,bytes,uint256,uint256)"
	sigLength     = "arrayLength(bytes32,bytes,uint256)"
)

// singleton declares a model with no key, whose fields may name the structs Item and Note.
func singleton(modelName string, fields ...string) schema.Model {
	named := map[string]abitype.Type{
		"Item": {Kind: abitype.Struct, Name: "Item", Members: model("", "uint32 id", "int16 count", "Side side").Members()},
		"Note": {Kind: abitype.Struct, Name: "Note", Members: model("", "address by", "string text", "uint8[] marks").Members()},
	}
	m := schema.Model{Name: modelName}
	for _, text := range fields {
		member, err := abitype.ParseMember(text, named)
		if err != nil {
			panic(err)
		}
		m.Fields = append(m.Fields, member)
	}
	return m
}

func packed(t abitype.Type, value abitype.Value) []byte {
	data, err := t.Pack(value)
	if err != nil {
		panic(err)
	}
	return data
}

func TestHasTellsARecordOfZerosFromNone(t *testing.T) {
	g := newGame(t)
	for _, indexed := range []bool{false, true} {
		m := model(fmt.Sprint("Gold", indexed), "address player", "uint256 coins", "uint8[] gems")
		m.Indexed = indexed
		g.register(owner, m)
		id, keys := name(m.Name), encode(alice)
		after := func(want bool, signature string, args ...any) {
			t.Helper()
			g.do(owner, theWorld, signature, append([]any{id, keys}, args...)...)
			g.expect(theWorld, data(sigHas, id, keys), encode(want))
			g.expect(theWorld, data(sigHas, id, encode(bob)), encode(false))
		}
		after(true, sigSetEntity, encode(5, ""))
		after(false, sigDelete)
		after(true, sigSetEntity, encode(5, ""))
		after(true, sigSetField, 0, encode(0))
		after(true, sigSetField, 0, encode(6))

		m.Fields = append(m.Fields, singleton("", "string[] names").Fields...)
		g.register(owner, m) // an upgrade must not forget that a delete has marks to clear
		after(false, sigDelete)
		after(true, sigPush, 1, encode(7))
		after(true, sigPop, 1)
		after(false, sigDelete)
		after(true, sigSetEntity, encode(0, ""))
		after(false, sigDelete)
	}
}

func TestTagsAndSingletons(t *testing.T) {
	g := newGame(t)
	g.register(owner, model("Frozen", "address player"))
	g.do(owner, theWorld, sigSetEntity, name("Frozen"), encode(alice), "")
	g.expect(theWorld, data(sigHas, name("Frozen"), encode(alice)), encode(true))
	g.refuse(owner, theWorld, data(sigSetEntity, name("Frozen"), encode(alice), encode(1)), data("MalformedValues(bytes32)", name("Frozen")))
	g.register(owner, model("Frozen", "address player", "uint64 until"))
	g.do(owner, theWorld, sigSetEntity, name("Frozen"), encode(bob), "") // as a system built for the tag does
	for _, player := range []common.Address{alice, bob} {
		g.expect(theWorld, data(sigHas, name("Frozen"), encode(player)), encode(true))
		g.expect(theWorld, data("entity(bytes32,bytes)", name("Frozen"), encode(player)), encode(encode(0)))
	}

	g.register(owner, singleton("Config", "uint16 fee"))
	g.do(owner, theWorld, sigSetEntity, name("Config"), "", encode(9))
	g.expect(theWorld, data("entity(bytes32,bytes)", name("Config"), ""), encode(encode(9)))
	g.refuse(owner, theWorld, data(sigHas, name("Config"), encode(0)), data("WrongKeyCount(bytes32,uint256)", name("Config"), 0))
}

func TestElementsAreRefusedByName(t *testing.T) {
	g := newGame(t)
	g.register(owner, singleton("Bag", "string owner", "Item[] items", "uint8[9] cells"))
	bag := name("Bag")
	g.refuse(alice, theWorld, data(sigPush, bag, "", 1, encode(1, 2, 0)), unauthorized(alice, "writer", bag))
	g.refuse(alice, theWorld, data(sigPop, bag, "", 1), unauthorized(alice, "writer", bag))
	g.refuse(alice, theWorld, data(sigSetElement, bag, "", 2, 0, encode(1)), unauthorized(alice, "writer", bag))
	for _, c := range [][2][]byte{
		{data(sigLength, bag, "", 0), data("NotAnArray(bytes32,uint256)", bag, 0)},
		{data(sigLength, bag, "", 3), data("FieldNotFound(bytes32,uint256)", bag, 3)},
		{data(sigPop, bag, "", 1), data("EmptyArray(bytes32,uint256)", bag, 1)},
		{data(sigPop, bag, "", 2), data("FixedLength(bytes32,uint256)", bag, 2)},
		{data(sigPush, bag, "", 2, encode(1)), data("FixedLength(bytes32,uint256)", bag, 2)},
		{data(sigPush, bag, "", 1, encode(1, 2, 2)), data("ValueOutOfRange(bytes32,uint256)", bag, 1)},
		{data(sigPush, bag, "", 1, encode(1, 2)), data("MalformedValues(bytes32)", bag)},
		{data(sigSetElement, bag, "", 2, 0, encode(256)), data("ValueOutOfRange(bytes32,uint256)", bag, 2)},
		{data(sigSetElement, bag, "", 1, 0, encode(1, 2, 0)), data("ElementNotFound(bytes32,uint256,uint256,uint256)", bag, 1, 0, 0)},
		{data(sigElement, bag, "", 2, 9), data("ElementNotFound(bytes32,uint256,uint256,uint256)", bag, 2, 9, 9)},
	} {
		g.refuse(owner, theWorld, c[0], c[1])
	}
}

func TestTheCostOfAnElementDoesNotGrowWithItsArray(t *testing.T) {
	g := newGame(t)
	for i, c := range []struct{ element, value string }{
		{"uint8", "7"}, {"address", alice.Hex()}, {"uint256", "7"}, {"string", "seven"},
		{"Item", "(1, -2, Right)"}, {"Note", "(" + alice.Hex() + ", hi, [1])"}, {"uint8[3]", "[1, 2, 3]"},
	} {
		m := singleton(fmt.Sprint("List", i), c.element+"[] list")
		g.register(owner, m)
		id, element := name(m.Name), *m.Fields[0].Type.Elem
		value, err := element.Parse(c.value)
		if err != nil {
			t.Fatal(err)
		}
		one, blank := packed(element, value), packed(element, element.Zero())

		// Both lengths leave the last element at the same place in its word, and have one byte that is not zero.
		costsAt := func(length int) (gas []uint64) {
			g.do(owner, theWorld, sigSetField, id, "", 0, packed(m.Fields[0].Type, slices.Repeat([]abitype.Value{value}, length)))
			for _, input := range [][]byte{
				data(sigPush, id, "", 0, one), data(sigElement, id, "", 0, length), data(sigLength, id, "", 0),
				data(sigSetElement, id, "", 0, length, blank), data(sigPop, id, "", 0),
			} {
				for _, s := range []*side{&g.native, &g.twin} {
					g.count++
					r := s.run(message{from: owner, to: theWorld, input: input}, g.count)
					if s.state.Finalise(rules); !r.ok {
						t.Fatalf("%s: %x gave %s", c.element, input, r)
					}
					gas = append(gas, r.gas)
				}
			}
			return gas
		}
		if short, long := costsAt(32), costsAt(128); !slices.Equal(short, long) {
			t.Errorf("%s[]: push, element, arrayLength, setElement and pop, in each engine, cost %v at 32 elements and %v at 128", c.element, short, long)
		}
	}
}

// The twins could agree on a wrong answer. Here a plain Go value says what a record must hold, and the world's logs
// must lead to the same.
func TestRecordsHoldWhatWasWritten(t *testing.T) {
	g := newGame(t)
	d := dice{rand.New(rand.NewPCG(*seed, 0))}
	for round := 0; round < *steps/400; {
		m := schema.Model{Name: fmt.Sprint("M", round), Indexed: d.oneIn(4), Fields: d.members("f", 1+d.IntN(4), true, 0)}
		if m.Check() != nil {
			continue
		}
		round++
		g.register(owner, m)
		empty := g.root()
		r := &shadow{game: g, dice: d, model: m, fields: abitype.Flatten(m.Fields)}
		r.forget()
		for range 16 {
			r.change()
			r.compare()
		}
		r.send(sigDelete)
		if r.forget(); !r.wasBlank && g.root() != empty {
			t.Fatalf("deleting a record of %s left something in storage", abitype.Tuple(m.Fields))
		}
	}
}

// shadow changes the one record of a model at random, both in the world and in Go.
type shadow struct {
	game
	dice
	model  schema.Model
	fields []abitype.Member

	want, logged []abitype.Value
	exists       bool
	wasBlank     bool // a record of zeros leaves a flag on its model
}

func (r *shadow) forget() {
	r.want, r.exists = abitype.Tuple(r.fields).Zero().([]abitype.Value), false
}

func (r *shadow) encoded(values []abitype.Value) []byte {
	data, err := abitype.Pack(r.fields, values)
	if err != nil {
		r.t.Fatal(err)
	}
	return data
}

func (r *shadow) send(signature string, args ...any) []byte {
	result := r.do(owner, theWorld, signature, append([]any{name(r.model.Name), ""}, args...)...)
	change, err := schema.ParseChange(result.logs[0].Topics, result.logs[0].Data)
	if err == nil {
		r.logged, err = r.model.Apply(r.logged, change)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.exists = true
	return result.output
}

func (r *shadow) random(t abitype.Type) abitype.Value {
	if r.oneIn(5) {
		return t.Zero()
	}
	return r.anyValue(t, 33)
}

func (r *shadow) change() {
	i := r.IntN(len(r.fields))
	t := r.fields[i].Type
	array, _ := r.want[i].([]abitype.Value)
	switch move := r.IntN(12); {
	case move == 0:
		r.send(sigDelete)
		r.forget()
	case move == 1:
		r.want = r.random(abitype.Tuple(r.fields)).([]abitype.Value)
		r.send(sigSetEntity, r.encoded(r.want))
	case move == 2 || t.Kind != abitype.Array:
		r.want[i] = r.random(t)
		r.send(sigSetField, i, packed(t, r.want[i]))
	case t.Size > 0 || move < 5 && len(array) > 0:
		index := r.IntN(len(array))
		array[index] = r.random(*t.Elem)
		r.send(sigSetElement, i, index, packed(*t.Elem, array[index]))
	case move < 9 && len(array) > 0:
		if got, want := r.send(sigPop, i), encode(packed(*t.Elem, array[len(array)-1])); !bytes.Equal(got, want) {
			r.t.Fatalf("pop of a %s gave %x, want %x", t, got, want)
		}
		r.want[i] = array[:len(array)-1]
	default:
		element := r.random(*t.Elem)
		r.want[i] = append(array, element)
		r.send(sigPush, i, packed(*t.Elem, element))
	}
}

func (r *shadow) compare() {
	id, want := name(r.model.Name), r.encoded(r.want)
	r.wasBlank = r.wasBlank || r.exists && bytes.Equal(want, r.encoded(abitype.Tuple(r.fields).Zero().([]abitype.Value)))
	r.expect(theWorld, data("entity(bytes32,bytes)", id, ""), encode(want))
	r.expect(theWorld, data(sigHas, id, ""), encode(r.exists))
	if (r.logged != nil) != r.exists || r.exists && !bytes.Equal(r.encoded(r.logged), want) {
		r.t.Fatalf("the logs give %v, want %v", r.logged, r.want)
	}
	i := r.IntN(len(r.fields))
	if array, _ := r.want[i].([]abitype.Value); len(array) > 0 {
		index := r.IntN(len(array))
		r.expect(theWorld, data(sigLength, id, "", i), encode(len(array)))
		r.expect(theWorld, data(sigElement, id, "", i, index), encode(packed(*r.fields[i].Type.Elem, array[index])))
	}
}
