package abitype

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/input"
)

// Format returns a value of the type for people to read, as in {x: 11, y: 10}, [1, 2], Right or "text". Strings
// are quoted, with Go's escapes. [ParseList] reads it back.
//
// The value must be of the type, as those that this package returns are.
func (t Type) Format(value Value) string {
	switch t.Kind {
	case String:
		return strconv.Quote(value.(string))
	case Bytes, FixedBytes:
		return hexutil.Encode(value.([]byte))
	case Enum:
		return t.Variants[value.(uint8)]
	case Struct:
		if slices.ContainsFunc(t.Members, func(m Member) bool { return m.Name == "" }) {
			return "(" + t.formatParts(value.([]Value), false) + ")"
		}
		return "{" + t.formatParts(value.([]Value), true) + "}"
	case Array:
		return "[" + t.formatParts(value.([]Value), false) + "]"
	}
	return fmt.Sprint(value)
}

// FormatList returns values with commas between, each after its member's name if that has one.
func FormatList(members []Member, values []Value) string {
	return Type{Kind: Struct, Members: members}.formatParts(values, true)
}

func (t Type) formatParts(values []Value, named bool) string {
	parts := make([]string, len(values))
	for i, value := range values {
		if parts[i] = t.part(i).Format(value); named && t.Members[i].Name != "" {
			parts[i] = t.Members[i].Name + ": " + parts[i]
		}
	}
	return strings.Join(parts, ", ")
}

// Parse reads a value as it is typed on a command line, and checks that it fits.
//
//	bool     true, false, 1, 0
//	integer  42, -7, 0x2a, 1_000, 1.5e18; or as wei, 1ether and 1.5gwei
//	address  0x and 40 hex digits; mixed case must be a right checksum
//	bytes    0x and hex digits; for a bytes32, also a name such as Position
//	string   the text itself
//	enum     a variant's name, in any letter case, or its index
//	array    [1, 2]
//	struct   (1, 2) or {x: 1, y: 2}
//
// An array or a struct may also be JSON. Inside one, a string that holds punctuation goes in double quotes.
func (t Type) Parse(text string) (Value, error) {
	if t.Kind == String {
		return text, nil
	}
	text = strings.TrimSpace(text)
	if t.Kind == Struct || t.Kind == Array {
		return t.parseParts(text)
	}
	if value, ok := t.parseScalar(text); ok {
		if _, err := t.toWord(value); err == nil || t.Kind == Bytes {
			return value, nil
		}
	}
	return nil, t.misfit(text)
}

func (t Type) parseScalar(text string) (Value, bool) {
	switch t.Kind {
	case Bool:
		value, err := strconv.ParseBool(text)
		return value, err == nil
	case Int, Uint:
		n, err := input.Integer(text)
		return n, err == nil
	case Enum:
		i := slices.Index(t.Variants, text)
		if i < 0 {
			i = slices.IndexFunc(t.Variants, func(variant string) bool { return strings.EqualFold(variant, text) })
		}
		if n, err := input.Integer(text); i < 0 && err == nil && n.BitLen() <= 8 {
			i = int(n.Int64())
		}
		return uint8(i), i >= 0
	case Address:
		data, err := hexutil.Decode(text)
		if err != nil || len(data) != common.AddressLength {
			return nil, false
		}
		address, digits := common.Address(data), text[2:]
		return address, digits == strings.ToLower(digits) || digits == strings.ToUpper(digits) || digits == address.Hex()[2:]
	}
	if t.Size == common.HashLength && IsName(text) {
		return common.RightPadBytes([]byte(text), common.HashLength), true
	}
	data, err := hexutil.Decode(text)
	return data, err == nil
}

// misfit is the error for text that is no value of the type. It says what would be.
func (t Type) misfit(text string) error {
	var want string
	switch bits := 8 * t.Size; t.Kind {
	case Bool:
		want = "true or false"
	case Uint:
		if want = fmt.Sprintf("a whole number from 0 to 2^%d-1", bits); t.IsJSONNumber() {
			want = fmt.Sprintf("a whole number from 0 to %d", uint64(1)<<bits-1)
		}
	case Int:
		if want = fmt.Sprintf("a whole number from -2^%d to 2^%[1]d-1", bits-1); t.IsJSONNumber() {
			want = fmt.Sprintf("a whole number from %d to %d", int64(-1)<<(bits-1), int64(1)<<(bits-1)-1)
		}
	case Enum:
		want = "one of " + strings.Join(t.Variants, ", ") + ", or its index from 0"
	case Address:
		want = "0x and 40 hex digits, in one letter case or with a right checksum"
	case FixedBytes:
		want = fmt.Sprintf("0x and %d hex digits", 2*t.Size)
	case Bytes:
		want = "0x and an even number of hex digits"
	case Array:
		want = "a list such as [1,2]"
	case Struct:
		want = "(" + Declarations(t.Members) + ") as in (1,2), or JSON"
	}
	return fmt.Errorf("%.100q does not fit %s: give %s", text, t, want)
}

func (t Type) parseParts(text string) (Value, error) {
	if len(text) < 2 {
		return nil, t.misfit(text)
	}
	brackets := text[:1] + text[len(text)-1:]
	if brackets != "[]" && (t.Kind == Array || brackets != "()" && brackets != "{}") {
		return nil, t.misfit(text)
	}
	items, err := SplitList(text[1 : len(text)-1])
	if err != nil {
		return nil, err
	}
	if brackets != "{}" {
		return fromList(t, items, Type.parseItem)
	}
	object := map[string]string{}
	for _, item := range items {
		name, value, ok := strings.Cut(item, ":")
		name = strings.Trim(strings.TrimSpace(name), `"`)
		if _, repeated := object[name]; !ok || repeated {
			return nil, fmt.Errorf("%.100q must name each member of %s once, as in {x: 1, y: 2}", text, t)
		}
		object[name] = strings.TrimSpace(value)
	}
	return fromObject(t, object, Type.parseItem)
}

// parseItem reads one item of a list, which may be quoted as in Go or in JSON.
func (t Type) parseItem(item string) (Value, error) {
	if !strings.HasPrefix(item, `"`) {
		return t.Parse(item)
	}
	text, err := strconv.Unquote(item)
	if err != nil && json.Unmarshal([]byte(item), &text) != nil {
		return nil, fmt.Errorf("%.100s is not a well-formed quoted string", item)
	}
	return t.Parse(text)
}

// SplitList cuts text at the commas that are outside all brackets and quotes.
func SplitList(text string) (items []string, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	depth, start, quoted := 0, 0, false
	for i := 0; i < len(text) && depth >= 0; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if depth != 0 || quoted {
		return nil, fmt.Errorf("%.100q has a bracket or a quote that is not matched", text)
	}
	return append(items, strings.TrimSpace(text[start:])), nil
}

// ParseArgs reads one argument for each member, as [Type.Parse] does. Structs may instead be spread out, with
// one argument for each of [Flatten]'s members.
func ParseArgs(members []Member, args []string) ([]Value, error) {
	return parseSpread(members, args, Type.Parse)
}

// ParseList is [ParseArgs] for values in one text, with commas between.
func ParseList(members []Member, text string) ([]Value, error) {
	items, err := SplitList(text)
	if err != nil {
		return nil, err
	}
	return parseSpread(members, items, Type.parseItem)
}

func parseSpread(members []Member, args []string, parse func(Type, string) (Value, error)) ([]Value, error) {
	values, err := fromList(Tuple(members), args, parse)
	if flat := Flatten(members); err != nil && len(args) == len(flat) {
		if values, err = fromList(Tuple(flat), args, parse); err == nil {
			values = NestValues(members, values)
		}
	}
	return values, err
}

// IsName reports whether name is an identifier of up to 31 bytes, which a bytes32 may hold padded with zeros.
func IsName(name string) bool {
	valid := len(name) >= 1 && len(name) <= 31
	for i := 0; valid && i < len(name); i++ {
		c := name[i]
		valid = c|0x20 >= 'a' && c|0x20 <= 'z' || i > 0 && (c == '_' || c >= '0' && c <= '9')
	}
	return valid
}
