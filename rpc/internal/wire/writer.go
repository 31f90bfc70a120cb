package wire

import (
	"encoding/json"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/fjl/jsonw"
)

// writer adds members to JSON objects. Blocks, receipts and logs are most of
// what the node sends, so they are written without reflection.
type writer struct{ *jsonw.Buffer }

// encode runs write on a buffer of about the size that it will need.
func encode(size int, write func(writer)) json.RawMessage {
	w := writer{jsonw.NewBuffer(size)}
	write(w)
	return w.Output()
}

func (w writer) bytes(key string, v []byte)     { w.Key(key); w.HexBytes(v) }
func (w writer) quantity(key string, v uint64)  { w.Key(key); w.HexUint64(v) }
func (w writer) big(key string, v *big.Int)     { w.Key(key); w.HexBigInt(v) }
func (w writer) number(key string, v uint64)    { w.Key(key); w.Uint64(v) }
func (w writer) text(key, v string)             { w.Key(key); w.String(v) }
func (w writer) null(key string)                { w.Key(key); w.Null() }
func (w writer) hash(key string, v common.Hash) { w.bytes(key, v[:]) }

func (w writer) object(key string, members func()) { w.Key(key); w.Object(members) }

func (w writer) address(key string, v *common.Address) {
	if v == nil {
		w.null(key)
		return
	}
	w.bytes(key, v[:])
}

func (w writer) hashes(key string, list []common.Hash) {
	w.Key(key)
	w.Array(func() {
		for i := range list {
			w.HexBytes(list[i][:])
		}
	})
}

// objects writes an array that holds one object for each item.
func objects[T any](w writer, items []T, members func(T)) {
	w.Array(func() {
		for _, item := range items {
			w.Object(func() { members(item) })
		}
	})
}

// Hex encodes bytes.
func Hex(data []byte) json.RawMessage {
	return encode(2*len(data)+4, func(w writer) { w.HexBytes(data) })
}

// List encodes an array of values that are already encoded.
func List(items []json.RawMessage) json.RawMessage {
	size := 2
	for _, item := range items {
		size += len(item) + 1
	}
	return encode(size, func(w writer) {
		w.Array(func() {
			for _, item := range items {
				w.RawValue(item)
			}
		})
	})
}

// CallResult encodes the outcome of one call of eth_callMany.
func CallResult(output []byte, failure error) json.RawMessage {
	return encode(2*len(output)+16, func(w writer) {
		w.Object(func() {
			if failure != nil {
				w.text("error", failure.Error())
			} else {
				w.bytes("value", output)
			}
		})
	})
}
