package graphql

import (
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
	"github.com/tatami/tatami/world/abitype"
)

// scalars are the custom ones. Resolvers give them as they go into JSON. As input they come through unread, for
// the type of the member that they are compared with to judge.
type scalars struct{ uint32, long, bigInt, address, bytes, enum, json, dateTime *gql.Type }

func newScalars() scalars {
	return scalars{
		uint32:   gql.Scalar("Uint32", "A number from 0 to 4294967295."),
		long:     gql.Scalar("Long", "A whole number that may pass 32 bits."),
		bigInt:   gql.Scalar("BigInt", "An integer as a decimal string. Input may also be a number, or hex."),
		address:  gql.Scalar("Address", "0x and 40 hex digits, with a checksum."),
		bytes:    gql.Scalar("Bytes", "0x and hex digits."),
		enum:     gql.Scalar("Enum", "The name of a variant. Input may also be its index."),
		json:     gql.Scalar("JSON", "Any JSON. Integers of more than 32 bits are strings."),
		dateTime: gql.Scalar("DateTime", "A block's time, as in RFC 3339."),
	}
}

// of returns the scalar of a type that is neither a struct nor an array.
func (s scalars) of(t abitype.Type) *gql.Type {
	switch {
	case t.Kind == abitype.Bool:
		return gql.Boolean
	case t.Kind == abitype.Uint && t.Size == 4:
		return s.uint32
	case t.IsJSONNumber():
		return gql.Int
	case t.Kind == abitype.Int, t.Kind == abitype.Uint:
		return s.bigInt
	case t.Kind == abitype.Address:
		return s.address
	case t.Kind == abitype.String:
		return gql.String
	case t.Kind == abitype.Enum:
		return s.enum
	}
	return s.bytes
}

func dateTime(unix uint64) string { return time.Unix(int64(unix), 0).UTC().Format(time.RFC3339) }

// hashOrNull is for a transaction's hash, which genesis lacks.
func hashOrNull(hash common.Hash) any {
	if hash == (common.Hash{}) {
		return nil
	}
	return hash.Hex()
}

// args are a field's arguments. One that was not given is absent.
type args map[string]any

func (a args) text(name string) string {
	text, _ := a[name].(string)
	return text
}

func (a args) list(name string) []any {
	list, _ := a[name].([]any)
	return list
}

// hash returns nil if the argument was not given.
func (a args) hash(name string) (*common.Hash, error) {
	if a[name] == nil {
		return nil, nil
	}
	hash := new(common.Hash)
	if hash.UnmarshalText([]byte(a.text(name))) != nil {
		return nil, fmt.Errorf("%s: %.80q is not 0x and 64 hex digits", name, a.text(name))
	}
	return hash, nil
}
