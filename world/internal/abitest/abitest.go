// Package abitest holds what the tests of packages abitype and schema share: random types and values, and checks.
package abitest

import (
	"fmt"
	"math/big"
	"testing"

	"encoding/json"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"pgregory.net/rapid"

	"github.com/tatami/tatami/world/abitype"
)

func DrawScalar(t *rapid.T) abitype.Type {
	switch kind := rapid.SampledFrom([]abitype.Kind{abitype.Bool, abitype.Int, abitype.Uint, abitype.Address, abitype.FixedBytes, abitype.Enum}).Draw(t, "kind"); kind {
	case abitype.Enum:
		enum := abitype.Type{Kind: abitype.Enum, Name: "E"}
		for i := range rapid.IntRange(1, 6).Draw(t, "variants") {
			enum.Variants = append(enum.Variants, fmt.Sprint("V", i))
		}
		return enum
	case abitype.Bool, abitype.Address:
		return abitype.Type{Kind: kind}
	default:
		return abitype.Type{Kind: kind, Size: rapid.IntRange(1, 32).Draw(t, "size")}
	}
}

// DrawType draws any type that a function's parameter may have.
func DrawType(t *rapid.T, depth int) abitype.Type {
	switch shape := rapid.IntRange(0, 5).Draw(t, "shape"); {
	case shape == 1:
		return abitype.Type{Kind: rapid.SampledFrom([]abitype.Kind{abitype.Bytes, abitype.String}).Draw(t, "kind")}
	case shape < 2 || depth == 0:
		return DrawScalar(t)
	case shape < 4:
		return abitype.Type{Kind: abitype.Array, Size: rapid.IntRange(0, 2).Draw(t, "length"), Elem: new(DrawType(t, depth-1))}
	}
	return abitype.Type{Kind: abitype.Struct, Name: "S", Members: DrawMembers(t, "m", func() abitype.Type { return DrawType(t, depth-1) })}
}

func DrawMembers(t *rapid.T, prefix string, draw func() abitype.Type) (members []abitype.Member) {
	for i := range rapid.IntRange(1, 3).Draw(t, "members") {
		members = append(members, abitype.Member{Name: fmt.Sprint(prefix, i), Type: draw()})
	}
	return members
}

func DrawValue(t *rapid.T, of abitype.Type) abitype.Value {
	bytesOf := func(least, most int) []byte { return rapid.SliceOfN(rapid.Byte(), least, most).Draw(t, "bytes") }
	switch of.Kind {
	case abitype.Bool:
		return rapid.Bool().Draw(t, "bool")
	case abitype.Int, abitype.Uint:
		span := new(big.Int).Lsh(big.NewInt(1), uint(8*of.Size))
		n := new(big.Int).SetBytes(bytesOf(0, of.Size))
		if rapid.Bool().Draw(t, "from the top") {
			n.Sub(span, n).Sub(n, big.NewInt(1))
		}
		if of.Kind == abitype.Int {
			n.Sub(n, span.Rsh(span, 1))
		}
		return n
	case abitype.Address:
		return common.Address(bytesOf(20, 20))
	case abitype.FixedBytes:
		return bytesOf(of.Size, of.Size)
	case abitype.Bytes:
		return bytesOf(0, 70)
	case abitype.String:
		return rapid.OneOf(rapid.String(), rapid.StringMatching(`[ ,:"\\\[\](){}a]*`)).Draw(t, "string")
	case abitype.Enum:
		return uint8(rapid.IntRange(0, len(of.Variants)-1).Draw(t, "variant"))
	}
	count := max(of.Size, len(of.Members))
	if count == 0 && of.Kind == abitype.Array {
		count = rapid.IntRange(0, 3).Draw(t, "items")
	}
	values := make([]abitype.Value, count)
	for i := range values {
		values[i] = DrawValue(t, part(of, i))
	}
	return values
}

func DrawValues(t *rapid.T, members []abitype.Member) []abitype.Value {
	return DrawValue(t, abitype.Tuple(members)).([]abitype.Value)
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func NoError(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Same compares by Go's own printing, which this package has no part in.
func Same(t failer, got, want any) {
	t.Helper()
	if g, w := fmt.Sprintf("%q", fmt.Sprint(got)), fmt.Sprintf("%q", fmt.Sprint(want)); g != w {
		t.Fatalf("got  %s\nwant %s", g, w)
	}
}

var (
	Direction = abitype.Type{Kind: abitype.Enum, Name: "Direction", Variants: []string{"None", "Left", "Right"}}
	Vec2      = abitype.Type{Kind: abitype.Struct, Name: "Vec2", Members: []abitype.Member{{Name: "x", Type: abitype.Type{Kind: abitype.Uint, Size: 4}}, {Name: "y", Type: abitype.Type{Kind: abitype.Int, Size: 4}}}}
)

// Typed parses a type, which may name the enum Direction and the struct Vec2.
func Typed(text string) abitype.Type {
	t, err := abitype.ParseType(text, map[string]abitype.Type{"Direction": Direction, "Vec2": Vec2})
	if err != nil {
		panic(err)
	}
	return t
}

// Declare reads pairs of a type and a name.
func Declare(pairs ...string) (members []abitype.Member) {
	for i := 0; i < len(pairs); i += 2 {
		members = append(members, abitype.Member{Name: pairs[i+1], Type: Typed(pairs[i])})
	}
	return members
}

func Refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func part(of abitype.Type, i int) abitype.Type {
	if of.Kind == abitype.Array {
		return *of.Elem
	}
	return of.Members[i].Type
}

// Presentable checks what every reader relies on: decoded values can be shown, and encoded again.
func Presentable(t *testing.T, members []abitype.Member, values []abitype.Value) {
	tuple := abitype.Tuple(members)
	if text := tuple.JSON(values); !json.Valid(text) {
		t.Fatalf("%s is not JSON", text)
	}
	packed, err := abitype.Pack(members, values)
	NoError(t, err)
	back, err := abitype.Unpack(members, packed)
	NoError(t, err)
	Same(t, tuple.Format(back), tuple.Format(values))
}
