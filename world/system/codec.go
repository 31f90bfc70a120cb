package system

import (
	"fmt"
	"reflect"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

// Pack is abi.encode of Go values, one for each member. With [Unpack], [EncodeRecord] and [DecodeRecord], it lets
// a game's clients and tests use the types of its systems.
func Pack(members []abitype.Member, values ...any) ([]byte, error) {
	return gotype.Pack(members, values...)
}

// Unpack is abi.decode into variables, one for each member.
func Unpack(members []abitype.Member, data []byte, pointers ...any) error {
	return gotype.Unpack(members, data, pointers...)
}

// EncodeRecord returns the arguments of the world's setEntity for a model's struct, or a pointer to one.
func EncodeRecord(record any) (model string, keys, values []byte, err error) {
	m, v, err := modelOf(record)
	if err != nil {
		return "", nil, nil, err
	}
	if keys, err = m.Keys.Pack(v); err == nil {
		values, err = m.Values.Pack(v)
	}
	return m.Schema.Name, keys, values, err
}

// DecodeRecord stores what the world's entity function returned in a model's struct, and leaves its keys alone.
func DecodeRecord[M any](values []byte, record *M) error {
	m, v, err := modelOf(record)
	if err != nil {
		return err
	}
	return m.Values.Unpack(values, v)
}

func modelOf(record any) (*gotype.Model, reflect.Value, error) {
	v := reflect.Indirect(reflect.ValueOf(record))
	if !v.IsValid() {
		return nil, v, fmt.Errorf("a record is a model's struct, not %#v", record)
	}
	model, err := gotype.ModelOf(v.Type())
	return model, v, err
}
