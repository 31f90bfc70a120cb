package abitype_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"pgregory.net/rapid"

	"github.com/tatami/tatami/internal/rapidtest"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/internal/abitest"
)

func TestMain(m *testing.M) { rapidtest.Main(m) }

func drawParameters(t *rapid.T) ([]abitype.Member, []abitype.Value) {
	members := abitest.DrawMembers(t, "p", func() abitype.Type { return abitest.DrawType(t, 3) })
	return members, abitest.DrawValues(t, members)
}

// paramsOf spells members as solc does in an ABI.
func paramsOf(members []abitype.Member) (params []map[string]any) {
	for _, m := range members {
		leaf := m.Type
		for leaf.Kind == abitype.Array {
			leaf = *leaf.Elem
		}
		p := map[string]any{"name": m.Name, "type": m.Type.ABI()}
		switch brackets := strings.TrimPrefix(m.Type.ABI(), leaf.ABI()); leaf.Kind {
		case abitype.Struct:
			p["type"], p["internalType"], p["components"] = "tuple"+brackets, "struct Game.S"+brackets, paramsOf(leaf.Members)
		case abitype.Enum:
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
		abitest.NoError(t, err)
		ours, err := abitype.ParseABI(text)
		abitest.NoError(t, err)
		if !reflect.DeepEqual(ours.Functions[0].Inputs, members) {
			t.Fatalf("%s reads as %v", text, ours.Functions[0].Inputs)
		}
		data, err := ours.Functions[0].Encode(values...)
		abitest.NoError(t, err)

		theirs, err := abi.JSON(bytes.NewReader(text))
		abitest.NoError(t, err)
		decoded, err := theirs.Methods["f"].Inputs.Unpack(data[4:])
		abitest.NoError(t, err)
		want, err := theirs.Pack("f", decoded...)
		abitest.NoError(t, err)
		abitest.Same(t, data, want)

		back, err := abitype.Unpack(members, data[4:])
		abitest.NoError(t, err)
		abitest.Same(t, back, values)
	})
}

func TestTextAndJSONReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members, values := drawParameters(t)
		tuple := abitype.Tuple(members)
		for name, read := range map[string]func() (abitype.Value, error){
			"text":         func() (abitype.Value, error) { return tuple.Parse(tuple.Format(values)) },
			"JSON":         func() (abitype.Value, error) { return tuple.FromJSON(tuple.JSON(values)) },
			"JSON as text": func() (abitype.Value, error) { return tuple.Parse(string(tuple.JSON(values))) },
		} {
			back, err := read()
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			abitest.Same(t, back, values)
		}
	})
}
