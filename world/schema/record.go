package schema

import (
	"github.com/tatami/tatami/world/abitype"
)

// PackRecord returns a model's keys or fields as the world takes them: with structs flattened.
func PackRecord(members []abitype.Member, values []abitype.Value) ([]byte, error) {
	flat, err := abitype.FlattenValues(members, values)
	if err != nil {
		return nil, err
	}
	return abitype.Pack(abitype.Flatten(members), flat)
}

// UnpackRecord is the inverse of [PackRecord]. It ignores fields beyond members, so it reads the records of a
// later version of the model.
func UnpackRecord(members []abitype.Member, data []byte) ([]abitype.Value, error) {
	flat, err := abitype.Unpack(abitype.Flatten(members), data)
	if err != nil {
		return nil, err
	}
	return abitype.NestValues(members, flat), nil
}
