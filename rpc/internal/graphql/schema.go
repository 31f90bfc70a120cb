package graphql

import (
	"maps"
	"strings"

	"github.com/ethereum/go-ethereum/common/lru"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
)

// worldSchema is the GraphQL schema of one list of models.
type worldSchema struct {
	*gql.Schema
	models    []*indexdb.Model
	names     map[string]modelNames // by the model's own name
	documents *lru.Cache[string, *gql.Document]
}

type modelNames struct {
	object *gql.Type
	field  string
}

// builder makes one schema.
type builder struct {
	scalars
	*worldSchema
	taken     names // of types
	query     gql.Fields
	pageInfo  *gql.Type
	direction *gql.Type
	pages     map[*gql.Type]*gql.Type // the connection of each type of node

	// The fixed types that refer to each other. Fields are added to them until the schema is built.
	entity, record, change, event, transaction, model *gql.Type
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

func buildSchema(models []*indexdb.Model) (*worldSchema, error) {
	b := &builder{
		scalars:     newScalars(),
		worldSchema: &worldSchema{models: models, names: map[string]modelNames{}, documents: lru.NewCache[string, *gql.Document](cachedDocuments)},
		taken:       names{}, query: gql.Fields{}, pages: map[*gql.Type]*gql.Type{},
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
	var members []*gql.Type
	for _, m := range models {
		members = append(members, b.addModel(m))
	}
	b.addEntities(union, members)

	var err error
	b.Schema, err = gql.NewSchema(b.query, subscription)
	return b.worldSchema, err
}

func (b *builder) object(name string, fields gql.Fields) *gql.Type {
	return gql.Object(b.taken.take(name), fields)
}

// fixed returns a type that every schema has.
func (b *builder) fixed(name string, fields gql.Fields) *gql.Type {
	object := b.object("World__"+name, gql.Fields{})
	b.define(object, fields)
	return object
}

func (b *builder) define(object *gql.Type, fields gql.Fields) { maps.Copy(object.Fields, fields) }

func (b *builder) input(name string, fields gql.Fields) *gql.Type {
	return gql.Input(b.taken.take(name), fields)
}

func (b *builder) enumeration(name string, values map[string]any) *gql.Type {
	return gql.Enum(b.taken.take(name), values)
}

func must(t *gql.Type) *gql.Type { return gql.NonNull(t) }
func many(t *gql.Type) *gql.Type { return gql.List(must(t)) }

// params are the types of a field's arguments.
type params map[string]*gql.Type

// read returns a field that needs the index, or arguments. S is the Go type of the object that has the field.
func read[S any](t *gql.Type, p params, resolve func(*run, S, args) (any, error)) *gql.Field {
	return &gql.Field{Type: t, Args: p, Resolve: func(env, source any, a map[string]any) (any, error) {
		return resolve(env.(*run), source.(S), a)
	}}
}

// get returns a field that needs only its object.
func get[S any](t *gql.Type, resolve func(S) any) *gql.Field {
	return read(t, nil, func(_ *run, source S, _ args) (any, error) { return resolve(source), nil })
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
