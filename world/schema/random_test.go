package schema

import (
	"flag"
	"fmt"
	"math/big"
	"os"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"pgregory.net/rapid"
)

// TestMain seeds the properties. Give -rapid.seed for other cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "7566"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func drawScalar(t *rapid.T) Type {
	switch kind := rapid.SampledFrom([]Kind{Bool, Int, Uint, Address, FixedBytes, Enum}).Draw(t, "kind"); kind {
	case Enum:
		enum := Type{Kind: Enum, Name: "E"}
		for i := range rapid.IntRange(1, 6).Draw(t, "variants") {
			enum.Variants = append(enum.Variants, fmt.Sprint("V", i))
		}
		return enum
	case Bool, Address:
		return Type{Kind: kind}
	default:
		return Type{Kind: kind, Size: rapid.IntRange(1, 32).Draw(t, "size")}
	}
}

// drawType draws any type that a function's parameter may have.
func drawType(t *rapid.T, depth int) Type {
	switch shape := rapid.IntRange(0, 5).Draw(t, "shape"); {
	case shape == 1:
		return Type{Kind: rapid.SampledFrom([]Kind{Bytes, String}).Draw(t, "kind")}
	case shape < 2 || depth == 0:
		return drawScalar(t)
	case shape < 4:
		return Type{Kind: Array, Size: rapid.IntRange(0, 2).Draw(t, "length"), Elem: new(drawType(t, depth-1))}
	}
	return Type{Kind: Struct, Name: "S", Members: drawMembers(t, "m", func() Type { return drawType(t, depth-1) })}
}

func drawMembers(t *rapid.T, prefix string, draw func() Type) (members []Member) {
	for i := range rapid.IntRange(1, 3).Draw(t, "members") {
		members = append(members, Member{fmt.Sprint(prefix, i), draw()})
	}
	return members
}

func drawModel(t *rapid.T) Model {
	var member func(depth int, dynamic bool) Type
	member = func(depth int, dynamic bool) Type {
		switch shape := rapid.IntRange(0, 4).Draw(t, "shape"); {
		case shape == 1 && depth > 0:
			return Type{Kind: Struct, Name: "S", Members: drawMembers(t, "m", func() Type { return member(depth-1, dynamic) })}
		case shape == 2 && dynamic:
			return Type{Kind: Array, Elem: new(drawScalar(t))}
		case shape == 3 && dynamic:
			return Type{Kind: rapid.SampledFrom([]Kind{Bytes, String}).Draw(t, "kind")}
		}
		return drawScalar(t)
	}
	return Model{
		Name: "M", Indexed: rapid.Bool().Draw(t, "indexed"),
		Keys:   drawMembers(t, "k", func() Type { return member(1, false) }),
		Fields: drawMembers(t, "f", func() Type { return member(2, true) }),
	}
}

func drawValue(t *rapid.T, of Type) Value {
	bytesOf := func(least, most int) []byte { return rapid.SliceOfN(rapid.Byte(), least, most).Draw(t, "bytes") }
	switch of.Kind {
	case Bool:
		return rapid.Bool().Draw(t, "bool")
	case Int, Uint:
		span := new(big.Int).Lsh(big.NewInt(1), uint(8*of.Size))
		n := new(big.Int).SetBytes(bytesOf(0, of.Size))
		if rapid.Bool().Draw(t, "from the top") {
			n.Sub(span, n).Sub(n, big.NewInt(1))
		}
		if of.Kind == Int {
			n.Sub(n, span.Rsh(span, 1))
		}
		return n
	case Address:
		return common.Address(bytesOf(20, 20))
	case FixedBytes:
		return bytesOf(of.Size, of.Size)
	case Bytes:
		return bytesOf(0, 70)
	case String:
		return rapid.OneOf(rapid.String(), rapid.StringMatching(`[ ,:"\\\[\](){}a]*`)).Draw(t, "string")
	case Enum:
		return uint8(rapid.IntRange(0, len(of.Variants)-1).Draw(t, "variant"))
	}
	count := max(of.Size, len(of.Members))
	if count == 0 {
		count = rapid.IntRange(0, 3).Draw(t, "items")
	}
	values := make([]Value, count)
	for i := range values {
		values[i] = drawValue(t, of.part(i))
	}
	return values
}

func drawValues(t *rapid.T, members []Member) []Value { return drawValue(t, Tuple(members)).([]Value) }

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func noError(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// same compares by Go's own printing, which this package has no part in.
func same(t failer, got, want any) {
	t.Helper()
	if g, w := fmt.Sprintf("%q", fmt.Sprint(got)), fmt.Sprintf("%q", fmt.Sprint(want)); g != w {
		t.Fatalf("got  %s\nwant %s", g, w)
	}
}

var (
	direction = Type{Kind: Enum, Name: "Direction", Variants: []string{"None", "Left", "Right"}}
	vec2      = Type{Kind: Struct, Name: "Vec2", Members: []Member{{"x", Type{Kind: Uint, Size: 4}}, {"y", Type{Kind: Int, Size: 4}}}}
)

// typed reads a type that may name direction and vec2.
func typed(text string) Type {
	t, err := ParseType(text, map[string]Type{"Direction": direction, "Vec2": vec2})
	if err != nil {
		panic(err)
	}
	return t
}

// declare reads pairs of a type and a name.
func declare(pairs ...string) (members []Member) {
	for i := 0; i < len(pairs); i += 2 {
		members = append(members, Member{pairs[i+1], typed(pairs[i])})
	}
	return members
}
