package gotype

import (
	"fmt"
	"math/big"
	"reflect"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/world/abitype"
)

// binding converts between one Go type and the values of one schema type. Package abitype checks what get returns,
// and has checked what set takes.
type binding struct {
	get func(reflect.Value) abitype.Value
	set func(reflect.Value, abitype.Value) error
}

// bind goes by shape alone. Any Go integer stands for any integer type: each value is checked as it passes.
func bind(t reflect.Type, to abitype.Type) (binding, error) {
	kind := t.Kind()
	switch {
	case kind == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		return bindPointer(t, to)
	case to.Kind == abitype.Bool && kind == reflect.Bool:
		return binding{
			func(v reflect.Value) abitype.Value { return v.Bool() },
			func(v reflect.Value, value abitype.Value) error { v.SetBool(value.(bool)); return nil },
		}, nil
	case to.Kind == abitype.String && kind == reflect.String:
		return binding{
			func(v reflect.Value) abitype.Value { return v.String() },
			func(v reflect.Value, value abitype.Value) error { v.SetString(value.(string)); return nil },
		}, nil
	case to.Kind == abitype.Address && kind == reflect.Array && t.ConvertibleTo(addressType):
		return binding{
			func(v reflect.Value) abitype.Value { return common.Address(arrayBytes(v)) },
			func(v reflect.Value, value abitype.Value) error {
				copy(v.Bytes(), value.(common.Address).Bytes())
				return nil
			},
		}, nil
	case to.Kind == abitype.FixedBytes && kind == reflect.Array && holdsBytes(t) && t.Len() == to.Size:
		return binding{
			func(v reflect.Value) abitype.Value { return arrayBytes(v) },
			func(v reflect.Value, value abitype.Value) error { copy(v.Bytes(), value.([]byte)); return nil },
		}, nil
	case to.Kind == abitype.Bytes && kind == reflect.Slice && holdsBytes(t):
		return binding{
			func(v reflect.Value) abitype.Value { return v.Bytes() },
			func(v reflect.Value, value abitype.Value) error {
				if v.SetZero(); len(value.([]byte)) > 0 {
					v.SetBytes(value.([]byte))
				}
				return nil
			},
		}, nil
	case (to.Kind == abitype.Int || to.Kind == abitype.Uint) && isInteger(t):
		return bindInteger(t), nil
	case to.Kind == abitype.Enum && kind == reflect.Uint8:
		return binding{
			func(v reflect.Value) abitype.Value { return uint8(v.Uint()) },
			func(v reflect.Value, value abitype.Value) error { v.SetUint(uint64(value.(uint8))); return nil },
		}, nil
	case to.Kind == abitype.Enum && isInteger(t):
		return bindEnum(bindInteger(t)), nil
	case to.Kind == abitype.Array && (kind == reflect.Slice || kind == reflect.Array && t.Len() == to.Size && to.Size > 0):
		return bindList(t, to)
	case to.Kind == abitype.Struct && kind == reflect.Struct:
		return bindStruct(t, to)
	}
	return binding{}, fmt.Errorf("a Go %s cannot stand for %s", t, to)
}

func arrayBytes(v reflect.Value) []byte {
	out := make([]byte, v.Len())
	reflect.Copy(reflect.ValueOf(out), v)
	return out
}

// bindPointer reads nil as zero, and always sets a new value, so that what the old pointer shared stays as it is.
func bindPointer(t reflect.Type, to abitype.Type) (binding, error) {
	elem, err := bind(t.Elem(), to)
	return binding{
		func(v reflect.Value) abitype.Value {
			if v.IsNil() {
				return to.Zero()
			}
			return elem.get(v.Elem())
		},
		func(v reflect.Value, value abitype.Value) error {
			v.Set(reflect.New(t.Elem()))
			return elem.set(v.Elem(), value)
		},
	}, err
}

func isInteger(t reflect.Type) bool {
	return t == bigType || t == uint256Type || t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64
}

func bindInteger(t reflect.Type) binding {
	var get func(reflect.Value) abitype.Value
	var set func(reflect.Value, *big.Int) (fits bool)
	switch {
	case t == bigType:
		get = func(v reflect.Value) abitype.Value { return new(v.Interface().(big.Int)) }
		set = func(v reflect.Value, n *big.Int) bool { v.Set(reflect.ValueOf(n).Elem()); return true }
	case t == uint256Type:
		get = func(v reflect.Value) abitype.Value { return new(v.Interface().(uint256.Int)).ToBig() }
		set = func(v reflect.Value, n *big.Int) bool {
			return n.Sign() >= 0 && !v.Addr().Interface().(*uint256.Int).SetFromBig(n)
		}
	case reflect.Zero(t).CanInt():
		get = func(v reflect.Value) abitype.Value { return big.NewInt(v.Int()) }
		set = func(v reflect.Value, n *big.Int) bool {
			v.SetInt(n.Int64())
			return n.IsInt64() && v.Int() == n.Int64()
		}
	case isEnum(t):
		count := len(reflect.New(t).Interface().(enum).Variants())
		get = func(v reflect.Value) abitype.Value { return new(big.Int).SetUint64(v.Uint()) }
		set = func(v reflect.Value, n *big.Int) bool {
			v.SetUint(n.Uint64())
			return n.IsUint64() && n.Uint64() < uint64(count)
		}
	default:
		get = func(v reflect.Value) abitype.Value { return new(big.Int).SetUint64(v.Uint()) }
		set = func(v reflect.Value, n *big.Int) bool {
			v.SetUint(n.Uint64())
			return n.IsUint64() && v.Uint() == n.Uint64()
		}
	}
	return binding{get, func(v reflect.Value, value abitype.Value) error {
		if !set(v, value.(*big.Int)) {
			return fmt.Errorf("%v does not fit a Go %s", value, t)
		}
		return nil
	}}
}

func bindEnum(integer binding) binding {
	return binding{
		func(v reflect.Value) abitype.Value {
			n := integer.get(v).(*big.Int)
			if n.Sign() < 0 || n.BitLen() > 8 {
				return n // no enum's value, so packing refuses it
			}
			return uint8(n.Uint64())
		},
		func(v reflect.Value, value abitype.Value) error {
			return integer.set(v, big.NewInt(int64(value.(uint8))))
		},
	}
}

func bindList(t reflect.Type, to abitype.Type) (binding, error) {
	elem, err := bind(t.Elem(), *to.Elem)
	return binding{
		func(v reflect.Value) abitype.Value {
			values := make([]abitype.Value, v.Len())
			for i := range values {
				values[i] = elem.get(v.Index(i))
			}
			return values
		},
		func(v reflect.Value, value abitype.Value) error {
			values := value.([]abitype.Value)
			if v.SetZero(); t.Kind() == reflect.Slice && len(values) > 0 {
				v.Set(reflect.MakeSlice(t, len(values), len(values)))
			}
			for i := range values {
				if err := elem.set(v.Index(i), values[i]); err != nil {
					return fmt.Errorf("item %d: %w", i, err)
				}
			}
			return nil
		},
	}, err
}

func bindStruct(t reflect.Type, to abitype.Type) (binding, error) {
	sources := storedFields(t)
	if len(sources) != len(to.Members) {
		return binding{}, fmt.Errorf("a Go %s has %d fields, and %s has %d", t, len(sources), to, len(to.Members))
	}
	fields, err := newFields(to.Members, sources)
	return binding{
		func(v reflect.Value) abitype.Value { return fields.tuple.get(fields.of(v)) },
		func(v reflect.Value, value abitype.Value) error {
			return fields.tuple.set(fields.of(v), value.([]abitype.Value))
		},
	}, err
}

// storedFields returns the fields of a struct that stand for members.
func storedFields(t reflect.Type) (fields []reflect.StructField) {
	for f := range t.Fields() {
		if f.IsExported() && f.Tag.Get("tatami") != "-" {
			fields = append(fields, f)
		}
	}
	return fields
}
