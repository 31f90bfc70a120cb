package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// Record is what a model holds for one entity.
type Record struct {
	Model schema.Model
	// Keys and Fields have a value for each of the model's.
	Keys, Fields []abitype.Value
}

// String returns the keys and fields as in {player: 0xf39F…, vec: {x: 11, y: 10}}.
func (r Record) String() string {
	return abitype.Tuple(r.Model.Members()).Format(slices.Concat(r.Keys, r.Fields))
}

// MarshalJSON returns an object of the keys and fields. See [abitype.Type.JSON].
func (r Record) MarshalJSON() ([]byte, error) {
	return abitype.Tuple(r.Model.Members()).JSON(slices.Concat(r.Keys, r.Fields)), nil
}

// Entity reads a record. One that was never set reads as zeros.
func (w *World) Entity(ctx context.Context, model schema.Model, keys ...any) (Record, error) {
	keys, packed, err := pack(model, model.Keys, keys)
	if err != nil {
		return Record{}, err
	}
	data, err := callOne[[]byte](ctx, w.Contract, "entity", model.Name, packed)
	if err != nil {
		return Record{}, err
	}
	fields, err := schema.UnpackRecord(model.Fields, data)
	if err != nil {
		return Record{}, fmt.Errorf("model %s: the record does not fit the schema: %w", model.Name, err)
	}
	return Record{model, keys, fields}, nil
}

// Entities returns the keys of all the records of an indexed model. It reads them in pages: use [Client.At] where
// records may be deleted meanwhile.
func (w *World) Entities(ctx context.Context, model schema.Model) ([][]abitype.Value, error) {
	return list(ctx, w, "entities", func(keys abitype.Value) ([]abitype.Value, error) {
		return schema.UnpackRecord(model.Keys, keys.([]byte))
	}, model.Name)
}

// SetEntity writes a record, given a value for each key and each field.
func (w *World) SetEntity(ctx context.Context, model schema.Model, keys, fields []any) (*types.Receipt, error) {
	_, packedKeys, err := pack(model, model.Keys, keys)
	if err != nil {
		return nil, err
	}
	_, packedFields, err := pack(model, model.Fields, fields)
	if err != nil {
		return nil, err
	}
	return w.Send(ctx, "setEntity", model.Name, packedKeys, packedFields)
}

// SetField writes one field of a record. A struct's member is named by its path, as in "vec.x".
func (w *World) SetField(ctx context.Context, model schema.Model, keys []any, field string, value any) (*types.Receipt, error) {
	fields := abitype.Flatten(model.Fields)
	i := slices.IndexFunc(fields, func(m abitype.Member) bool { return m.Name == field })
	if i < 0 {
		return nil, fmt.Errorf("model %s has no field %q: it has %s", model.Name, field, abitype.Tuple(fields))
	}
	_, packedKeys, err := pack(model, model.Keys, keys)
	if err != nil {
		return nil, err
	}
	_, packedValue, err := pack(model, fields[i:i+1], []any{value})
	if err != nil {
		return nil, err
	}
	return w.Send(ctx, "setField", model.Name, packedKeys, i, packedValue)
}

// DeleteEntity deletes a record.
func (w *World) DeleteEntity(ctx context.Context, model schema.Model, keys ...any) (*types.Receipt, error) {
	_, packed, err := pack(model, model.Keys, keys)
	if err != nil {
		return nil, err
	}
	return w.Send(ctx, "deleteEntity", model.Name, packed)
}

func pack(model schema.Model, members []abitype.Member, args []any) (values []abitype.Value, packed []byte, err error) {
	if values, err = abitype.ValuesOf(members, args); err != nil {
		return nil, nil, fmt.Errorf("model %s: %w", model.Name, err)
	}
	packed, err = schema.PackRecord(members, values)
	return values, packed, err
}
