package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/crypto"
)

const (
	domainType = "EIP712Domain"

	// maxTypeBytes bounds the encodings of a message's types together. Each
	// repeats all the types that it refers to, so the sum can be quadratic.
	maxTypeBytes = 4 << 20
)

type typedField struct{ Name, Type string }

var domainFields = []typedField{
	{"name", "string"}, {"version", "string"}, {"chainId", "uint256"}, {"verifyingContract", "address"}, {"salt", "bytes32"},
}

// TypedData is an EIP-712 message, given as an object or as JSON in a string.
type TypedData struct {
	// Digest is the hash to sign.
	Digest common.Hash
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *TypedData) UnmarshalJSON(raw []byte) error {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = []byte(text)
	}
	var in struct {
		Types           map[string][]typedField
		PrimaryType     string
		Domain, Message map[string]any
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&in); err != nil {
		return fmt.Errorf("typed data: %w", err)
	}
	if in.Types == nil {
		return errors.New("typed data has no types")
	}
	if _, given := in.Types[domainType]; !given {
		in.Types[domainType] = slices.DeleteFunc(slices.Clone(domainFields), func(f typedField) bool { return in.Domain[f.Name] == nil })
	}
	if _, known := in.Types[in.PrimaryType]; !known {
		return fmt.Errorf("typed data: primaryType %.80q is not among the types", in.PrimaryType)
	}
	for name := range in.Types {
		if _, _, ok := parsePrimitive(name); ok || name == "" || strings.ContainsAny(name, "[](), ") {
			return fmt.Errorf("typed data: a struct cannot be named %.80q", name)
		}
	}

	e := typedEncoder{types: in.Types, typeHashes: map[string][]byte{}}
	domain, err := e.hashStruct(domainType, in.Domain)
	if err != nil {
		return fmt.Errorf("typed data: domain%w", err)
	}
	var message []byte
	if in.PrimaryType != domainType {
		if message, err = e.hashStruct(in.PrimaryType, in.Message); err != nil {
			return fmt.Errorf("typed data: message%w", err)
		}
	}
	t.Digest = crypto.Keccak256Hash([]byte{0x19, 0x01}, domain, message)
	return nil
}

// typedEncoder hashes values as EIP-712 defines. go-ethereum's encoder refuses
// many type names and arrays that wallets sign, and checks no array's length.
type typedEncoder struct {
	types      map[string][]typedField
	typeHashes map[string][]byte
	typeBytes  int // the length of the types encoded so far
}

// valueError is a fault in a value, and the path that leads to it.
type valueError struct {
	path   []string // innermost first, as ".member" or "[index]"
	detail string
}

func (e *valueError) Error() string {
	path := slices.Clone(e.path)
	slices.Reverse(path)
	return strings.Join(path, "") + ": " + e.detail
}

func badValue(format string, args ...any) *valueError {
	return &valueError{detail: fmt.Sprintf(format, args...)}
}

func (e *valueError) within(step string) *valueError {
	e.path = append(e.path, step)
	return e
}

// hashStruct skips the members that the type does not name, as wallets do.
func (e *typedEncoder) hashStruct(name string, value map[string]any) ([]byte, *valueError) {
	typeHash, err := e.typeHash(name)
	if err != nil {
		return nil, err
	}
	words := [][]byte{typeHash}
	for _, field := range e.types[name] {
		word, err := e.encode(field.Type, value[field.Name])
		if err != nil {
			return nil, err.within("." + field.Name)
		}
		words = append(words, word)
	}
	return crypto.Keccak256(words...), nil
}

// typeHash hashes a struct's definition, followed by those of the structs that it refers to in order of name.
func (e *typedEncoder) typeHash(name string) ([]byte, *valueError) {
	if hash, done := e.typeHashes[name]; done {
		return hash, nil
	}
	referred := map[string]bool{name: true}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		seen := map[string]bool{}
		for _, field := range e.types[queue[0]] {
			if field.Name == "" || seen[field.Name] {
				return nil, badValue("each member of %.80s needs a name of its own", queue[0])
			}
			seen[field.Name] = true
			base := arraySuffixes.ReplaceAllString(field.Type, "")
			if _, isStruct := e.types[base]; !isStruct {
				if _, _, ok := parsePrimitive(base); !ok {
					return nil, badValue("member %.80s of %.80s has the unknown type %.80q", field.Name, queue[0], field.Type)
				}
			} else if !referred[base] {
				referred[base], queue = true, append(queue, base)
			}
		}
	}
	delete(referred, name)
	var text []byte
	for _, name := range append([]string{name}, slices.Sorted(maps.Keys(referred))...) {
		var members []string
		for _, field := range e.types[name] {
			members = append(members, field.Type+" "+field.Name)
		}
		text = fmt.Appendf(text, "%s(%s)", name, strings.Join(members, ","))
	}
	if e.typeBytes += len(text); e.typeBytes > maxTypeBytes {
		return nil, badValue("the types' encodings are over the limit of %d bytes", maxTypeBytes)
	}
	e.typeHashes[name] = crypto.Keccak256(text)
	return e.typeHashes[name], nil
}

// encode returns the word that stands for a value, whose type typeHash has checked.
func (e *typedEncoder) encode(kind string, value any) ([]byte, *valueError) {
	if value == nil {
		return nil, badValue("a value of type %s is missing", kind)
	}
	if strings.HasSuffix(kind, "]") {
		return e.hashArray(kind, value)
	}
	if _, isStruct := e.types[kind]; isStruct {
		if members, ok := value.(map[string]any); ok {
			return e.hashStruct(kind, members)
		}
	} else if word := encodePrimitive(kind, value); word != nil {
		return word, nil
	}
	return nil, badValue("%.80q is not of type %s", fmt.Sprint(value), kind)
}

func (e *typedEncoder) hashArray(kind string, value any) ([]byte, *valueError) {
	bracket := strings.LastIndexByte(kind, '[')
	element, length := kind[:bracket], kind[bracket+1:len(kind)-1]
	items, ok := value.([]any)
	if !ok {
		return nil, badValue("type %s needs an array", kind)
	}
	if length != "" && length != strconv.Itoa(len(items)) {
		return nil, badValue("type %s needs %s items, not %d", kind, length, len(items))
	}
	words := make([][]byte, len(items))
	for i, item := range items {
		var err *valueError
		if words[i], err = e.encode(element, item); err != nil {
			return nil, err.within(fmt.Sprintf("[%d]", i))
		}
	}
	return crypto.Keccak256(words...), nil
}

var arraySuffixes = regexp.MustCompile(`(\[\d{0,9}\])+$`)

// parsePrimitive splits a Solidity type such as uint64 into its family and its size, which is 0 if it has none.
func parsePrimitive(kind string) (family string, size int, ok bool) {
	family = strings.TrimRight(kind, "0123456789")
	digits := kind[len(family):]
	if digits == "" {
		return family, 0, slices.Contains([]string{"address", "bool", "string", "bytes", "int", "uint"}, family)
	}
	size, err := strconv.Atoi(digits)
	ok = family == "bytes" && size <= 32 || (family == "int" || family == "uint") && size <= 256 && size%8 == 0
	return family, size, ok && err == nil && digits[0] != '0'
}

// encodePrimitive returns nil if the value is not of the type.
func encodePrimitive(kind string, value any) []byte {
	family, size, _ := parsePrimitive(kind)
	var text string
	switch v := value.(type) {
	case bool:
		if family != "bool" {
			return nil
		}
		word := make([]byte, 32)
		if v {
			word[31] = 1
		}
		return word
	case json.Number:
		text = v.String()
	case string:
		text = v
	default:
		return nil
	}
	switch family {
	case "string":
		return crypto.Keccak256([]byte(text))
	case "address":
		if common.IsHexAddress(text) {
			return common.LeftPadBytes(common.FromHex(text), 32)
		}
	case "bytes":
		switch data, err := hexutil.Decode(text); {
		case err == nil && size == 0:
			return crypto.Keccak256(data)
		case err == nil && size == len(data):
			return common.RightPadBytes(data, 32)
		}
	case "int", "uint":
		return encodeInteger(text, family == "int", size)
	}
	return nil
}

func encodeInteger(text string, signed bool, bits int) []byte {
	digits, negative := strings.CutPrefix(text, "-")
	n, err := parseNumber([]byte(digits))
	if err != nil || negative && !signed {
		return nil
	}
	if bits == 0 {
		bits = 256
	}
	if signed {
		bits--
	}
	magnitude := n
	if negative && n.Sign() > 0 {
		magnitude = new(big.Int).Not(n.Neg(n)) // -128 needs as many bits as 127
	}
	if magnitude.BitLen() > bits {
		return nil
	}
	return math.U256Bytes(n)
}
