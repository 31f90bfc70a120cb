package world_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// dice makes random schemas, values, classes and damage.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) bytes(n int) []byte {
	out := make([]byte, n)
	for i := range out {
		out[i] = byte(d.Uint32())
	}
	return out
}

// blob has a length near those at which Solidity's storage of bytes changes its form.
func (d dice) blob() []byte {
	return d.bytes(pick(d, 0, 0, 1, 5, 30, 31, 32, 33, 63, 64, 65, d.IntN(300)))
}

// number is below bound, but for now and then.
func (d dice) number(bound int) common.Hash {
	if d.oneIn(12) {
		return pick(d, word(bound), word(bound+1), word(1<<32), word(1<<32+d.IntN(2)), common.Hash{23: 1}, common.Hash{0x80}, common.MaxHash)
	}
	return word(d.IntN(max(bound, 1)))
}

func (d dice) name() common.Hash {
	if d.oneIn(10) {
		return pick(d, common.Hash{}, name("9lives"), name("a-b"), name("_a"), name("é"), common.Hash{'a', 0, 'b'}, word(7),
			common.Hash([]byte(strings.Repeat("a", 32))), name("a@"), name("a["), name("a`"), name("a{"), name("a/"), name("a:"))
	}
	return name(pick(d, "Ab", "aB", "rooms", "Rooms", "Room", "z_9", "Z0", strings.Repeat("Q", 31), fmt.Sprint("M", d.IntN(40))))
}

func (d dice) scalar() abitype.Type {
	size := pick(d, 1, 1, 2, 4, 16, 31, 32, 1+d.IntN(32))
	switch kind := pick(d, abitype.Bool, abitype.Address, abitype.Enum, abitype.Int, abitype.Uint, abitype.Uint, abitype.FixedBytes); kind {
	case abitype.Bool, abitype.Address:
		return abitype.Type{Kind: kind}
	case abitype.Enum:
		t := abitype.Type{Kind: kind, Name: "E"}
		count := 1 + d.IntN(4)
		if d.oneIn(150) {
			count = schema.MaxVariants
		}
		for i := range count {
			t.Variants = append(t.Variants, fmt.Sprint("V", i))
		}
		return t
	default:
		return abitype.Type{Kind: kind, Size: size}
	}
}

func (d dice) members(prefix string, count int, dynamic bool, depth int) (members []abitype.Member) {
	for i := range count {
		members = append(members, abitype.Member{Name: fmt.Sprint(prefix, i), Type: d.memberType(dynamic, depth)})
	}
	return members
}

func (d dice) memberType(dynamic bool, depth int) abitype.Type {
	t := d.scalar()
	switch {
	case d.oneIn(8) && depth < 3:
		return d.structure(dynamic, depth)
	case d.oneIn(100):
		for range schema.MaxDepth - depth + d.IntN(3) { // at the limit, or past it
			if dynamic && d.oneIn(4) {
				t = abitype.Type{Kind: abitype.Array, Size: d.IntN(2), Elem: new(t)}
			} else {
				t = abitype.Type{Kind: abitype.Struct, Name: "Deep", Members: []abitype.Member{{Name: "in", Type: t}}}
			}
		}
	case dynamic && d.oneIn(4):
		return pick(d, abitype.Type{Kind: abitype.String}, abitype.Type{Kind: abitype.Bytes}, abitype.Type{Kind: abitype.Array, Elem: &t})
	case dynamic && d.oneIn(300): // about as many values as a record may hold
		return abitype.Type{Kind: abitype.Array, Size: pick(d, schema.MaxValues-d.IntN(8), 65535), Elem: &abitype.Type{Kind: abitype.Bool}}
	case dynamic && d.oneIn(15):
		return abitype.Type{Kind: abitype.Array, Size: pick(d, 1, 2, 9, 31, 32, 33), Elem: &t}
	case dynamic && depth < 3 && d.oneIn(3):
		t = pick(d, abitype.Type{Kind: abitype.String}, d.structure(true, depth+1), d.memberType(true, depth+1))
		return abitype.Type{Kind: abitype.Array, Size: pick(d, 0, 0, 0, 1, 2), Elem: &t}
	}
	return t
}

func (d dice) structure(dynamic bool, depth int) abitype.Type {
	return abitype.Type{Kind: abitype.Struct, Name: "S", Members: d.members("m", 1+d.IntN(3), dynamic, depth+1)}
}

// model is mostly valid, and sometimes at or past a limit.
func (d dice) model() schema.Model {
	keys, fields := 1+d.IntN(2), 1+d.IntN(6)
	switch d.IntN(10) {
	case 0:
		keys = 0
	case 1:
		fields = 0
	case 2:
		keys, fields = pick(d, 0, 1, 9, 12, 14, 15), pick(d, 0, 13, 14, 30, 48, 55, 64, 65)
	}
	depth := pick(d, 0, 0, 3) // at 3 there are few structs, so the counts hold
	return schema.Model{
		Name: schema.IDName(d.name()), Indexed: d.oneIn(2),
		Keys: d.members("k", keys, d.oneIn(20), depth), Fields: d.members("f", fields, true, depth),
	}
}

// revised is an upgrade of a model, allowed or not.
func (d dice) revised(m schema.Model) schema.Model {
	m.Keys, m.Fields = slices.Clone(m.Keys), slices.Clone(m.Fields)
	members := m.Fields
	if len(members) == 0 || len(m.Keys) > 0 && d.oneIn(4) {
		members = m.Keys
	}
	member, moved := &members[d.IntN(len(members))], min(1, len(m.Fields))
	switch d.IntN(12) {
	case 0:
		m.Indexed = !m.Indexed
	case 1:
		member.Name = pick(d, strings.ToUpper(member.Name), "renamed", m.Members()[0].Name)
	case 2:
		member.Type = d.scalar()
	case 3:
		m.Fields = m.Fields[:len(m.Fields)-moved]
	case 4:
		m.Keys, m.Fields = append(m.Keys, m.Fields[:moved]...), m.Fields[moved:]
	case 5, 6, 7:
		member.Type = d.grown(member.Type)
	default:
		m.Fields = append(m.Fields, d.members(fmt.Sprint("n", len(m.Fields), "_"), d.IntN(3), true, 0)...)
	}
	return m
}

func (d dice) grown(t abitype.Type) abitype.Type {
	switch {
	case t.Kind == abitype.Array && d.oneIn(5):
		t.Size = pick(d, 0, t.Size+1, t.Size+256)
	case t.Kind == abitype.Array:
		t.Elem = new(d.grown(*t.Elem))
	case t.Kind == abitype.Enum && len(t.Variants) < schema.MaxVariants:
		t.Variants = slices.Insert(slices.Clone(t.Variants), pick(d, 0, len(t.Variants), len(t.Variants)), fmt.Sprint("W", len(t.Variants)))
	case t.Kind == abitype.Struct && d.oneIn(3):
		t.Members = append(slices.Clone(t.Members), abitype.Member{Name: "more", Type: d.scalar()})
	case t.Kind == abitype.Struct:
		t.Members = slices.Clone(t.Members)
		t.Members[0].Type = d.grown(t.Members[0].Type)
	}
	return t
}

// value is the ABI word of a scalar that fits its type.
func (d dice) value(t abitype.Type) (w common.Hash) {
	raw := pick(d, d.bytes(t.Width()), d.bytes(t.Width()), make([]byte, t.Width()), common.MaxHash[:t.Width()])
	switch {
	case t.Kind == abitype.Bool:
		return word(d.oneIn(2))
	case t.Kind == abitype.Enum:
		return word(d.IntN(len(t.Variants)))
	case t.Kind == abitype.FixedBytes:
		copy(w[:], raw)
		return w
	case t.Kind == abitype.Int && raw[0] >= 0x80:
		w = common.MaxHash
	}
	copy(w[32-len(raw):], raw)
	return w
}

// values encodes random values for flattened members. Now and then they are all zeros.
func (d dice) values(members []abitype.Member) []byte {
	values := abitype.Tuple(members).Zero().([]abitype.Value)
	if !d.oneIn(8) {
		values = d.anyValue(abitype.Tuple(members), 33).([]abitype.Value)
	}
	packed, err := abitype.Pack(members, values)
	if err != nil {
		panic(err)
	}
	return packed
}

// anyValue takes the most elements of an array. Arrays inside others are short.
func (d dice) anyValue(t abitype.Type, most int) abitype.Value {
	parts := []abitype.Value{}
	switch t.Kind {
	case abitype.String:
		return string(d.blob())
	case abitype.Bytes:
		return d.blob()
	case abitype.Struct:
		for _, member := range t.Members {
			parts = append(parts, d.anyValue(member.Type, most))
		}
		return parts
	case abitype.Array:
		if t.Elem.Width() == 0 {
			most = min(most, 3)
		}
		for range cmp.Or(t.Size, min(most, pick(d, 0, 1, 2, 3, 9, 31, 32, 33))) {
			parts = append(parts, d.anyValue(*t.Elem, 2))
		}
		return parts
	}
	value, err := t.Unpack(d.value(t).Bytes())
	if err != nil {
		panic(err)
	}
	return value
}

// keys come from so few that records are often written again.
func (d dice) keys(m schema.Model) []byte {
	return d.perhapsDamaged(dice{rand.New(rand.NewPCG(d.Uint64N(4), 0))}.values(abitype.Flatten(m.Keys)), 0, 15)
}

// perhapsDamaged spoils, one time in odds, ABI-encoded data whose words begin at start.
func (d dice) perhapsDamaged(original []byte, start, odds int) []byte {
	if !d.oneIn(odds) {
		return original
	}
	out := slices.Clone(original)
	if len(out) < start+32 {
		return append(out, d.bytes(pick(d, 1, 32))...)
	}
	at := start + 32*d.IntN((len(out)-start)/32)
	switch d.IntN(7) {
	case 0:
		return out[:pick(d, d.IntN(len(out)), len(out)-1, len(out)-32, at)]
	case 1:
		return append(out, pick(d, d.bytes(1), d.bytes(32), make([]byte, 32))...)
	case 2:
		out[at+pick(d, 0, 11, 27, 30)] ^= 1 << d.IntN(8) // dirty high bits
	case 3:
		out[at+31] += pick[byte](d, 1, 32, 64, 224, 255) // an offset or a length that is a little off
	case 4:
		copy(out[at:], pick(d, common.MaxHash, common.Hash{}, common.Hash{0x80}, common.Hash{23: 1}, word(len(out)), word(-32)).Bytes())
	default:
		out[d.IntN(len(out))] ^= 1 << d.IntN(8)
	}
	return out
}

// answering is a class that gives one reply to name(), and another to every other call.
func answering(nameReply, otherReply []byte) []byte {
	build := func(target, replies int) *program.Program {
		p := program.New().Push0().Op(vm.CALLDATALOAD).Push(224).Op(vm.SHR).Push(data("name()")).Op(vm.EQ)
		push2 := func(n int) *program.Program { return p.Append([]byte{byte(vm.PUSH2), byte(n >> 8), byte(n)}) }
		reply := func(at, size int) {
			push2(size).Op(vm.DUP1)
			push2(at).Op(vm.PUSH0, vm.CODECOPY, vm.PUSH0, vm.RETURN)
		}
		push2(target).Op(vm.JUMPI)
		reply(replies+len(nameReply), len(otherReply))
		p.Op(vm.JUMPDEST)
		reply(replies, len(nameReply))
		return p
	}
	const replySize = 12
	size := build(0, 0).Size()
	return slices.Concat(build(size-replySize, size).Bytes(), nameReply, otherReply)
}

var (
	writingCode    = program.New().Sstore(0, 1).Return(0, 32).Bytes()
	loggingCode    = program.New().Op(vm.PUSH0, vm.PUSH0, vm.LOG0).Return(0, 32).Bytes()
	destroyingCode = program.New().Selfdestruct(stranger).Bytes()
	revertingCode  = program.New().Op(vm.PUSH0, vm.PUSH0, vm.REVERT).Bytes()
	floodingCode   = program.New().Return(0, 16_385).Bytes()
	// Each turn reads a new slot, so that the gas runs out in few of them.
	loopingCode    = program.New().Op(vm.JUMPDEST, vm.GAS, vm.SLOAD, vm.POP, vm.PUSH0, vm.JUMP).Bytes()
	delegationCode = append([]byte{0xef, 1, 0}, alice[:]...)
)

func (d dice) hostileCode() []byte {
	m := d.model()
	switch d.IntN(4) {
	case 0:
		return pick(d, writingCode, loggingCode, destroyingCode, revertingCode, floodingCode, loopingCode, delegationCode, nil,
			[]byte{byte(vm.STOP)}, []byte{byte(vm.INVALID)}, program.New().Return(0, 16_384).Bytes())
	case 1:
		return answering(d.perhapsDamaged(encode(d.name()), 0, 3), d.perhapsDamaged(encode(m.Encode()), 0, 1))
	}
	encoded := m.Encode()
	switch at := d.IntN(len(encoded)); d.IntN(4) {
	case 0:
		encoded = encoded[:at]
	case 1:
		encoded = slices.Insert(encoded, pick(d, at, len(encoded)), d.bytes(1)...)
	default:
		encoded[pick(d, at, at, d.IntN(4))] = pick[byte](d, 0, 1, 2, 32, 97, 98, 99, 100, 0xf0, 0xf1, 0xf2, 0xf3, 0xf4, encoded[at]+1, encoded[at]^0x20)
	}
	return answering(encode(d.name()), encode(encoded))
}
