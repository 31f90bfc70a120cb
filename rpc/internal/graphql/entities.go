package graphql

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// addRecords adds the way to query a model whose name is only known at run time.
func (b *builder) addRecords() {
	b.define(b.record, gql.Fields{
		"model":           get(must(gql.String), func(r *indexdb.Record) any { return r.Model.Name }),
		"entityId":        get(must(gql.ID), func(r *indexdb.Record) any { return r.Entity.Hex() }),
		"entity":          b.entityOfRecord(),
		"value":           get(must(b.json), func(r *indexdb.Record) any { return r.JSON() }),
		"decoded":         b.decodedMessage(),
		"packedKeys":      b.packed("The keys of a StoreSetRecord log for it.", func(keys, _ []byte) []byte { return keys }),
		"packedFields":    b.packed("The values of a StoreSetRecord log for it.", func(_, fields []byte) []byte { return fields }),
		"updatedAt":       get(must(b.dateTime), func(r *indexdb.Record) any { return dateTime(r.Time) }),
		"transactionHash": get(b.bytes, func(r *indexdb.Record) any { return hashOrNull(r.Transaction) }),
	})
	operators := map[string]any{}
	for _, operator := range indexdb.Operators(abitype.Type{Kind: abitype.String}) {
		operators[string(operator)] = string(operator)
	}
	condition := b.input("World__Condition", gql.Fields{
		"field": {Type: gql.String, Description: "A member's path, such as vec.x."},
		"op":    {Type: b.enumeration("World__Operator", operators), Description: "EQ unless given."},
		"value": {Type: b.json},
	})
	condition.Fields["or"] = &gql.Field{Type: many(many(condition)), Description: "In place of the others: lists of conditions, of which one must hold."}
	order := b.input("World__Order", gql.Fields{
		"field":     {Type: must(gql.String)},
		"direction": {Type: b.direction, Description: "ASC unless given."},
	})
	choosing := params{"model": must(gql.String), "keyPrefix": many(gql.String), "where": many(condition), "order": order, "at": gql.String}
	b.query["records"] = about("Any model's records, as JSON. With at, as they were at a status's snapshot.", paged(b, b.record, choosing, listRecords))
	b.connectionOf(b.entity) // reserves its type names before a model can take them
}

func listRecords(r *run, _ any, a args) (*indexdb.List[*indexdb.Record], error) {
	if a["at"] != nil {
		if a["where"] != nil || a["order"] != nil || a["offset"] != nil {
			return nil, errors.New("at cannot be used with where, order or offset")
		}
		return r.RecordsAt(a.text("at"), a.text("model"), a.texts("keyPrefix"))
	}
	conditions, err := r.KeyPrefix(a.text("model"), a.texts("keyPrefix"))
	if conditions = append(conditions, recordConditions(a["where"], &err)...); err != nil {
		return nil, err
	}
	return r.Records(a.text("model"), conditions, a.order())
}

// packed returns a field for the keys or the fields of a record, as a log has them.
func (b *builder) packed(description string, choose func(keys, fields []byte) []byte) *gql.Field {
	return about(description, read(must(b.bytes), nil, func(_ *run, r *indexdb.Record, _ args) (any, error) {
		keys, fields, err := r.Packed()
		return hexutil.Encode(choose(keys, fields)), err
	}))
}

// recordConditions reads a list of World__Condition. It sets malformed if one of them is.
func recordConditions(where any, malformed *error) (conditions []indexdb.Condition) {
	list, _ := where.([]any)
	for _, given := range list {
		switch c := args(given.(map[string]any)); {
		case c["or"] != nil && len(c) == 1:
			or := alternatives(c["or"], func(inner any) []indexdb.Condition { return recordConditions(inner, malformed) })
			conditions = append(conditions, indexdb.Condition{Or: or})
		case c["or"] == nil && c["field"] != nil && c["value"] != nil:
			conditions = append(conditions, indexdb.Condition{Field: c.text("field"), Operator: cmp.Or(indexdb.Operator(c.text("op")), indexdb.Equal), Value: c["value"]})
		default:
			*malformed = errors.New("a condition needs a field and a value, or else only an or")
		}
	}
	return conditions
}

func (b *builder) entityOfRecord() *gql.Field {
	return read(must(b.entity), nil, func(r *run, record *indexdb.Record, _ args) (any, error) { return r.Entity(record.Entity) })
}

func (b *builder) addEntities(unionName string, models []*gql.Type) {
	if len(models) == 0 {
		models = []*gql.Type{b.record} // a union cannot be empty
	}
	names := b.names
	union := gql.Union(unionName, models, func(record any) *gql.Type { return names[record.(*indexdb.Record).Model.Name].object })
	b.define(b.entity, gql.Fields{
		"id":        get(must(gql.ID), func(e *indexdb.Entity) any { return e.ID.Hex() }),
		"keys":      get(must(many(gql.String)), func(e *indexdb.Entity) any { return e.Keys }),
		"deleted":   about("It has no record left.", get(must(gql.Boolean), func(e *indexdb.Entity) any { return len(e.Records) == 0 })),
		"createdAt": get(must(b.dateTime), func(e *indexdb.Entity) any { return dateTime(e.Created) }),
		"updatedAt": get(must(b.dateTime), func(e *indexdb.Entity) any { return dateTime(e.Updated) }),
		"modelNames": get(must(many(gql.String)), func(e *indexdb.Entity) any {
			return each(e.Records, func(r *indexdb.Record) any { return r.Model.Name })
		}),
		"models": get(must(many(union)), func(e *indexdb.Entity) any {
			// A subscriber may be shown a record of a model that a rewind has since removed.
			return slices.DeleteFunc(slices.Clone(e.Records), func(r *indexdb.Record) bool { return names[r.Model.Name].object == nil })
		}),
		"records": about("The same as models, as JSON.", get(must(many(b.record)), func(e *indexdb.Entity) any { return e.Records })),
		"history": paged(b, b.change, params{"model": gql.String, "direction": b.direction}, func(r *run, e *indexdb.Entity, a args) (*indexdb.List[*indexdb.Change], error) {
			return r.Changes(indexdb.ChangeFilter{Entity: &e.ID, Model: a.text("model"), OldestFirst: a["direction"] == false})
		}),
	})
	b.query["entity"] = about("Null once it has no record.", read(b.entity, params{"id": must(gql.ID)}, func(r *run, _ any, a args) (any, error) {
		id, err := a.hash("id")
		if err != nil {
			return nil, err
		}
		e, err := r.Entity(*id)
		if e == nil || len(e.Records) == 0 {
			return nil, err
		}
		return e, err
	}))
	b.query["entities"] = about("In keys, * stands for exactly one key.", paged(b, b.entity, params{"keys": many(gql.String), "keyPrefix": many(gql.String)},
		func(r *run, _ any, a args) (*indexdb.List[*indexdb.Entity], error) {
			if a["keyPrefix"] != nil && a["keys"] != nil {
				return nil, errors.New("give only one of keys and keyPrefix")
			} else if a["keyPrefix"] != nil {
				prefix, err := a.keys("keyPrefix")
				return r.EntitiesByPrefix(prefix), err
			}
			keys, err := a.keys("keys")
			return r.Entities(keys), err
		}))
}

func (a args) keys(name string) (indexdb.KeyPattern, error) { return indexdb.ParseKeys(a.texts(name)) }

func (a args) texts(name string) (texts []string) {
	for _, text := range a.list(name) {
		texts = append(texts, text.(string))
	}
	return texts
}

// isRoomMessage reports whether a model is the rooms' own, or an upgrade of it.
func isRoomMessage(m *indexdb.Model) bool {
	return m.Name == "RoomMessage" && slices.ContainsFunc(rooms.Models(), func(own schema.Model) bool {
		return own.Name == m.Name && schema.CheckUpgrade(own, m.Model) == nil
	})
}

func (b *builder) decodedMessage() *gql.Field {
	type part struct {
		Type  string          `json:"type"`
		Value json.RawMessage `json:"value"`
	}
	return about("A room's message, by its types. Null if it does not fit them.", read(b.json, nil, func(_ *run, r *indexdb.Record, _ args) (any, error) {
		if !isRoomMessage(r.Model) {
			return nil, nil
		}
		member := func(name string) abitype.Value {
			return r.Values[slices.IndexFunc(r.Model.Members(), func(m abitype.Member) bool { return m.Name == name })]
		}
		var codes []uint8
		for _, code := range member("types").([]abitype.Value) {
			codes = append(codes, uint8(code.(*big.Int).Uint64()))
		}
		members, values, fits := schema.DecodeMessage(member("message").([]byte), codes)
		if !fits {
			return nil, nil
		}
		parts := make([]part, len(members))
		for i, m := range members {
			parts[i] = part{m.Type.String(), m.Type.JSON(values[i])}
		}
		encoded, err := json.Marshal(parts)
		return json.RawMessage(encoded), err
	}))
}
