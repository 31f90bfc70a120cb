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
func (w writer) null(key string)                { w.Key(key); w.Null() }
func (w writer) hash(key string, v common.Hash) { w.bytes(key, v[:]) }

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
