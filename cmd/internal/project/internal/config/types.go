package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// types resolves the enums, structs and models of one file.
type types struct {
	*faults
	names   scope
	named   map[string]abitype.Type // resolved so far
	structs map[string]*item        // declared, in any order
	broken  map[string]bool         // already reported, so that their uses are not
	path    []string                // the structs being resolved, outermost first
}

func (f *faults) types() *types {
	return &types{faults: f, names: f.scope(), named: map[string]abitype.Type{}, structs: map[string]*item{}, broken: map[string]bool{}}
}

func (t *types) readEnums(table *item) (enums []abitype.Type) {
	const example = `Direction = ["Left", "Right"]`
	for _, it := range t.entries(table, "[enums]") {
		before := len(t.list)
		t.names.declareType(it, "enum")
		enum, variants := abitype.Type{Kind: abitype.Enum, Name: it.key}, t.scope()
		for _, variant := range t.texts(it, example) {
			if variants.declare(variant, "variant", variant.text) && len(t.list) == before {
				t.names.take(variant, "the Go constant "+it.key+Pascal(variant.text), it.key+variant.text)
			}
			enum.Variants = append(enum.Variants, variant.text)
		}
		if n := len(enum.Variants); len(t.list) == before && (n == 0 || n > schema.MaxVariants) {
			t.add(it, "enum %s has %d variants: give it from 1 to %d, as in %s", it.key, n, schema.MaxVariants, example)
		}
		t.named[it.key], t.broken[it.key] = enum, len(t.list) > before
		enums = append(enums, enum)
	}
	return enums
}

func (t *types) readStructs(table *item) (structs []abitype.Type) {
	entries := t.entries(table, "[structs]")
	for _, it := range entries {
		if t.names.declareType(it, "struct") {
			t.structs[it.key] = it
		} else {
			t.broken[it.key] = true
		}
	}
	for _, it := range entries {
		t.resolve(it.key)
		structs = append(structs, t.named[it.key])
	}
	return structs
}

// resolve puts a declared struct in named, or in broken.
func (t *types) resolve(name string) {
	const example = `Vec2 = ["uint32 x", "uint32 y"]`
	it := t.structs[name]
	if _, done := t.named[name]; done || it == nil || t.broken[name] {
		return
	}
	t.path = append(t.path, name)
	members, ok := t.members(it, "member", example, t.scope())
	t.path = t.path[:len(t.path)-1]
	switch leaves := len(abitype.Flatten(members)); {
	case !ok:
	case leaves == 0:
		t.add(it, "struct %s has no members: list them as in %s", name, example)
	case leaves > schema.MaxFields:
		t.add(it, "struct %s holds %d values, and a model at most %d: split it", name, leaves, schema.MaxFields)
	case schema.Parts(members) > schema.MaxParts:
		t.add(it, "struct %s has %d parts, with the insides of its arrays, and a model at most %d: split it", name, schema.Parts(members), schema.MaxParts)
	default:
		t.named[name] = abitype.Type{Kind: abitype.Struct, Name: name, Members: members}
		return
	}
	t.broken[name] = true
}

// members reads a list of declarations, and reports whether all were sound.
func (t *types) members(list *item, what, example string, names scope) (members []abitype.Member, ok bool) {
	before := len(t.list)
	ok = true
	for _, it := range t.texts(list, example) {
		member, sound := t.member(it)
		if ok = ok && sound; sound && names.declare(it, what, member.Name) {
			members = append(members, member)
		}
	}
	return members, ok && len(t.list) == before
}

func (t *types) member(it *item) (abitype.Member, bool) {
	words := strings.Fields(it.text)
	if len(words) != 2 || strings.ContainsAny(it.text, ":,;") {
		t.add(it, `%q is not a type and then a name: write it as in "uint32 x"`, it.text)
		return abitype.Member{}, false
	}
	base, _, _ := strings.Cut(words[0], "[")
	if start := slices.Index(t.path, base); start >= 0 {
		t.add(it, "a cycle of structs, %s: a struct cannot hold itself, so hold a key to another record instead",
			strings.Join(slices.Concat(t.path[start:], []string{base}), " > "))
		return abitype.Member{}, false
	}
	if t.resolve(base); t.broken[base] {
		return abitype.Member{}, false
	}

	member, err := abitype.ParseMember(it.text, t.named)
	_, isType := t.named[member.Name]
	_, baseErr := abitype.ParseType(base, t.named)
	switch {
	case err != nil && baseErr == nil:
		t.add(it, "%q is not an array's type: write %s[], or with a length from 1 to %d, as in %[2]s[4]", words[0], base, schema.MaxValues)
	case err != nil:
		t.add(it, "unknown type %q: %s", words[0], t.suggestType(base))
	case isType || t.structs[member.Name] != nil:
		t.add(it, "%s is the name of a type: call the member %s", member.Name, strings.ToLower(member.Name))
	default:
		return member, true
	}
	return abitype.Member{}, false
}

func (t *types) suggestType(written string) Suggestion {
	choices := slices.Concat(slices.Sorted(maps.Keys(t.named)), slices.Sorted(maps.Keys(t.structs)),
		strings.Fields("bool address string bytes bytes32 uint8 uint16 uint32 uint64 uint128 uint256 int8 int16 int32 int64 int128 int256"))
	const all = "use bool, uintN or intN (N from 8 to 256, in steps of 8), address, bytesN, bytes, string, or declare it under [enums] or [structs]"
	given := written
	if bits, ok := strings.CutPrefix(given, "u"); ok && slices.Contains(choices, "uint"+bits) {
		given = "uint" + bits // as Cairo and Rust spell it
	} else if bits, ok := strings.CutPrefix(given, "i"); ok && slices.Contains(choices, "int"+bits) {
		given = "int" + bits
	}
	s := suggest(given, choices, all)
	s.Given = written
	return s
}

func (t *types) readModels(table *item) (models []schema.Model) {
	const keysExample, fieldsExample = `keys = ["address player"]`, `fields = ["uint32 score"]`
	for _, it := range t.entries(table, "[models.Position]") {
		before := len(t.list)
		if t.names.declareType(it, "model") {
			t.names.take(it, "the generated type "+it.key+"Data", it.key+"Data")
			t.names.take(it, "the generated type "+it.key+"Key", it.key+"Key")
		}
		t.entries(it, "[models."+it.key+"]")
		t.only(it, "in model "+it.key, "keys", "fields", "indexed")
		names := t.scope()
		keys, keysOK := t.members(it.child("keys"), "key", keysExample, names)
		fields, fieldsOK := t.members(it.child("fields"), "field", fieldsExample, names)
		model := schema.Model{Name: it.key, Keys: keys, Fields: fields, Indexed: t.flag(it.child("indexed"))}
		models = append(models, model)

		switch unfit := slices.IndexFunc(keys, func(m abitype.Member) bool { return m.Type.IsDynamic() || m.Type.Kind == abitype.Array }); {
		case len(t.list) > before || !keysOK || !fieldsOK:
		case it.child("keys") == nil:
			t.add(it, "model %s has no key field: add one, as in %s, or write keys = [] for a singleton", it.key, keysExample)
		case len(keys)+len(fields) == 0:
			t.add(it, "model %s has no key and no field: add a field, as in %s", it.key, fieldsExample)
		case len(keys) == 0 && model.Indexed:
			t.add(it.child("indexed"), "model %s is a singleton, with no keys to list: remove indexed", it.key)
		case unfit >= 0:
			t.add(it.child("keys").children[unfit], "key %s is a %s, and a key must be of fixed size, and no array: use its hash, a bytes32",
				keys[unfit].Name, keys[unfit].Type)
		default:
			if err := model.Check(); err != nil {
				t.add(it, "%v: split the model", err)
			}
		}
	}
	return models
}
