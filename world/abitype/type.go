// Package abitype describes Solidity's types and a contract's ABI, with the names of enums and structs kept, and
// converts values between Go, the ABI encoding, JSON and text. It knows no model, and keeps no state.
package abitype

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Kind is a family of types.
type Kind uint8

// The kinds. Each is named as in Solidity, and FixedBytes is bytes1 to bytes32.
const (
	Bool Kind = iota
	Int
	Uint
	Address
	FixedBytes
	Bytes
	String
	Enum
	Struct
	Array
)

// Type is the type of a model's member, or of a function's parameter.
type Type struct {
	Kind Kind
	// Size is the width in bytes of an Int, Uint or FixedBytes, and the length of an Array that has a fixed one.
	Size int
	// Name is that of an Enum or Struct.
	Name     string
	Variants []string
	Members  []Member
	Elem     *Type
}

// Member is a named part of a model or struct.
type Member struct {
	Name string
	Type Type
}

// String returns the type as Solidity source spells it.
func (t Type) String() string {
	switch t.Kind {
	case Enum, Struct:
		return t.Name
	case Array:
		return t.Elem.String() + t.brackets()
	}
	return t.ABI()
}

// ABI returns the type as a function's signature spells it.
func (t Type) ABI() string {
	switch t.Kind {
	case Bool:
		return "bool"
	case Int:
		return "int" + strconv.Itoa(8*t.Size)
	case Uint:
		return "uint" + strconv.Itoa(8*t.Size)
	case Address:
		return "address"
	case FixedBytes:
		return "bytes" + strconv.Itoa(t.Size)
	case Bytes:
		return "bytes"
	case String:
		return "string"
	case Enum:
		return "uint8"
	case Array:
		return t.Elem.ABI() + t.brackets()
	}
	members := make([]string, len(t.Members))
	for i, m := range t.Members {
		members[i] = m.Type.ABI()
	}
	return "(" + strings.Join(members, ",") + ")"
}

func (t Type) brackets() string {
	if t.Size == 0 {
		return "[]"
	}
	return "[" + strconv.Itoa(t.Size) + "]"
}

// Width returns the bytes that a scalar takes in storage. It is 0 for a string, bytes, an array or a struct.
func (t Type) Width() int {
	switch t.Kind {
	case Bool, Enum:
		return 1
	case Int, Uint, FixedBytes:
		return t.Size
	case Address:
		return 20
	}
	return 0
}

// Innermost returns the type that is left when every array around it is taken away: uint8 for uint8[3][].
func (t Type) Innermost() Type {
	for t.Kind == Array {
		t = *t.Elem
	}
	return t
}

// IsDynamic reports whether values of the type vary in size.
func (t Type) IsDynamic() bool {
	switch t.Kind {
	case Bytes, String:
		return true
	case Array:
		return t.Size == 0 || t.Elem.IsDynamic()
	}
	for _, m := range t.Members {
		if m.Type.IsDynamic() {
			return true
		}
	}
	return false
}

// The last code of each run of ERC-7566's type codes.
const (
	codeBool       = 0
	codeInt256     = 32
	codeUint256    = 64
	codeAddress    = 65
	codeBytes32    = 97
	codeBytes      = 98
	codeString     = 99
	codeLastOfRoom = 198
)

// TypeOfCode returns the type that ERC-7566 gives a number to.
func TypeOfCode(code uint8) (Type, bool) {
	switch n := int(code); {
	case n == codeBool:
		return Type{Kind: Bool}, true
	case n <= codeInt256:
		return Type{Kind: Int, Size: n}, true
	case n <= codeUint256:
		return Type{Kind: Uint, Size: n - codeInt256}, true
	case n == codeAddress:
		return Type{Kind: Address}, true
	case n <= codeBytes32:
		return Type{Kind: FixedBytes, Size: n - codeAddress}, true
	case n == codeBytes:
		return Type{Kind: Bytes}, true
	case n == codeString:
		return Type{Kind: String}, true
	case n <= codeLastOfRoom:
		elem, _ := TypeOfCode(code - codeString)
		return Type{Kind: Array, Elem: &elem}, true
	}
	return Type{}, false
}

// Code returns the number that ERC-7566 gives the type. It has none for enums, structs, or arrays of bool.
func (t Type) Code() (uint8, bool) {
	sized := t.Size >= 1 && t.Size <= 32
	switch t.Kind {
	case Bool:
		return codeBool, true
	case Int:
		return uint8(t.Size), sized
	case Uint:
		return uint8(codeInt256 + t.Size), sized
	case Address:
		return codeAddress, true
	case FixedBytes:
		return uint8(codeAddress + t.Size), sized
	case Bytes:
		return codeBytes, true
	case String:
		return codeString, true
	case Array:
		code, ok := t.Elem.Code()
		return codeString + code, ok && t.Size == 0 && code != codeBool && code <= codeString
	}
	return 0, false
}

var arraySuffix = regexp.MustCompile(`^(.+)\[([1-9][0-9]{0,5})?\]$`)

// elementary has the types that are made of no others, by their names.
var elementary = sync.OnceValue(func() map[string]Type {
	types := make(map[string]Type, codeString+1)
	for code := range uint8(codeString + 1) {
		t, _ := TypeOfCode(code)
		types[t.ABI()] = t
	}
	return types
})

// ParseType reads a type as Solidity spells it. Named holds the enums and structs that it may refer to.
func ParseType(text string, named map[string]Type) (Type, error) {
	if strings.Count(text, "[") > maxParamDepth {
		return Type{}, fmt.Errorf("type %.80q nests more than %d deep", text, maxParamDepth)
	}
	if match := arraySuffix.FindStringSubmatch(text); match != nil {
		elem, err := ParseType(match[1], named)
		size, _ := strconv.Atoi(match[2]) // 0 for no digits
		return Type{Kind: Array, Size: size, Elem: &elem}, err
	}
	if t, ok := named[text]; ok {
		return t, nil
	}
	if text == "uint" || text == "int" {
		text += "256"
	}
	if t, ok := elementary()[text]; ok {
		return t, nil
	}
	return Type{}, fmt.Errorf("unknown type %q: use bool, uintN or intN (N from 8 to 256, in steps of 8), address, bytesN, bytes, string, or an enum or struct that is declared", text)
}

// ParseMember reads a declaration such as "uint32 x". See [ParseType].
func ParseMember(text string, named map[string]Type) (Member, error) {
	parts := strings.Fields(text)
	if len(parts) != 2 {
		return Member{}, fmt.Errorf("%q is not a type and a name, as in \"uint32 x\"", text)
	}
	t, err := ParseType(parts[0], named)
	return Member{Name: parts[1], Type: t}, err
}
