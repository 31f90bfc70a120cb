package schema

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"pgregory.net/rapid"
)

func drawParameters(t *rapid.T) ([]Member, []Value) {
	members := drawMembers(t, "p", func() Type { return drawType(t, 3) })
	return members, drawValues(t, members)
}

// paramsOf spells members as solc does in an ABI.
func paramsOf(members []Member) (params []map[string]any) {
	for _, m := range members {
		leaf := m.Type
		for leaf.Kind == Array {
			leaf = *leaf.Elem
		}
		p := map[string]any{"name": m.Name, "type": m.Type.ABI()}
		switch brackets := strings.TrimPrefix(m.Type.ABI(), leaf.ABI()); leaf.Kind {
		case Struct:
			p["type"], p["internalType"], p["components"] = "tuple"+brackets, "struct Game.S"+brackets, paramsOf(leaf.Members)
		case Enum:
			p["internalType"], p["variants"] = "enum E"+brackets, leaf.Variants
		}
		params = append(params, p)
	}
	return params
}

func TestCallsAreEncodedAsGoEthereumEncodesThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members, values := drawParameters(t)
		text, err := json.Marshal([]any{map[string]any{"type": "function", "name": "f", "inputs": paramsOf(members)}})
		noError(t, err)
		ours, err := ParseABI(text)
		noError(t, err)
		if !reflect.DeepEqual(ours.Functions[0].Inputs, members) {
			t.Fatalf("%s reads as %v", text, ours.Functions[0].Inputs)
		}
		data, err := ours.Functions[0].Encode(values...)
		noError(t, err)

		theirs, err := abi.JSON(bytes.NewReader(text))
		noError(t, err)
		decoded, err := theirs.Methods["f"].Inputs.Unpack(data[4:])
		noError(t, err)
		want, err := theirs.Pack("f", decoded...)
		noError(t, err)
		same(t, data, want)

		back, err := Unpack(members, data[4:])
		noError(t, err)
		same(t, back, values)
	})
}

func TestTextAndJSONReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members, values := drawParameters(t)
		tuple := Tuple(members)
		for name, read := range map[string]func() (Value, error){
			"text":         func() (Value, error) { return tuple.Parse(tuple.Format(values)) },
			"JSON":         func() (Value, error) { return tuple.FromJSON(tuple.JSON(values)) },
			"JSON as text": func() (Value, error) { return tuple.Parse(string(tuple.JSON(values))) },
		} {
			back, err := read()
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			same(t, back, values)
		}
	})
}

func TestModelsAndRecordsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model := drawModel(t)
		decoded, err := Decode(model.Name, model.Encode())
		noError(t, err)
		if !reflect.DeepEqual(decoded, model) {
			t.Fatalf("%+v reads as %+v", model, decoded)
		}
		values := drawValues(t, model.Fields)
		data, err := PackRecord(model.Fields, values)
		noError(t, err)
		back, err := UnpackRecord(model.Fields, data)
		noError(t, err)
		same(t, back, values)
	})
}

func TestVersionsOfAModelReadEachOthersRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		updated := drawModel(t)
		old := updated
		old.Fields = updated.Fields[:rapid.IntRange(1, len(updated.Fields)).Draw(t, "old fields")]
		noError(t, CheckUpgrade(old, updated))
		same(t, CheckUpgrade(updated, old) == nil, len(old.Fields) == len(updated.Fields))

		values := drawValues(t, updated.Fields)
		oldValues := values[:len(old.Fields)]
		data, err := PackRecord(updated.Fields, values)
		noError(t, err)
		back, err := UnpackRecord(old.Fields, data)
		noError(t, err)
		same(t, back, oldValues)

		data, err = PackRecord(old.Fields, oldValues)
		noError(t, err)
		written, err := UnpackWritten(Flatten(updated.Fields), data)
		noError(t, err)
		zeros := Tuple(updated.Fields).Zero().([]Value)
		same(t, NestValues(updated.Fields, written), slices.Concat(oldValues, zeros[len(old.Fields):]))
	})
}

func TestMessagesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		codes := rapid.SliceOfN(rapid.Uint8Max(codeLastOfRoom), 0, 5).Draw(t, "codes")
		var types []Type
		var values []Value
		for _, code := range codes {
			of, _ := TypeOfCode(code)
			types, values = append(types, of), append(values, drawValue(t, of))
		}
		message, gotCodes, err := EncodeMessage(types, values)
		noError(t, err)
		same(t, gotCodes, codes)
		_, back, fits := DecodeMessage(message, codes)
		same(t, []any{back, fits}, []any{values, true})

		longer := append(message, 0)
		_, back, fits = DecodeMessage(longer, codes)
		same(t, []any{back, fits}, []any{[]Value{longer}, false})
	})
}
