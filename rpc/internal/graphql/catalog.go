package graphql

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

// addCatalog adds what a world has declared.
func (b *builder) addCatalog() {
	status := b.fixed("Status", gql.Fields{
		"blockNumber": about("The last block in the index.", get(must(b.long), func(s indexdb.Status) any { return s.Block.Number })),
		"blockHash":   get(must(b.bytes), func(s indexdb.Status) any { return s.Block.Hash.Hex() }),
		"chainHead":   get(must(b.long), func(s indexdb.Status) any { return s.Head }),
		"snapshot": about("Names the records as they are now, for the argument at of records.",
			read(must(gql.String), nil, func(r *run, _ indexdb.Status, _ args) (any, error) { return r.Snapshot() })),
	})
	world := b.fixed("World", gql.Fields{
		"address":     get(must(b.address), func(w *indexdb.World) any { return w.Address.Hex() }),
		"name":        get(must(gql.String), func(w *indexdb.World) any { return w.Name }),
		"creator":     get(must(b.address), func(w *indexdb.World) any { return w.Creator.Hex() }),
		"blockNumber": get(must(b.long), func(w *indexdb.World) any { return w.Block }),
		"isDefault":   read(must(gql.Boolean), nil, func(r *run, w *indexdb.World, _ args) (any, error) { return w == r.Default, nil }),
	})
	b.query["status"] = get(must(status), func(v *indexdb.View) any { return v.Status })
	b.query["worlds"] = about("Oldest first.", get(must(many(world)), func(v *indexdb.View) any { return v.Worlds }))
	b.query["world"] = about("The one that this request is about.", read(must(world), nil, func(r *run, _ any, _ args) (any, error) {
		if len(r.Worlds) == 0 {
			return nil, fmt.Errorf("%w yet", indexdb.ErrNoWorld)
		}
		return r.World, nil
	}))
	b.addModels()
	b.addSystems()
	b.addResources()
}

func (b *builder) addModels() {
	type column struct {
		abitype.Member
		key bool
	}
	member := b.fixed("Member", gql.Fields{
		"name": about("Its path, such as vec.x.", get(must(gql.String), func(c column) any { return c.Name })),
		"type": get(must(gql.String), func(c column) any { return c.Type.String() }),
		"key":  get(must(gql.Boolean), func(c column) any { return c.key }),
		"variants": get(many(gql.String), func(c column) any {
			if variants := c.Type.Innermost().Variants; variants != nil {
				return variants
			}
			return nil
		}),
	})
	holders := func(writers bool) *gql.Field {
		return read(must(many(b.address)), nil, func(r *run, m *indexdb.Model, _ args) (any, error) {
			return holdersOf(r.World, client.ModelResource(m.Name), writers), nil
		})
	}
	generated := func(name func(modelNames) string) *gql.Field {
		return read(must(gql.String), nil, func(r *run, m *indexdb.Model, _ args) (any, error) {
			if names, ok := r.schema.names[m.Name]; ok {
				return name(names), nil
			}
			return nil, fmt.Errorf("the world no longer has the model %s", m.Name)
		})
	}
	b.define(b.model, gql.Fields{
		"id":           get(must(gql.ID), func(m *indexdb.Model) any { return m.Name }),
		"name":         get(must(gql.String), func(m *indexdb.Model) any { return m.Name }),
		"classAddress": get(must(b.address), func(m *indexdb.Model) any { return m.Class.Hex() }),
		"version":      about("Counts its registrations, from 1.", get(must(gql.Int), func(m *indexdb.Model) any { return m.Version })),
		"indexed":      get(must(gql.Boolean), func(m *indexdb.Model) any { return m.Indexed }),
		"sqlTable":     get(must(gql.String), func(m *indexdb.Model) any { return m.SQLName() }),
		"graphqlType":  generated(func(n modelNames) string { return n.object.Name }),
		"graphqlField": generated(func(n modelNames) string { return n.field }),
		"owners":       holders(false),
		"writers":      holders(true),
		"members": about("Keys, then fields, with structs flattened.", get(must(many(member)), func(m *indexdb.Model) any {
			return append(
				each(abitype.Flatten(m.Keys), func(key abitype.Member) any { return column{key, true} }),
				each(abitype.Flatten(m.Fields), func(field abitype.Member) any { return column{field, false} })...)
		})),
		"count": about("Of its records.", read(must(b.long), nil, func(r *run, m *indexdb.Model, _ args) (any, error) {
			records, err := r.Records(m.Name, nil, indexdb.Order{})
			if err != nil {
				return nil, err
			}
			return records.Count()
		})),
	})
	b.query["model"] = about("By name.", read(b.model, params{"id": must(gql.ID)}, func(r *run, _ any, a args) (any, error) {
		return r.World.Model(a.text("id")), nil
	}))
	b.query["models"] = paged(b, b.model, nil, func(r *run, _ any, _ args) (*indexdb.List[*indexdb.Model], error) {
		return indexdb.ListOf(r.View, r.World.Models), nil
	})
}

func holdersOf(w *indexdb.World, resource client.Resource, writers bool) (accounts []string) {
	for _, p := range w.Permissions {
		if client.Resource(p.Resource) == resource && p.Writer == writers {
			accounts = append(accounts, p.Account.Hex())
		}
	}
	return accounts
}

func (b *builder) addSystems() {
	system := b.fixed("System", gql.Fields{
		"address":      get(must(b.address), func(s *indexdb.System) any { return s.Address.Hex() }),
		"classAddress": get(must(b.address), func(s *indexdb.System) any { return s.Class.Hex() }),
		"name": about("Null until it is described.", get(gql.String, func(s *indexdb.System) any {
			if s.Name == "" {
				return nil
			}
			return s.Name
		})),
		"abi": get(b.json, func(s *indexdb.System) any {
			if abi := json.RawMessage(strings.ToValidUTF8(s.ABI, "\uFFFD")); json.Valid(abi) {
				return abi
			}
			return nil
		}),
		"owners": read(must(many(b.address)), nil, func(r *run, s *indexdb.System, _ args) (any, error) {
			return holdersOf(r.World, client.SystemResource(s.Address), false), nil
		}),
		"writes": about("The models that it is a writer of.", read(must(many(gql.String)), nil, func(r *run, s *indexdb.System, _ args) (any, error) {
			var models []string
			for _, p := range r.World.Permissions {
				if p.Writer && p.Account == s.Address {
					models = append(models, client.Resource(p.Resource).String())
				}
			}
			return models, nil
		})),
	})
	b.query["systems"] = get(must(many(system)), func(v *indexdb.View) any { return v.World.Systems })
}

func resourceFields[S any](resource func(S) common.Hash) gql.Fields {
	describe := func(r *run, source S) (kind, name string) {
		switch id := client.Resource(resource(source)); id {
		case client.Resource{}:
			return "world", r.World.Address.Hex()
		case client.SystemResource(common.BytesToAddress(id[:])):
			return "system", id.String()
		default:
			return "model", id.String()
		}
	}
	return gql.Fields{
		"resourceKind": about("world, model or system.", read(must(gql.String), nil, func(r *run, source S, _ args) (any, error) {
			kind, _ := describe(r, source)
			return kind, nil
		})),
		"resource": about("A model's name, or an address.", read(must(gql.String), nil, func(r *run, source S, _ args) (any, error) {
			_, name := describe(r, source)
			return name, nil
		})),
	}
}

func (b *builder) addResources() {
	roles := map[bool]string{false: "owner", true: "writer"}
	permission := b.fixed("Permission", resourceFields(func(p indexdb.Permission) common.Hash { return p.Resource }))
	b.define(permission, gql.Fields{
		"role":    about("owner or writer.", get(must(gql.String), func(p indexdb.Permission) any { return roles[p.Writer] })),
		"account": get(must(b.address), func(p indexdb.Permission) any { return p.Account.Hex() }),
	})
	metadata := b.fixed("Metadata", resourceFields(func(m indexdb.Metadata) common.Hash { return m.Resource }))
	b.define(metadata, gql.Fields{
		"id":  get(must(gql.ID), func(m indexdb.Metadata) any { return m.Resource.Hex() }),
		"uri": get(must(gql.String), func(m indexdb.Metadata) any { return m.URI }),
	})
	b.query["permissions"] = get(must(many(permission)), func(v *indexdb.View) any { return v.World.Permissions })
	b.query["metadatas"] = paged(b, metadata, nil, func(r *run, _ any, _ args) (*indexdb.List[indexdb.Metadata], error) {
		return indexdb.ListOf(r.View, r.World.Metadata), nil
	})
}
