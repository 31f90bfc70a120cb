package schema

import (
	"bytes"
	"fmt"

	"github.com/tatami/tatami/world/abitype"
)

// EncodeMessage returns the message and the type codes that a room's sendMessage takes, for one value of each
// type. Values are as [abitype.Type.ValueOf] takes them.
func EncodeMessage(types []abitype.Type, values []any) (message []byte, codes []uint8, err error) {
	members, codes := make([]abitype.Member, len(types)), make([]uint8, len(types))
	for i, t := range types {
		var ok bool
		if codes[i], ok = t.Code(); !ok {
			return nil, nil, fmt.Errorf("a room's message cannot hold a %s: ERC-7566 has no code for it", t)
		}
		members[i].Type = t
	}
	if values, err = abitype.ValuesOf(members, values); err != nil {
		return nil, nil, err
	}
	message, err = abitype.Pack(members, values)
	return message, codes, err
}

// DecodeMessage reads a room's message by its type codes, and returns a nameless member for each value. A room
// does not check that the two agree. Where the message is not exactly abi.encode of such values, the result is
// one value of type bytes, the whole message, and fits is false.
func DecodeMessage(message []byte, codes []uint8) (members []abitype.Member, values []abitype.Value, fits bool) {
	raw := func() ([]abitype.Member, []abitype.Value, bool) {
		return []abitype.Member{{Type: abitype.Type{Kind: abitype.Bytes}}}, []abitype.Value{message}, false
	}
	if len(codes) > len(message)/32 {
		return raw()
	}
	members = make([]abitype.Member, len(codes))
	for i, code := range codes {
		if members[i].Type, fits = abitype.TypeOfCode(code); !fits {
			return raw()
		}
	}
	values, err := abitype.Unpack(members, message)
	if err != nil {
		return raw()
	}
	if packed, err := abitype.Pack(members, values); err != nil || !bytes.Equal(packed, message) {
		return raw()
	}
	return members, values, true
}
