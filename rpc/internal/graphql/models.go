package graphql

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// filter says what each field of a where input means.
type filter map[string]filterField

type filterField struct {
	path     string
	operator indexdb.Operator
	inner    filter // of a struct
	isOr     bool   // its value is a list of filters like the one that it is in
}

func (f filter) conditions(where any) (list []indexdb.Condition) {
	given, _ := where.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch field := f[name]; {
		case field.isOr:
			list = append(list, indexdb.Condition{Or: alternatives(given[name], f.conditions)})
		case field.inner != nil:
			list = append(list, field.inner.conditions(given[name])...)
		default:
			list = append(list, indexdb.Condition{Field: field.path, Operator: field.operator, Value: given[name]})
		}
	}
	return list
}

// alternatives reads the value of an or. An empty list matches nothing.
func alternatives(or any, conditions func(any) []indexdb.Condition) [][]indexdb.Condition {
	list := [][]indexdb.Condition{}
	for _, alternative := range or.([]any) {
		list = append(list, conditions(alternative))
	}
	return list
}

// modelBuilder makes the types of one model. A struct that it has twice is one type, if both are the same.
type modelBuilder struct {
	*builder
	name    string
	structs map[string]*gql.Type // by declaration
}

func (b *builder) addModel(m *indexdb.Model) *gql.Type {
	object := b.object(m.Name, gql.Fields{})
	mb := modelBuilder{b, object.Name, map[string]*gql.Type{}}
	members, taken := m.Members(), names{}
	for i, member := range members {
		object.Fields[taken.take(member.Name)] = memberField(mb, member.Type, func(r *indexdb.Record) (abitype.Type, abitype.Value) {
			if r.Model == m {
				return member.Type, r.Values[i]
			}
			// A subscription may deliver a record whose model has been upgraded or rewound since this type was built.
			if own := r.Model.Members(); i < len(own) && own[i].Name == member.Name && own[i].Type.ABI() == member.Type.ABI() {
				return own[i].Type, r.Values[i]
			}
			return member.Type, member.Type.Zero()
		})
	}
	object.Fields[taken.take("entity")] = b.entityOfRecord()
	if isRoomMessage(m) {
		object.Fields[taken.take("decoded")] = b.decodedMessage()
	}

	where, meanings := mb.whereInput(mb.name, "", members)
	var selecting params
	if where != nil { // a singleton may have only arrays
		selecting = params{"where": where, "order": mb.orderInput(members)}
	}
	field := strings.ToLower(m.Name) + "Models"
	b.query[field] = paged(b, object, selecting, func(r *run, _ any, a args) (*indexdb.List[*indexdb.Record], error) {
		return r.Records(m.Name, meanings.conditions(a["where"]), a.order())
	})
	b.names[m.Name] = modelNames{object, field}
	return object
}

func (a args) order() indexdb.Order {
	order, _ := a["order"].(map[string]any)
	return indexdb.Order{Field: args(order).text("field"), Descending: order["direction"] == true}
}

// structValue is the source of a struct's fields.
type structValue struct {
	members []abitype.Member
	values  []abitype.Value
}

func memberField[S any](b modelBuilder, t abitype.Type, of func(S) (abitype.Type, abitype.Value)) *gql.Field {
	if t.Kind == abitype.String {
		return about("string. With hex, its exact bytes.", read(must(gql.String), params{"hex": gql.Boolean}, func(_ *run, source S, a args) (any, error) {
			_, value := of(source)
			if a["hex"] == true {
				return hexutil.Encode([]byte(value.(string))), nil
			}
			return value, nil
		}))
	}
	description := t.String()
	if variants := t.Innermost().Variants; variants != nil {
		description += ": " + strings.Join(variants, ", ")
	}
	return about(description, get(must(b.output(t)), func(source S) any { return present(of(source)) }))
}

func (b modelBuilder) output(t abitype.Type) *gql.Type {
	switch t.Kind {
	case abitype.Array:
		return many(b.output(*t.Elem))
	case abitype.Struct:
		declaration := string(schema.Model{Fields: []abitype.Member{{Type: t}}}.Encode())
		if b.structs[declaration] == nil {
			fields := gql.Fields{}
			b.structs[declaration] = b.object(b.name+"_"+t.Name, fields)
			for i, member := range t.Members {
				fields[member.Name] = memberField(b, member.Type, func(s structValue) (abitype.Type, abitype.Value) { return s.members[i].Type, s.values[i] })
			}
		}
		return b.structs[declaration]
	}
	return b.of(t)
}

func present(t abitype.Type, value abitype.Value) any {
	switch {
	case t.Kind == abitype.Struct:
		return structValue{t.Members, value.([]abitype.Value)}
	case t.Kind == abitype.Array:
		return each(value.([]abitype.Value), func(item abitype.Value) any { return present(*t.Elem, item) })
	case t.Kind == abitype.Bool, t.Kind == abitype.String:
		return value
	case t.IsJSONNumber():
		return value.(*big.Int).Int64()
	}
	return t.Format(value)
}

// whereInput returns nil for members that are all arrays.
func (b modelBuilder) whereInput(name, path string, members []abitype.Member) (*gql.Type, filter) {
	fields, meanings, taken := gql.Fields{}, filter{}, names{}
	for _, member := range members {
		taken.take(member.Name)
	}
	add := func(name string, t *gql.Type, meaning filterField) {
		fields[name], meanings[name] = &gql.Field{Type: t}, meaning
	}
	for _, member := range members {
		if member.Type.Kind == abitype.Struct {
			if input, inner := b.whereInput(name+"_"+member.Name, path+member.Name+".", member.Type.Members); input != nil {
				add(member.Name, input, filterField{inner: inner})
			}
		}
		for _, operator := range indexdb.Operators(member.Type) {
			t := b.of(member.Type)
			meaning := filterField{path: path + member.Name, operator: operator}
			switch operator {
			case indexdb.Equal:
				add(member.Name, t, meaning)
			case indexdb.In, indexdb.NotIn:
				t = many(t)
			case indexdb.Like:
				t = gql.String
			}
			add(taken.take(member.Name+string(operator)), t, meaning)
		}
	}
	if len(fields) == 0 {
		return nil, nil
	}
	input := b.input(name+"WhereInput", fields)
	add(taken.take("or"), many(input), filterField{isOr: true})
	return input, meanings
}

func (b modelBuilder) orderInput(members []abitype.Member) *gql.Type {
	paths, taken := map[string]any{}, names{}
	for _, column := range abitype.Flatten(members) {
		if column.Type.Kind != abitype.Array {
			paths[taken.take(strings.ToUpper(strings.ReplaceAll(column.Name, ".", "_")))] = column.Name
		}
	}
	return b.input(b.name+"Order", gql.Fields{
		"field":     {Type: must(b.enumeration(b.name+"OrderField", paths))},
		"direction": {Type: b.direction, Description: "ASC unless given."},
	})
}
