package schema

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tatami/tatami/internal/rapidtest"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/internal/abitest"
)

func TestModelsAndRecordsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model := drawModel(t)
		decoded, err := Decode(model.Name, model.Encode())
		abitest.NoError(t, err)
		if !reflect.DeepEqual(decoded.Members(), model.Members()) || len(decoded.Keys) != len(model.Keys) || decoded.Indexed != model.Indexed {
			t.Fatalf("%+v reads as %+v", model, decoded)
		}
		values := abitest.DrawValues(t, model.Fields)
		data, err := PackRecord(model.Fields, values)
		abitest.NoError(t, err)
		back, err := UnpackRecord(model.Fields, data)
		abitest.NoError(t, err)
		abitest.Same(t, back, values)
	})
}

func TestVersionsOfAModelReadEachOthersRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		updated := drawModel(t)
		old := updated
		old.Fields = updated.Fields[:rapid.IntRange(0, len(updated.Fields)).Draw(t, "old fields")]
		abitest.NoError(t, CheckUpgrade(old, updated))
		abitest.Same(t, CheckUpgrade(updated, old) == nil, len(old.Fields) == len(updated.Fields))

		values := abitest.DrawValues(t, updated.Fields)
		oldValues := values[:len(old.Fields)]
		data, err := PackRecord(updated.Fields, values)
		abitest.NoError(t, err)
		back, err := UnpackRecord(old.Fields, data)
		abitest.NoError(t, err)
		abitest.Same(t, back, oldValues)

		data, err = PackRecord(old.Fields, oldValues)
		abitest.NoError(t, err)
		written, err := abitype.UnpackLeading(abitype.Flatten(updated.Fields), data)
		abitest.NoError(t, err)
		zeros := abitype.Tuple(updated.Fields).Zero().([]abitype.Value)
		abitest.Same(t, abitype.NestValues(updated.Fields, written), slices.Concat(oldValues, zeros[len(old.Fields):]))
	})
}

func TestMessagesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		codes := rapid.SliceOfN(rapid.Uint8Max(198), 0, 5).Draw(t, "codes")
		var types []abitype.Type
		var values []abitype.Value
		for _, code := range codes {
			of, _ := abitype.TypeOfCode(code)
			types, values = append(types, of), append(values, abitest.DrawValue(t, of))
		}
		message, gotCodes, err := EncodeMessage(types, values)
		abitest.NoError(t, err)
		abitest.Same(t, gotCodes, codes)
		_, back, fits := DecodeMessage(message, codes)
		abitest.Same(t, []any{back, fits}, []any{values, true})

		longer := append(message, 0)
		_, back, fits = DecodeMessage(longer, codes)
		abitest.Same(t, []any{back, fits}, []any{[]abitype.Value{longer}, false})
	})
}

func TestMain(m *testing.M) { rapidtest.Main(m) }

func drawModel(t *rapid.T) Model {
	return rapid.Custom(func(t *rapid.T) Model {
		m := Model{Name: "M", Indexed: rapid.Bool().Draw(t, "indexed")}
		shape := rapid.SampledFrom([]string{"table", "table", "table", "singleton", "tag"}).Draw(t, "shape")
		if shape != "singleton" {
			m.Keys = abitest.DrawMembers(t, "k", func() abitype.Type {
				if rapid.Bool().Draw(t, "scalar") {
					return abitest.DrawScalar(t)
				}
				return abitest.Vec2
			})
		}
		if shape != "tag" {
			m.Fields = abitest.DrawMembers(t, "f", func() abitype.Type { return abitest.DrawType(t, 3) })
		}
		return m
	}).Filter(func(m Model) bool { return Parts(m.Members()) <= MaxParts }).Draw(t, "model")
}
