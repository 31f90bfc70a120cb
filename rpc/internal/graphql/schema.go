package graphql

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/common/lru"
	gql "github.com/graphql-go/graphql"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/limit"
)

// worldSchema is the GraphQL schema of one list of models.
type worldSchema struct {
	gql.Schema
	models    []*indexdb.Model
	names     map[string]modelNames // by the model's own name
	documents *lru.Cache[string, *document]
}

type modelNames struct {
	object *gql.Object
	field  string
}

// builder makes one schema. No type is shared with another, since the library fills types in as it meets them.
type builder struct {
	scalars
	*worldSchema
	taken     names // of types
	query     gql.Fields
	pageInfo  *gql.Object
	direction *gql.Enum

	// The fixed types that refer to each other. Their fields are added to these maps until the schema is built.
	fields map[*gql.Object]gql.Fields
	pages  map[*gql.Object]*gql.Object

	entity, record, change, event, transaction, model *gql.Object
}

// names hands out names that differ.
type names map[string]bool

func (n names) take(name string) string {
	for n[name] {
		name += "_"
	}
	n[name] = true
	return name
}

// building is held because the library's own types, which every schema has, are also filled in on first use.
var building sync.Mutex

func buildSchema(models []*indexdb.Model) (*worldSchema, error) {
	building.Lock()
	defer building.Unlock()
	b := &builder{
		scalars:     newScalars(),
		worldSchema: &worldSchema{models: models, names: map[string]modelNames{}, documents: lru.NewCache[string, *document](cachedDocuments)},
		taken:       names{}, query: gql.Fields{}, fields: map[*gql.Object]gql.Fields{}, pages: map[*gql.Object]*gql.Object{},
	}
	for name := range strings.FieldsSeq("Query Mutation Subscription Int Float String Boolean ID Uint32 Long BigInt Address Bytes Enum JSON DateTime") {
		b.taken.take(name)
	}
	b.direction = b.enumeration("OrderDirection", map[string]any{"ASC": false, "DESC": true})
	b.pageInfo = b.newPageInfo()
	b.entity, b.record, b.change = b.fixed("Entity", nil), b.fixed("Record", nil), b.fixed("Change", nil)
	b.event, b.transaction, b.model = b.fixed("Event", nil), b.fixed("Transaction", nil), b.fixed("Model", nil)
	b.addCatalog()
	b.addHistory()
	b.addRecords()
	subscription := b.newSubscription()
	union := b.taken.take("ModelUnion")

	// Older models choose first, so that no newcomer changes a name that is in use.
	var members []*gql.Object
	for _, m := range models {
		members = append(members, b.addModel(m))
	}
	b.addEntities(union, members)

	var err error
	b.Schema, err = gql.NewSchema(gql.SchemaConfig{Query: gql.NewObject(gql.ObjectConfig{Name: "Query", Fields: b.query}), Subscription: subscription})
	for _, t := range b.TypeMap() {
		if enum, ok := t.(*gql.Enum); ok { // builds its tables now, and not under concurrent requests
			enum.Serialize("")
			enum.ParseValue("")
		}
	}
	return b.worldSchema, err
}

func (b *builder) object(name, description string, fields gql.Fields) *gql.Object {
	object := gql.NewObject(gql.ObjectConfig{Name: b.taken.take(name), Description: description, Fields: gql.FieldsThunk(func() gql.Fields { return fields })})
	b.fields[object] = fields
	return object
}

// fixed returns a type that every schema has.
func (b *builder) fixed(name string, fields gql.Fields) *gql.Object {
	object := b.object("World__"+name, "", gql.Fields{})
	b.define(object, fields)
	return object
}

func (b *builder) define(object *gql.Object, fields gql.Fields) { maps.Copy(b.fields[object], fields) }

func (b *builder) input(name string, fields gql.InputObjectConfigFieldMap) *gql.InputObject {
	return gql.NewInputObject(gql.InputObjectConfig{Name: b.taken.take(name), Fields: fields})
}

func (b *builder) enumeration(name string, values map[string]any) *gql.Enum {
	config := gql.EnumValueConfigMap{}
	for name, value := range values {
		config[name] = &gql.EnumValueConfig{Value: value}
	}
	return gql.NewEnum(gql.EnumConfig{Name: b.taken.take(name), Values: config})
}

func must(t gql.Type) *gql.NonNull { return gql.NewNonNull(t) }
func many(t gql.Type) *gql.List    { return gql.NewList(must(t)) }

// params are the types of a field's arguments.
type params map[string]gql.Input

// read returns a field that needs the index, or arguments. S is the Go type of the object that has the field.
func read[S any](t gql.Output, p params, resolve func(*run, S, args) (any, error)) *gql.Field {
	field := &gql.Field{Type: t, Args: gql.FieldConfigArgument{}}
	for name, t := range p {
		field.Args[name] = &gql.ArgumentConfig{Type: t}
	}
	field.Resolve = func(p gql.ResolveParams) (any, error) {
		r := p.Context.Value(runKey{}).(*run)
		if asked, ok := p.Source.(*probe); ok {
			return nil, asked.note(p)
		}
		if r.abort = cmp.Or(r.abort, r.Err()); r.abort != nil {
			return nil, r.abort
		}
		value, err := resolve(r, p.Source.(S), p.Args)
		if r.bytes += len(p.Info.Path.Key.(string)) + sizeOf(value); r.bytes > r.limits.ReplyBytes {
			r.abort = limit.ReplyBytes.Errorf("the answer is longer than %d bytes", r.limits.ReplyBytes)
		}
		if err = errors.Join(err, r.abort); err != nil {
			return nil, err
		}
		return value, nil
	}
	return field
}

// get returns a field that needs only its object.
func get[S any](t gql.Output, resolve func(S) any) *gql.Field {
	return read(t, nil, func(_ *run, source S, _ args) (any, error) { return resolve(source), nil })
}

// sizeOf returns no more than the bytes that a resolver's result takes in JSON, less its own fields.
func sizeOf(value any) (size int) {
	switch v := value.(type) {
	case string:
		return len(v)
	case json.RawMessage:
		return len(v)
	case []any:
		for _, item := range v {
			size += 1 + sizeOf(item)
		}
	}
	return size
}

func about(description string, field *gql.Field) *gql.Field {
	field.Description = description
	return field
}

// each returns what a list's items give.
func each[T any](list []T, convert func(T) any) []any {
	out := make([]any, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}
