package graphql

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
	"github.com/tatami/tatami/world/abitype"
)

func (b *builder) addHistory() {
	b.addChanges()
	b.addEvents()
	b.addTransactions()
}

func originFields[S any](b *builder, origin func(S) indexdb.Origin) gql.Fields {
	return gql.Fields{
		"blockNumber":     get(must(b.long), func(s S) any { return origin(s).Block }),
		"transactionHash": get(b.bytes, func(s S) any { return hashOrNull(origin(s).Transaction) }),
		"createdAt":       get(must(b.dateTime), func(s S) any { return dateTime(origin(s).Time) }),
	}
}

func (b *builder) addChanges() {
	record := func(r *indexdb.Record) any {
		if r == nil {
			return nil
		}
		return r.JSON()
	}
	kinds := map[indexdb.ChangeKind]string{indexdb.Set: "set", indexdb.FieldSet: "field", indexdb.Deleted: "delete"}
	b.define(b.change, originFields(b, func(c *indexdb.Change) indexdb.Origin { return c.Origin }))
	b.define(b.change, gql.Fields{
		"id":       get(must(gql.ID), func(c *indexdb.Change) any { return c.ID }),
		"model":    get(must(gql.String), func(c *indexdb.Change) any { return c.Model.Name }),
		"entityId": get(must(gql.ID), func(c *indexdb.Change) any { return c.Entity.Hex() }),
		"keys":     get(must(many(gql.String)), func(c *indexdb.Change) any { return c.Keys }),
		"kind":     about("set, field or delete.", get(must(gql.String), func(c *indexdb.Change) any { return kinds[c.Kind] })),
		"before":   get(b.json, func(c *indexdb.Change) any { return record(c.Before) }),
		"after":    get(b.json, func(c *indexdb.Change) any { return record(c.After) }),
	})
	b.query["changes"] = about("Every write to a record, for replays.", paged(b, b.change,
		params{"entity": gql.ID, "model": gql.String, "transaction": gql.ID, "direction": b.direction},
		func(r *run, _ any, a args) (*indexdb.List[*indexdb.Change], error) {
			entity, badEntity := a.hash("entity")
			tx, badTx := a.hash("transaction")
			if err := errors.Join(badEntity, badTx); err != nil {
				return nil, err
			}
			return r.Changes(indexdb.ChangeFilter{Entity: entity, Transaction: tx, Model: a.text("model"), OldestFirst: a["direction"] == false})
		}))
}

func (b *builder) addEvents() {
	b.define(b.event, originFields(b, func(e *indexdb.Event) indexdb.Origin { return e.Origin }))
	b.define(b.event, gql.Fields{
		"id":     get(must(gql.ID), func(e *indexdb.Event) any { return e.ID }),
		"system": get(must(b.address), func(e *indexdb.Event) any { return e.System.Hex() }),
		"data":   get(must(b.bytes), func(e *indexdb.Event) any { return hexutil.Encode(e.Data) }),
		"keys": about("Its selector, then what it indexes.", get(must(many(b.bytes)), func(e *indexdb.Event) any {
			return each(slices.Collect(slices.Chunk(e.Keys, common.HashLength)), func(key []byte) any { return hexutil.Encode(key) })
		})),
		"name": read(gql.String, nil, func(r *run, e *indexdb.Event, _ args) (any, error) {
			name, _ := decodeEvent(r.World, e)
			return name, nil
		}),
		"args": about("Decoded by its system's ABI, if that has it.", read(b.json, nil, func(r *run, e *indexdb.Event, _ args) (any, error) {
			_, values := decodeEvent(r.World, e)
			return values, nil
		})),
	})
	b.query["events"] = paged(b, b.event, params{"keys": many(gql.String), "system": b.address}, func(r *run, _ any, a args) (*indexdb.List[*indexdb.Event], error) {
		keys, badKeys := a.keys("keys")
		system, badSystem := a.system(r.World)
		if err := errors.Join(badKeys, badSystem); err != nil {
			return nil, err
		}
		return r.Events(indexdb.EventFilter{Keys: keys, System: system})
	})
}

// system reads an address, or the name of one of a world's systems. It returns nil if the argument was not given.
func (a args) system(w *indexdb.World) (*common.Address, error) {
	if a["system"] == nil {
		return nil, nil
	}
	for _, system := range w.Systems {
		if system.Name != "" && strings.EqualFold(system.Name, a.text("system")) {
			return &system.Address, nil
		}
	}
	address, err := abitype.Type{Kind: abitype.Address}.ValueOf(a["system"])
	if err != nil {
		return nil, fmt.Errorf("system: no system has that name, and %w", err)
	}
	return new(address.(common.Address)), nil
}

// decodeEvent returns nulls for an event that its system's ABI does not explain.
func decodeEvent(w *indexdb.World, e *indexdb.Event) (name, values any) {
	system := w.System(e.System)
	if system == nil {
		return nil, nil
	}
	entry, found := abitype.Find(system.Events(), e.Keys[:common.HashLength])
	inputs, err := entry.UnpackEvent(e.Keys[common.HashLength:], e.Data)
	if !found || err != nil {
		return nil, nil
	}
	return entry.Name, abitype.Tuple(entry.Inputs).JSON(inputs)
}

func (b *builder) addTransactions() {
	b.define(b.transaction, originFields(b, func(tx *indexdb.Transaction) indexdb.Origin { return tx.Origin }))
	b.define(b.transaction, gql.Fields{
		"id":              get(must(gql.ID), func(tx *indexdb.Transaction) any { return tx.Transaction.Hex() }),
		"transactionHash": get(must(b.bytes), func(tx *indexdb.Transaction) any { return tx.Transaction.Hex() }),
		"senderAddress":   get(must(b.address), func(tx *indexdb.Transaction) any { return tx.From.Hex() }),
		"nonce":           get(must(b.bigInt), func(tx *indexdb.Transaction) any { return strconv.FormatUint(tx.Nonce, 10) }),
		"calldata":        get(must(b.bytes), func(tx *indexdb.Transaction) any { return hexutil.Encode(tx.Data) }),
		"to": get(b.address, func(tx *indexdb.Transaction) any {
			if tx.To == nil {
				return nil
			}
			return tx.To.Hex()
		}),
		"changes": about("Oldest first.", paged(b, b.change, nil, func(r *run, tx *indexdb.Transaction, _ args) (*indexdb.List[*indexdb.Change], error) {
			return r.Changes(indexdb.ChangeFilter{Transaction: &tx.Transaction, OldestFirst: true})
		})),
		"events": about("Oldest first.", paged(b, b.event, nil, func(r *run, tx *indexdb.Transaction, _ args) (*indexdb.List[*indexdb.Event], error) {
			return r.Events(indexdb.EventFilter{Transaction: &tx.Transaction, OldestFirst: true})
		})),
	})
	b.query["transactions"] = about("Those in which the world logged something.", paged(b, b.transaction, nil,
		func(r *run, _ any, _ args) (*indexdb.List[*indexdb.Transaction], error) { return r.Transactions(), nil }))
	b.query["transaction"] = read(b.transaction, params{"hash": must(gql.ID)}, func(r *run, _ any, a args) (any, error) {
		hash, err := a.hash("hash")
		if err != nil {
			return nil, err
		}
		return r.Transaction(*hash)
	})
}
