package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/internal/abitest"
)

func TestBinaryFormIsStable(t *testing.T) {
	model := Model{Name: "M", Indexed: true, Keys: abitest.Declare("address", "k"), Fields: abitest.Declare("Vec2", "v", "Direction[]", "d", "string", "s")}
	want := "\x01\x01\x01\x04" + "\x01k\x41" + "\x01v\xf2\x04Vec2\x02\x01x\x24\x01y\x04" + "\x01d\xf0\xf1\x09Direction\x03\x04None\x04Left\x05Right" + "\x01s\x63"
	abitest.Same(t, string(model.Encode()), want)
	for size := range len(want) {
		_, err := Decode("M", []byte(want[:size]))
		abitest.Refused(t, err, "malformed schema")
	}
	_, err := Decode("M", []byte("\x02"+want[1:]))
	abitest.Refused(t, err, "it says format 2, and is in format 1")
	_, err = Decode("M", []byte("\x03"+want[1:]))
	abitest.Refused(t, err, "it is in format 3")
}

func TestOnlyWhatVersion1CannotHoldIsInFormat2(t *testing.T) {
	key := abitest.Declare("bool", "k")
	for want, model := range map[string]Model{
		"\x02\x00\x00\x01\x01f\x21":                                            {Fields: abitest.Declare("uint8", "f")},
		"\x02\x00\x01\x01\x01k\x00":                                            {Keys: key},
		"\x02\x00\x01\x02\x01k\x00\x01f\xf0\x63":                               {Keys: key, Fields: abitest.Declare("string[]", "f")},
		"\x02\x00\x01\x02\x01k\x00\x01f\xf0\xf3\x01\x2c\x21":                   {Keys: key, Fields: abitest.Declare("uint8[300][]", "f")},
		"\x02\x00\x01\x02\x01k\x00\x01f\xf0\xf2\x04Vec2\x02\x01x\x24\x01y\x04": {Keys: key, Fields: abitest.Declare("Vec2[]", "f")},
	} {
		abitest.Same(t, string(model.Encode()), want)
		_, err := Decode("M", []byte(want))
		abitest.NoError(t, err)
		_, err = Decode("M", []byte("\x01"+want[1:]))
		abitest.Refused(t, err, "it says format 1, and is in format 2")
	}
	_, err := Decode("M", []byte("\x02\x00\x00\x01\x01f\xf3\x00\x00\x21"))
	abitest.Refused(t, err, "fixed length 0")
}

func TestFieldsFillWordsInOrder(t *testing.T) {
	for types, words := range map[string]int{"string": 0, "uint128 uint128": 1, "uint128 string uint128 bool": 2, "address address uint96": 2, "bool uint256 bool": 3} {
		var model Model
		for text := range strings.FieldsSeq(types) {
			model.Fields = append(model.Fields, abitype.Member{Type: abitest.Typed(text)})
		}
		abitest.Same(t, model.packedSize(), words)
	}
}

func TestModelsPastTheRulesAreRefused(t *testing.T) {
	many := func(prefix string, count int) (members []abitype.Member) {
		for i := range count {
			members = append(members, abitype.Member{Name: fmt.Sprint(prefix, i), Type: abitype.Type{Kind: abitype.Bool}})
		}
		return members
	}
	nested := func(depth int) []abitype.Member {
		members := many("f", 1)
		for range depth {
			members = []abitype.Member{{Name: "s", Type: abitype.Type{Kind: abitype.Struct, Name: "S", Members: members}}}
		}
		return members
	}
	key, field := many("k", 1), many("f", 1)
	abitest.NoError(t, Model{Name: strings.Repeat("a", 31), Keys: many("k", MaxKeys), Fields: append(nested(MaxDepth), many("f", MaxFields-1)...)}.Check())
	abitest.NoError(t, Model{Name: "M", Fields: abitest.Declare("bool[64][128]", "f")}.Check())
	abitest.NoError(t, Model{Name: "M", Keys: many("k", 9), Fields: append(many("f", 63), abitest.Declare("Vec2[]", "v")...)}.Check())
	for want, model := range map[string]Model{
		"is not a name":          {Name: strings.Repeat("a", 32), Keys: key, Fields: field},
		`"_f" is not a name`:     {Name: "M", Keys: key, Fields: abitest.Declare("bool", "_f")},
		"more than letter case":  {Name: "M", Keys: key, Fields: abitest.Declare("bool", "K0")},
		"one key or one field":   {Name: "M"},
		"and no array":           {Name: "M", Keys: abitest.Declare("uint8[2]", "k")},
		"limit of 8192 values":   {Name: "M", Keys: key, Fields: abitest.Declare("bool[64][128]", "f")},
		"past the limit":         {Name: "M", Fields: abitest.Declare("bool[65536][65536][65536][65536][]", "f")},
		"make 79 parts":          {Name: "M", Keys: many("k", 10), Fields: append(many("f", 63), abitest.Declare("Vec2[]", "v")...)},
		"must be of fixed size":  {Name: "M", Keys: abitest.Declare("string", "k"), Fields: field},
		"15 keys":                {Name: "M", Keys: many("k", MaxKeys+1), Fields: field},
		"65 fields":              {Name: "M", Keys: key, Fields: many("f", MaxFields+1)},
		"nest more than 8":       {Name: "M", Keys: key, Fields: nested(MaxDepth + 1)},
		"arrays nest more":       {Name: "M", Fields: abitest.Declare("bool"+strings.Repeat("[]", MaxDepth+2), "f")},
		"has 0 variants":         {Name: "M", Keys: key, Fields: []abitype.Member{{Name: "f", Type: abitype.Type{Kind: abitype.Enum, Name: "E"}}}},
		"there is no type uint0": {Name: "M", Keys: key, Fields: []abitype.Member{{Name: "f", Type: abitype.Type{Kind: abitype.Uint}}}},
	} {
		abitest.Refused(t, model.Check(), want)
	}
}

func TestUpgradesOnlyAppend(t *testing.T) {
	current := Model{Name: "M", Keys: abitest.Declare("address", "k"), Fields: abitest.Declare("Direction", "way", "Vec2", "vec", "Vec2[]", "path", "Direction[4]", "turns")}
	changed := func(change func(*Model)) error {
		updated := current
		updated.Fields = slices.Clone(current.Fields)
		change(&updated)
		return CheckUpgrade(current, updated)
	}
	abitest.NoError(t, changed(func(m *Model) { m.Fields[0].Type.Variants = []string{"None", "Left", "Right", "Up"} }))
	abitest.NoError(t, changed(func(m *Model) {
		m.Fields[3].Type.Elem = &abitype.Type{Kind: abitype.Enum, Name: "Direction", Variants: []string{"None", "Left", "Right", "Up"}}
	}))
	for _, c := range []struct {
		member string
		change func(*Model)
	}{
		{"", func(m *Model) { m.Indexed = true }},
		{"", func(m *Model) { m.Keys = abitest.Declare("address", "k", "bool", "b") }},
		{"k", func(m *Model) { m.Keys = abitest.Declare("uint160", "k") }},
		{"vec", func(m *Model) { m.Fields = m.Fields[:1] }},
		{"way", func(m *Model) { slices.Reverse(m.Fields) }},
		{"way", func(m *Model) { m.Fields[0].Type.Variants = []string{"None", "Right", "Left"} }},
		{"vec", func(m *Model) { m.Fields[1].Type.Members = abitest.Declare("uint32", "x", "int32", "y", "bool", "z") }},
		{"path", func(m *Model) {
			m.Fields[2].Type.Elem = &abitype.Type{Kind: abitype.Struct, Name: "Vec2", Members: abitest.Declare("uint32", "x", "int32", "y", "bool", "z")}
		}},
		{"path", func(m *Model) { m.Fields[2].Type.Size = 2 }},
		{"turns", func(m *Model) { m.Fields[3].Type.Size = 5 }},
		{"turns", func(m *Model) { m.Fields[3].Type.Size = 0 }},
	} {
		if refusal, ok := errors.AsType[*UpgradeError](changed(c.change)); !ok || refusal.Member != c.member {
			t.Errorf("got %v, want a refusal for %q", refusal, c.member)
		}
	}
}
