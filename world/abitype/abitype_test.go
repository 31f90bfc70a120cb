package abitype_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/internal/abitest"
	"github.com/tatami/tatami/world/schema"
)

const player = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"

const sampleABI = `[
	{"type":"constructor"},
	{"type":"function","name":"f","inputs":[{"type":"uint8"}]},
	{"type":"function","name":"f","inputs":[{"type":"int8"}]},
	{"type":"function","name":"f","inputs":[{"name":"v","type":"tuple[]","components":[{"name":"e","type":"uint8","variants":["A"]}]},{"type":"string"}]},
	{"type":"event","name":"E","inputs":[{"name":"n","type":"uint8"},{"name":"who","type":"string","indexed":true}]}]`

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
		value, err := abitest.Typed(c[0]).Parse(c[1])
		abitest.NoError(t, err)
		got := strings.ReplaceAll(string(abitest.Typed(c[0]).JSON(value)), "\ufffd", `\ufffd`)
		abitest.Same(t, got, c[2])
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
		_, err := abitest.Typed(c[0]).Parse(c[1])
		abitest.Refused(t, err, c[2])
	}
}

func TestStructsMayBeSpreadOverArguments(t *testing.T) {
	members := abitest.Declare("Vec2", "vec", "Direction", "way")
	for _, args := range [][]string{{"(1,-2)", "Left"}, {"1", "-2", "1"}} {
		values, err := abitype.ParseArgs(members, args)
		abitest.NoError(t, err)
		abitest.Same(t, abitype.FormatList(members, values), "vec: {x: 1, y: -2}, way: Left")
		values, err = abitype.ParseList(members, strings.Join(args, ","))
		abitest.NoError(t, err)
		abitest.Same(t, abitype.FormatList(members, values), "vec: {x: 1, y: -2}, way: Left")
	}
	_, err := abitype.ParseArgs(members, []string{"1"})
	abitest.Refused(t, err, "(Vec2 vec, Direction way) takes 2 values, not 1")
}

func TestGoValuesMustFit(t *testing.T) {
	value, err := abitest.Vec2.ValueOf(map[string]any{"x": uint16(1), "y": big.NewInt(-2)})
	abitest.NoError(t, err)
	abitest.Same(t, abitest.Vec2.Format(value), "{x: 1, y: -2}")
	for text, value := range map[string]any{"uint8": 256, "int8": nil, "uint16": (*big.Int)(nil), "bool": 1, "bytes2": []byte{1}, "Direction": 3, "address": 1.5, "string": 7} {
		_, err := abitest.Typed(text).ValueOf(value)
		abitest.Refused(t, err, "does not fit")
	}
	_, err = abitest.Vec2.FromJSON([]byte(`[1,2] 3`))
	abitest.Refused(t, err, "text follows")
}

func TestTypeCodesAreERC7566s(t *testing.T) {
	for code, text := range map[uint8]string{
		0: "bool", 1: "int8", 32: "int256", 33: "uint8", 64: "uint256", 65: "address", 66: "bytes1", 97: "bytes32",
		98: "bytes", 99: "string", 100: "int8[]", 164: "address[]", 198: "string[]",
	} {
		of, ok := abitype.TypeOfCode(code)
		abitest.Same(t, []any{of, ok}, []any{text, true})
	}
	_, ok := abitype.TypeOfCode(199)
	abitest.Same(t, ok, false)
	for _, text := range []string{"bool[]", "uint8[2]", "uint8[][]", "Direction", "Direction[]", "Vec2"} {
		_, _, err := schema.EncodeMessage([]abitype.Type{abitest.Typed(text)}, []any{nil})
		abitest.Refused(t, err, "ERC-7566 has no code")
	}
}

func TestDirtyAndOverlappingDataIsRefused(t *testing.T) {
	for text, data := range map[string][]byte{
		"uint8": executor.Encode(256), "int8": executor.Encode(128), "bool": executor.Encode(2), "Direction": executor.Encode(3),
		"bytes1": executor.Encode(1), "address": common.MaxHash[:], "uint16": {1}, "bytes": executor.Encode(32, 1), "uint8[]": executor.Encode(32, common.MaxHash),
		// Three strings that are all the same one.
		"string[]": executor.Encode(32, 3, 96, 96, 96, 64, 1, 1),
	} {
		if values, err := abitype.Unpack(abitest.Declare(text, "v"), data); err == nil {
			t.Errorf("%s reads as %v", text, values)
		}
	}
}

func TestOverloadsAreChosenByCountOrSignature(t *testing.T) {
	parsed, err := abitype.ParseABI([]byte(sampleABI))
	abitest.NoError(t, err)
	function, err := parsed.Function("f", 2)
	abitest.Same(t, []any{function.Signature, err}, []any{"f((uint8)[],string)", nil})
	function, err = parsed.Function("f(int8)", 1)
	abitest.Same(t, []any{function.Signature, err}, []any{"f(int8)", nil})
	_, err = parsed.Function("f", 1)
	abitest.Refused(t, err, "name one of f(uint8), f(int8)")
	_, err = parsed.Function("g", 0)
	abitest.Refused(t, err, `no function "g"`)
}

func TestAnIndexedStringIsItsHashInALog(t *testing.T) {
	parsed, err := abitype.ParseABI([]byte(sampleABI))
	abitest.NoError(t, err)
	event := parsed.Events[0]
	members, values, err := event.UnpackLog([]common.Hash{event.ID, common.MaxHash}, executor.Encode(7))
	abitest.NoError(t, err)
	abitest.Same(t, abitype.FormatList(members, values), "n: 7, who: "+common.MaxHash.Hex())
	_, _, err = event.UnpackLog([]common.Hash{event.ID}, executor.Encode(7))
	abitest.Refused(t, err, "2 topics, not 1")
	values, err = event.UnpackEvent(executor.Encode("me"), executor.Encode(7))
	abitest.NoError(t, err)
	abitest.Same(t, abitype.FormatList(event.Inputs, values), `n: 7, who: "me"`)
}

func TestHugeTypesAreRefused(t *testing.T) {
	for _, text := range []string{"uint8[999999][999999]", "uint8" + strings.Repeat("[]", 40)} {
		_, err := abitype.ParseABI([]byte(`[{"name":"f","inputs":[{"type":"` + text + `"}]}]`))
		abitest.Refused(t, err, "nest more than 32 deep, or take more")
	}
	_, err := abitype.ParseType("uint8"+strings.Repeat("[]", 60_000), nil)
	abitest.Refused(t, err, "nests more than 32 deep")
}
