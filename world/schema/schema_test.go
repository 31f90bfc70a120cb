package schema

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
)

const player = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestTextBecomesJSON(t *testing.T) {
	for _, c := range [][3]string{
		{"bool", "1", `true`},
		{"uint8", "010", `10`},
		{"uint32", " 0xffffffff ", `4294967295`},
		{"int8", "-128", `-128`},
		{"int16", "-0x10", `-16`},
		{"uint40", "7", `"7"`},
		{"uint", "1.5e18", `"1500000000000000000"`},
		{"uint64", "9223372036854775809", `"9223372036854775809"`},
		{"address", strings.ToLower(player), `"` + player + `"`},
		{"bytes", "0x", `"0x"`},
		{"bytes32", "Ab", `"0x4162` + strings.Repeat("0", 60) + `"`},
		{"string", ` "a, b" `, `" \"a, b\" "`},
		{"string", "\xff\x00", `"\ufffd\u0000"`},
		{"Direction", "right", `"Right"`},
		{"Direction", "1", `"Left"`},
		{"Direction[]", "[]", `[]`},
		{"string[]", `[a b, "c,d", "\ud83d\ude00"]`, `["a b","c,d","😀"]`},
		{"Vec2", "{y: -2, x: 1}", `{"x":1,"y":-2}`},
		{"Vec2[2]", `[(1,2), {"x":3,"y":"4"}]`, `[{"x":1,"y":2},{"x":3,"y":4}]`},
	} {
		value, err := typed(c[0]).Parse(c[1])
		noError(t, err)
		got := strings.ReplaceAll(string(typed(c[0]).JSON(value)), "\ufffd", `\ufffd`)
		same(t, got, c[2])
	}
}

func TestBadTextIsToldWhatWouldFit(t *testing.T) {
	for _, c := range [][3]string{
		{"bool", "yes", "true or false"},
		{"uint8", "256", "from 0 to 255"},
		{"uint8", "-1", "from 0 to 255"},
		{"uint8", "1.5", "whole number"},
		{"uint8", "", "whole number"},
		{"int8", "128", "from -128 to 127"},
		{"uint256", "1e78", "2^256-1"},
		{"uint256", "1e999999999", "2^256-1"},
		{"int256", "0x8" + strings.Repeat("0", 63), "2^255-1"},
		{"address", strings.Replace(player, "F", "f", 1), "checksum"},
		{"address", player[:41], "40 hex digits"},
		{"bytes2", "0x01", "4 hex digits"},
		{"bytes", "0x1", "even number"},
		{"Direction", "3", "one of None, Left, Right"},
		{"Direction", "-255", "one of None, Left, Right"},
		{"Direction", "257", "one of None, Left, Right"},
		{"uint8[]", "1,2", "a list such as"},
		{"uint8[]", "[1,300]", "item 1"},
		{"uint8[]", "[[1]", "not matched"},
		{"uint8[2]", "[1]", "takes 2 values, not 1"},
		{"Vec2", "{x: 1}", "lacks a value for y"},
		{"Vec2", "{x: 1, y: 2, z: 3}", `no member "z"`},
		{"Vec2", "{x: 1, x: 2}", "each member of Vec2 once"},
	} {
		_, err := typed(c[0]).Parse(c[1])
		refused(t, err, c[2])
	}
}

func TestStructsMayBeSpreadOverArguments(t *testing.T) {
	members := declare("Vec2", "vec", "Direction", "way")
	for _, args := range [][]string{{"(1,-2)", "Left"}, {"1", "-2", "1"}} {
		values, err := ParseArgs(members, args)
		noError(t, err)
		same(t, FormatList(members, values), "vec: {x: 1, y: -2}, way: Left")
		values, err = ParseList(members, strings.Join(args, ","))
		noError(t, err)
		same(t, FormatList(members, values), "vec: {x: 1, y: -2}, way: Left")
	}
	_, err := ParseArgs(members, []string{"1"})
	refused(t, err, "(Vec2 vec, Direction way) takes 2 values, not 1")
}

func TestGoValuesMustFit(t *testing.T) {
	value, err := vec2.ValueOf(map[string]any{"x": uint16(1), "y": big.NewInt(-2)})
	noError(t, err)
	same(t, vec2.Format(value), "{x: 1, y: -2}")
	for text, value := range map[string]any{"uint8": 256, "int8": nil, "uint16": (*big.Int)(nil), "bool": 1, "bytes2": []byte{1}, "Direction": 3, "address": 1.5, "string": 7} {
		_, err := typed(text).ValueOf(value)
		refused(t, err, "does not fit")
	}
	_, err = vec2.FromJSON([]byte(`[1,2] 3`))
	refused(t, err, "text follows")
}

func TestTypeCodesAreERC7566s(t *testing.T) {
	for code, text := range map[uint8]string{
		0: "bool", 1: "int8", 32: "int256", 33: "uint8", 64: "uint256", 65: "address", 66: "bytes1", 97: "bytes32",
		98: "bytes", 99: "string", 100: "int8[]", 164: "address[]", 198: "string[]",
	} {
		of, ok := TypeOfCode(code)
		same(t, []any{of, ok}, []any{text, true})
	}
	_, ok := TypeOfCode(199)
	same(t, ok, false)
	for _, text := range []string{"bool[]", "uint8[2]", "uint8[][]", "Direction", "Direction[]", "Vec2"} {
		_, _, err := EncodeMessage([]Type{typed(text)}, []any{nil})
		refused(t, err, "ERC-7566 has no code")
	}
}

func TestDirtyAndOverlappingDataIsRefused(t *testing.T) {
	for text, data := range map[string][]byte{
		"uint8": executor.Encode(256), "int8": executor.Encode(128), "bool": executor.Encode(2), "Direction": executor.Encode(3),
		"bytes1": executor.Encode(1), "address": common.MaxHash[:], "uint16": {1}, "bytes": executor.Encode(32, 1), "uint8[]": executor.Encode(32, common.MaxHash),
		// Three strings that are all the same one.
		"string[]": executor.Encode(32, 3, 96, 96, 96, 64, 1, 1),
	} {
		if values, err := Unpack(declare(text, "v"), data); err == nil {
			t.Errorf("%s reads as %v", text, values)
		}
	}
}

func TestBinaryFormIsStable(t *testing.T) {
	model := Model{Name: "M", Indexed: true, Keys: declare("address", "k"), Fields: declare("Vec2", "v", "Direction[]", "d", "string", "s")}
	want := "\x01\x01\x01\x04" + "\x01k\x41" + "\x01v\xf2\x04Vec2\x02\x01x\x24\x01y\x04" + "\x01d\xf0\xf1\x09Direction\x03\x04None\x04Left\x05Right" + "\x01s\x63"
	same(t, string(model.Encode()), want)
	for size := range len(want) {
		_, err := Decode("M", []byte(want[:size]))
		refused(t, err, "malformed schema")
	}
	_, err := Decode("M", []byte("\x02"+want[1:]))
	refused(t, err, "format 2")
}

func TestFieldsFillWordsInOrder(t *testing.T) {
	for types, words := range map[string]int{"string": 0, "uint128 uint128": 1, "uint128 string uint128 bool": 2, "address address uint96": 2, "bool uint256 bool": 3} {
		var model Model
		for text := range strings.FieldsSeq(types) {
			model.Fields = append(model.Fields, Member{Type: typed(text)})
		}
		same(t, model.PackedSize(), words)
	}
}

func TestModelsPastTheRulesAreRefused(t *testing.T) {
	many := func(prefix string, count int) (members []Member) {
		for i := range count {
			members = append(members, Member{fmt.Sprint(prefix, i), Type{Kind: Bool}})
		}
		return members
	}
	nested := func(depth int) []Member {
		members := many("f", 1)
		for range depth {
			members = []Member{{"s", Type{Kind: Struct, Name: "S", Members: members}}}
		}
		return members
	}
	key, field := many("k", 1), many("f", 1)
	noError(t, Model{Name: strings.Repeat("a", 31), Keys: many("k", MaxKeys), Fields: append(nested(MaxDepth), many("f", MaxFields-1)...)}.Check())
	for want, model := range map[string]Model{
		"is not a name":          {Name: strings.Repeat("a", 32), Keys: key, Fields: field},
		`"_f" is not a name`:     {Name: "M", Keys: key, Fields: declare("bool", "_f")},
		"more than letter case":  {Name: "M", Keys: key, Fields: declare("bool", "K0")},
		"at least one key":       {Name: "M", Fields: field},
		"at least one field":     {Name: "M", Keys: key},
		"must be of fixed size":  {Name: "M", Keys: declare("string", "k"), Fields: field},
		"15 keys":                {Name: "M", Keys: many("k", MaxKeys+1), Fields: field},
		"65 fields":              {Name: "M", Keys: key, Fields: many("f", MaxFields+1)},
		"nest more than 8":       {Name: "M", Keys: key, Fields: nested(MaxDepth + 1)},
		"an array in a model":    {Name: "M", Keys: key, Fields: declare("Vec2[]", "f")},
		"has 0 variants":         {Name: "M", Keys: key, Fields: []Member{{"f", Type{Kind: Enum, Name: "E"}}}},
		"there is no type uint0": {Name: "M", Keys: key, Fields: []Member{{"f", Type{Kind: Uint}}}},
	} {
		refused(t, model.Check(), want)
	}
}

func TestUpgradesOnlyAppend(t *testing.T) {
	current := Model{Name: "M", Keys: declare("address", "k"), Fields: declare("Direction", "way", "Vec2", "vec")}
	changed := func(change func(*Model)) error {
		updated := current
		updated.Fields = slices.Clone(current.Fields)
		change(&updated)
		return CheckUpgrade(current, updated)
	}
	noError(t, changed(func(m *Model) { m.Fields[0].Type.Variants = []string{"None", "Left", "Right", "Up"} }))
	for _, c := range []struct {
		member string
		change func(*Model)
	}{
		{"", func(m *Model) { m.Indexed = true }},
		{"", func(m *Model) { m.Keys = declare("address", "k", "bool", "b") }},
		{"k", func(m *Model) { m.Keys = declare("uint160", "k") }},
		{"vec", func(m *Model) { m.Fields = m.Fields[:1] }},
		{"way", func(m *Model) { slices.Reverse(m.Fields) }},
		{"way", func(m *Model) { m.Fields[0].Type.Variants = []string{"None", "Right", "Left"} }},
		{"vec", func(m *Model) { m.Fields[1].Type.Members = declare("uint32", "x", "int32", "y", "bool", "z") }},
	} {
		if refusal, ok := errors.AsType[*UpgradeError](changed(c.change)); !ok || refusal.Member != c.member {
			t.Errorf("got %v, want a refusal for %q", refusal, c.member)
		}
	}
}

const sampleABI = `[
	{"type":"constructor"},
	{"type":"function","name":"f","inputs":[{"type":"uint8"}]},
	{"type":"function","name":"f","inputs":[{"type":"int8"}]},
	{"type":"function","name":"f","inputs":[{"name":"v","type":"tuple[]","components":[{"name":"e","type":"uint8","variants":["A"]}]},{"type":"string"}]},
	{"type":"event","name":"E","inputs":[{"name":"n","type":"uint8"},{"name":"who","type":"string","indexed":true}]}]`

func TestOverloadsAreChosenByCountOrSignature(t *testing.T) {
	parsed, err := ParseABI([]byte(sampleABI))
	noError(t, err)
	function, err := parsed.Function("f", 2)
	same(t, []any{function.Signature, err}, []any{"f((uint8)[],string)", nil})
	function, err = parsed.Function("f(int8)", 1)
	same(t, []any{function.Signature, err}, []any{"f(int8)", nil})
	_, err = parsed.Function("f", 1)
	refused(t, err, "name one of f(uint8), f(int8)")
	_, err = parsed.Function("g", 0)
	refused(t, err, `no function "g"`)
}

func TestAnIndexedStringIsItsHashInALog(t *testing.T) {
	parsed, err := ParseABI([]byte(sampleABI))
	noError(t, err)
	event := parsed.Events[0]
	members, values, err := event.UnpackLog([]common.Hash{event.ID, common.MaxHash}, executor.Encode(7))
	noError(t, err)
	same(t, FormatList(members, values), "n: 7, who: "+common.MaxHash.Hex())
	_, _, err = event.UnpackLog([]common.Hash{event.ID}, executor.Encode(7))
	refused(t, err, "2 topics, not 1")
	values, err = event.UnpackEvent(executor.Encode("me"), executor.Encode(7))
	noError(t, err)
	same(t, FormatList(event.Inputs, values), `n: 7, who: "me"`)
}

func TestHugeTypesAreRefused(t *testing.T) {
	for _, text := range []string{"uint8[999999][999999]", "uint8" + strings.Repeat("[]", 40)} {
		_, err := ParseABI([]byte(`[{"name":"f","inputs":[{"type":"` + text + `"}]}]`))
		refused(t, err, "nest more than 32 deep, or take more")
	}
	_, err := ParseType("uint8"+strings.Repeat("[]", 60_000), nil)
	refused(t, err, "nests more than 32 deep")
}
