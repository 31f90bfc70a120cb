package abitype

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

// Anyone may put an ABI on chain, so its types are bounded.
const (
	maxParamDepth = 32
	maxParamWords = 1 << 16
)

// ABI is a contract's interface in this package's types, so with enums' variants and structs' names.
type ABI struct {
	Functions, Events, Errors []Entry
}

// Entry is a function, an event or an error.
type Entry struct {
	Name string
	// Signature is as in "move(uint8)", and ID is its hash: an event's topic, or a selector and 28 more bytes.
	Signature string
	ID        common.Hash
	Inputs    []Member
	Outputs   []Member
	// Indexed says, for each of the inputs, whether an event indexes it.
	Indexed []bool
	// Mutability is a function's "pure", "view", "nonpayable" or "payable".
	Mutability string
}

// param is a parameter as solc writes it. Variants is what Tatami adds to an enum.
type param struct {
	Name, Type, InternalType string
	Components               []param
	Variants                 []string
	Indexed                  bool
}

// ParseABI reads a JSON ABI. An enum parameter that lists its "variants", as in the ABIs that Tatami builds, is
// an Enum, and any other is a uint8. Constructors, fallbacks and anonymous events are left out.
func ParseABI(data []byte) (*ABI, error) {
	var items []struct {
		Type, Name, StateMutability string
		Inputs, Outputs             []param
		Anonymous                   bool
	}
	if err := json.Unmarshal(data, &items); err != nil {
		return nil, fmt.Errorf("malformed ABI: %w", err)
	}
	parsed := new(ABI)
	lists := map[string]*[]Entry{"": &parsed.Functions, "function": &parsed.Functions, "event": &parsed.Events, "error": &parsed.Errors}
	for _, item := range items {
		list := lists[item.Type]
		if list == nil || item.Anonymous {
			continue
		}
		inputs, _, inputErr := membersOf(item.Inputs, 0)
		outputs, _, outputErr := membersOf(item.Outputs, 0)
		if err := errors.Join(inputErr, outputErr); err != nil {
			return nil, fmt.Errorf("malformed ABI: %.80q: %w", item.Name, err)
		}
		entry := Entry{
			Name: item.Name, Signature: item.Name + signatureOf(item.Inputs),
			Inputs: inputs, Outputs: outputs, Mutability: item.StateMutability,
		}
		entry.ID = crypto.Keccak256Hash([]byte(entry.Signature))
		for _, input := range item.Inputs {
			entry.Indexed = append(entry.Indexed, input.Indexed)
		}
		*list = append(*list, entry)
	}
	return parsed, nil
}

func signatureOf(params []param) string {
	types := make([]string, len(params))
	for i, p := range params {
		types[i] = p.Type
		if brackets, ok := strings.CutPrefix(p.Type, "tuple"); ok {
			types[i] = signatureOf(p.Components) + brackets
		}
	}
	return "(" + strings.Join(types, ",") + ")"
}

// membersOf and typeOf also return the least number of words that a value takes.
func membersOf(params []param, depth int) (members []Member, words int64, err error) {
	for _, p := range params {
		t, size, err := typeOf(p, depth)
		if err != nil {
			return nil, 0, err
		}
		if words += size; words > maxParamWords {
			return nil, 0, errParamSize
		}
		members = append(members, Member{p.Name, t})
	}
	return members, words, nil
}

var errParamSize = fmt.Errorf("its types nest more than %d deep, or take more than %d words", maxParamDepth, maxParamWords)

func typeOf(p param, depth int) (t Type, words int64, err error) {
	if depth > maxParamDepth {
		return Type{}, 0, errParamSize
	}
	if match := arraySuffix.FindStringSubmatch(p.Type); match != nil {
		p.Type = match[1]
		elem, words, err := typeOf(p, depth+1)
		size, _ := strconv.Atoi(match[2]) // 0 for no digits
		if words *= int64(max(size, 1)); words > maxParamWords {
			err = errParamSize
		}
		return Type{Kind: Array, Size: size, Elem: &elem}, words, err
	}
	// As in "struct Game.Vec2[]".
	name, _, _ := strings.Cut(p.InternalType[strings.LastIndexAny(p.InternalType, " .")+1:], "[")
	switch {
	case p.Type == "tuple" && len(p.Components) > 0:
		members, words, err := membersOf(p.Components, depth+1)
		if t = Tuple(members); strings.HasPrefix(p.InternalType, "struct ") {
			t.Name = name
		}
		return t, words, err
	case p.Type == "uint8" && len(p.Variants) > 0 && len(p.Variants) <= 256:
		return Type{Kind: Enum, Name: name, Variants: p.Variants}, 1, nil
	case p.Type == "function":
		return Type{Kind: FixedBytes, Size: 24}, 1, nil
	}
	t, err = ParseType(p.Type, nil)
	return t, 1, err
}

// String returns the entry as in "move(Direction direction)".
func (e Entry) String() string { return e.Name + Tuple(e.Inputs).Name }

// Encode returns the input of a call to a function, or the revert data of an error. Arguments are as
// [Type.ValueOf] takes them.
func (e Entry) Encode(args ...any) ([]byte, error) {
	values, err := ValuesOf(e.Inputs, args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	packed, err := Pack(e.Inputs, values)
	return slices.Concat(e.ID[:4], packed), err
}

// Find returns the entry whose ID begins with id, which is a selector or a topic.
func Find(entries []Entry, id []byte) (Entry, bool) {
	for _, e := range entries {
		if len(id) >= 4 && len(id) <= len(e.ID) && string(e.ID[:len(id)]) == string(id) {
			return e, true
		}
	}
	return Entry{}, false
}

// Decode finds the function or error that calldata or revert data begins with, and unpacks its inputs.
func Decode(entries []Entry, data []byte) (Entry, []Value, bool) {
	entry, ok := Find(entries, data[:min(4, len(data))])
	if !ok {
		return Entry{}, nil, false
	}
	values, err := Unpack(entry.Inputs, data[4:])
	if err != nil {
		return Entry{}, nil, false
	}
	return entry, values, true
}

// DecodeLog is [Decode] for a log. The entry's Inputs are those that [Entry.UnpackLog] returns.
func DecodeLog(events []Entry, topics []common.Hash, data []byte) (Entry, []Value, bool) {
	for _, event := range events { // two may differ only in what they index
		if len(topics) == 0 || event.ID != topics[0] {
			continue
		}
		if inputs, values, err := event.UnpackLog(topics, data); err == nil {
			event.Inputs = inputs
			return event, values, true
		}
	}
	return Entry{}, nil, false
}

// FormatCall writes a call, an event or an error as in "withdraw(amount: 7)".
func FormatCall(name string, inputs []Member, values []Value) string {
	return name + "(" + FormatList(inputs, values) + ")"
}

// Function returns the function with a name, or with a signature such as "move(uint8)". Among overloads of one
// name it picks the one with so many inputs.
func (a *ABI) Function(name string, inputs int) (Entry, error) {
	var named, fitting []Entry
	for _, e := range a.Functions {
		if e.Name == name || e.Signature == name {
			if named = append(named, e); len(e.Inputs) == inputs {
				fitting = append(fitting, e)
			}
		}
	}
	list := func(entries []Entry, spell func(Entry) string) string {
		names := make([]string, len(entries))
		for i, e := range entries {
			names[i] = spell(e)
		}
		return strings.Join(names, ", ")
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(fitting) == 1:
		return fitting[0], nil
	case len(named) > 0:
		return Entry{}, fmt.Errorf("%s is overloaded: name one of %s", name, list(named, func(e Entry) string { return e.Signature }))
	case len(a.Functions) == 0:
		return Entry{}, fmt.Errorf("no function %q: the ABI has none", name)
	}
	return Entry{}, fmt.Errorf("no function %q: there are %s", name, list(a.Functions, func(e Entry) string { return e.Name }))
}

// UnpackEvent returns the inputs of an event that a system gave to the world's emitEvent. Keys is abi.encode of
// the indexed ones, and data of the others.
func (e Entry) UnpackEvent(keys, data []byte) ([]Value, error) {
	members := map[bool][]Member{}
	for i, input := range e.Inputs {
		members[e.Indexed[i]] = append(members[e.Indexed[i]], input)
	}
	indexed, err := Unpack(members[true], keys)
	if err != nil {
		return nil, err
	}
	others, err := Unpack(members[false], data)
	if err != nil {
		return nil, err
	}
	values := make([]Value, len(e.Inputs))
	for i := range values {
		if e.Indexed[i] {
			values[i], indexed = indexed[0], indexed[1:]
		} else {
			values[i], others = others[0], others[1:]
		}
	}
	return values, nil
}

// UnpackLog returns the inputs of an event that Solidity emitted, given all the log's topics. A topic holds only
// the hash of a string, bytes, array or struct, so such an input comes back as a bytes32.
func (e Entry) UnpackLog(topics []common.Hash, data []byte) ([]Member, []Value, error) {
	e.Inputs = slices.Clone(e.Inputs)
	var keys []byte
	count := 1
	for i, input := range e.Inputs {
		if !e.Indexed[i] {
			continue
		}
		if input.Type.Width() == 0 {
			e.Inputs[i].Type = Type{Kind: FixedBytes, Size: common.HashLength}
		}
		if count++; count <= len(topics) {
			keys = append(keys, topics[count-1][:]...)
		}
	}
	if count != len(topics) {
		return nil, nil, fmt.Errorf("%s has %d topics, not %d", e.Name, count, len(topics))
	}
	values, err := e.UnpackEvent(keys, data)
	return e.Inputs, values, err
}
