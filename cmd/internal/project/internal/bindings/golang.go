package bindings

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/world/abitype"
)

// Go returns the package models: the types that package system reads and writes.
func Go(c *config.Config) Files {
	var types []string
	for _, t := range c.Structs {
		types = append(types, goTypes(t.Members)...)
	}
	for _, m := range c.Models {
		types = append(types, goTypes(m.Members())...)
	}
	uses := func(pkg string) bool { return strings.Contains(strings.Join(types, " "), pkg+".") }
	source := renderGo("models.go", template.FuncMap{"uses": uses, "type": goType, "tag": goTag, "has": slices.Contains[[]string]}, c)
	return Files{"models/models.go": source, "models/events.go": goEvents(c)}
}

func goTypes(members []abitype.Member) (types []string) {
	for _, m := range members {
		types = append(types, goType(m.Type))
	}
	return types
}

// goType returns the smallest Go type that holds every value of t.
func goType(t abitype.Type) string {
	switch t.Kind {
	case abitype.Int, abitype.Uint:
		switch {
		case t.Size <= 8:
			return strings.TrimRight(t.ABI(), "0123456789") + strconv.Itoa(8<<bits.Len(uint(t.Size-1)))
		case t.Kind == abitype.Uint && t.Size == 32:
			return "uint256.Int"
		}
		return "*big.Int"
	case abitype.Address:
		return "common.Address"
	case abitype.FixedBytes:
		return fmt.Sprintf("[%d]byte", t.Size)
	case abitype.Bytes:
		return "[]byte"
	case abitype.Array:
		if t.Size > 0 {
			return fmt.Sprintf("[%d]%s", t.Size, goType(*t.Elem))
		}
		return "[]" + goType(*t.Elem)
	case abitype.Enum, abitype.Struct:
		return config.Pascal(t.Name)
	}
	return t.String()
}

// goTag gives a member's name, whether it is a key, and its type where the Go type does not say it.
func goTag(m abitype.Member, key bool) string {
	parts := []string{m.Name}
	if key {
		parts = append(parts, "key")
	}
	scalar := m.Type.Innermost()
	inexact := (scalar.Kind == abitype.Int || scalar.Kind == abitype.Uint) && goType(scalar) != scalar.ABI() && scalar.Size != 32
	if inexact || strings.HasPrefix(m.Type.String(), "uint8[") { // which Go does not tell from bytes
		parts = append(parts, m.Type.String())
	}
	if m.Name == "key" && len(parts) == 1 {
		parts = append(parts, "")
	}
	return "`tatami:" + strconv.Quote(strings.Join(parts, ",")) + "`"
}
