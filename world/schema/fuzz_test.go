package schema

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/tatami/tatami/executor"
)

// presentable checks what every reader relies on: decoded values can be shown, and encoded again.
func presentable(t *testing.T, members []Member, values []Value) {
	tuple := Tuple(members)
	if text := tuple.JSON(values); !json.Valid(text) {
		t.Fatalf("%s is not JSON", text)
	}
	packed, err := Pack(members, values)
	noError(t, err)
	back, err := Unpack(members, packed)
	noError(t, err)
	same(t, tuple.Format(back), tuple.Format(values))
}

// FuzzSchema reads what a stranger's model class may answer, and a record of that model.
func FuzzSchema(f *testing.F) {
	model := Model{Keys: declare("address", "k"), Fields: declare("Vec2", "v", "Direction[]", "d", "string", "s")}
	record, err := PackRecord(model.Fields, Tuple(model.Fields).Zero().([]Value))
	noError(f, err)
	f.Add(model.Encode(), record)
	f.Add([]byte("\x01\x00\x01\x02\x01k\x00\x01f\xf0\xf0\xf0"), []byte{})
	f.Fuzz(func(t *testing.T, binary, record []byte) {
		model, err := Decode("M", binary)
		if err != nil {
			return
		}
		same(t, model.Encode(), binary)
		noError(t, CheckUpgrade(model, model))
		if values, err := UnpackRecord(model.Fields, record); err == nil {
			presentable(t, model.Fields, values)
			back, err := Tuple(model.Fields).Parse(Tuple(model.Fields).Format(values))
			noError(t, err)
			same(t, back, values)
		}
		if written, err := UnpackWritten(Flatten(model.Fields), record); err == nil {
			presentable(t, model.Fields, NestValues(model.Fields, written))
		}
	})
}

// FuzzMessage reads what any member of a room may send.
func FuzzMessage(f *testing.F) {
	f.Add(executor.Encode(1, "hello"), []byte{0, 99})
	f.Add(executor.Encode(32, 2, 64, 96, 0, 0), []byte{198})
	f.Add([]byte{1}, []byte{255})
	f.Fuzz(func(t *testing.T, message, codes []byte) {
		members, values, fits := DecodeMessage(message, codes)
		presentable(t, members, values)
		if !fits {
			same(t, values, []Value{message})
			return
		}
		var types []Type
		for _, member := range members {
			types = append(types, member.Type)
		}
		again, againCodes, err := EncodeMessage(types, values)
		if err != nil || !bytes.Equal(again, message) || !bytes.Equal(againCodes, codes) {
			t.Fatalf("encoded again, it is %x with types %v: %v", again, againCodes, err)
		}
	})
}

// FuzzABI reads what the owner of any system may put on chain, and then data and arguments by it.
func FuzzABI(f *testing.F) {
	f.Add([]byte(sampleABI), executor.Encode(64, 96, 0, 0), `[{e: A}], "text"`)
	f.Add([]byte(`[{"name":"f","inputs":[{"type":"int8[2]"},{"type":"bytes32"}]}]`), executor.Encode(1, 2, 3), "[-1,0x2],Name")
	f.Fuzz(func(t *testing.T, text, data []byte, list string) {
		parsed, err := ParseABI(text)
		if err != nil {
			return
		}
		for _, function := range parsed.Functions {
			if values, err := Unpack(function.Inputs, data); err == nil {
				presentable(t, function.Inputs, values)
			}
			if values, err := ParseList(function.Inputs, list); err == nil {
				presentable(t, function.Inputs, values)
			}
		}
		for _, event := range parsed.Events {
			if values, err := event.UnpackEvent(data, data); err == nil {
				presentable(t, event.Inputs, values)
			}
		}
	})
}

// FuzzValues reads data and text as nested types, which FuzzABI seldom reaches with its JSON intact.
func FuzzValues(f *testing.F) {
	shapes := [][]Member{
		declare("Vec2[]", "a", "string[][2]", "b"),
		declare("int24", "a", "Direction[2][]", "b", "bytes", "c"),
		declare("Vec2", "a", "bytes32", "b", "address[]", "c", "bool", "d"),
	}
	for _, members := range shapes {
		zeros := Tuple(members).Zero().([]Value)
		data, err := Pack(members, zeros)
		noError(f, err)
		f.Add(data, Tuple(members).Format(zeros))
	}
	f.Add([]byte{}, `[[{x: 1e3, y: -0x1}], [["a\"", b], []]]`)
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		for _, members := range shapes {
			if values, err := Unpack(members, data); err == nil {
				presentable(t, members, values)
			}
			if value, err := Tuple(members).Parse(text); err == nil {
				presentable(t, members, value.([]Value))
			}
			if value, err := Tuple(members).FromJSON([]byte(text)); err == nil {
				presentable(t, members, value.([]Value))
			}
		}
	})
}
