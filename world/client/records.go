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

// Has reports whether there is a record, even if it holds only zeros. A world of version 1 cannot tell, and is
// refused.
func (w *World) Has(ctx context.Context, model schema.Model, keys ...any) (bool, error) {
	_, packed, err := pack(model, model.Keys, keys)
	if err != nil {
		return false, err
	}
	if err := w.RequireVersion(ctx, 2, "telling a record of zeros from none"); err != nil {
		return false, err
	}
	return callOne[bool](ctx, w.Contract, "has", model.Name, packed)
}

// Field reads one field of a record, named as for [World.SetField].
func (w *World) Field(ctx context.Context, model schema.Model, keys []any, field string) (abitype.Value, error) {
	f, err := findField(model, keys, field)
	if err != nil {
		return nil, err
	}
	data, err := callOne[[]byte](ctx, w.Contract, "field", f.args()...)
	if err != nil {
		return nil, err
	}
	return f.unpack(f.Type, data)
}

// SetField writes one field of a record. A struct's member is named by its path, as in "vec.x".
func (w *World) SetField(ctx context.Context, model schema.Model, keys []any, field string, value any) (*types.Receipt, error) {
	f, err := findField(model, keys, field)
	if err != nil {
		return nil, err
	}
	data, err := f.pack(f.Type, value)
	if err != nil {
		return nil, err
	}
	return w.Send(ctx, "setField", f.args(data)...)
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

// fieldOf is one field of one record.
type fieldOf struct {
	abitype.Member
	model  string
	keys   []byte
	number int
}

func findField(model schema.Model, keys []any, path string) (f fieldOf, err error) {
	f.model = model.Name
	if f.number, f.Member, err = model.Field(path); err == nil {
		_, f.keys, err = pack(model, model.Keys, keys)
	}
	return f, err
}

// args returns the arguments with which the world's functions name the field, and then the rest.
func (f fieldOf) args(rest ...any) []any { return append([]any{f.model, f.keys, f.number}, rest...) }

// pack and unpack take the type of the field, or of its elements.
func (f fieldOf) pack(t abitype.Type, given any) ([]byte, error) {
	value, err := t.ValueOf(given)
	if err != nil {
		return nil, fmt.Errorf("model %s: %s: %w", f.model, f.Name, err)
	}
	return t.Pack(value)
}

func (f fieldOf) unpack(t abitype.Type, data []byte) (abitype.Value, error) {
	value, err := t.Unpack(data)
	if err != nil {
		return nil, fmt.Errorf("model %s: field %s does not fit the schema: %w", f.model, f.Name, err)
	}
	return value, nil
}
