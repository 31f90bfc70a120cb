package index

import (
	"encoding/base64"
	"errors"
	"hash/crc32"
	"math"

	"github.com/ethereum/go-ethereum/rlp"
)

// ErrCursor is the answer to a cursor that the list did not give out.
var ErrCursor = errors.New("the cursor is not from this list in this order")

// place is a position in a list: a row's id and, if the list is ordered by a column, its cell. It stays valid
// when the row changes or goes.
type place struct {
	id   int64
	cell any
}

type storedCursor struct {
	List   uint32
	ID     uint64
	Number uint64
	Text   string
}

func (o ordering) fingerprint() uint32 { return crc32.ChecksumIEEE([]byte(o.table + " " + o.column)) }

func (o ordering) cursor(p place) string {
	number, _ := p.cell.(int64)
	text, _ := p.cell.(string)
	encoded, _ := rlp.EncodeToBytes(storedCursor{o.fingerprint(), uint64(p.id), uint64(number), text}) // these always encode
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// parseCursor returns nil for no cursor.
func (o ordering) parseCursor(cursor string) (*place, error) {
	if cursor == "" {
		return nil, nil
	}
	var stored storedCursor
	encoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || rlp.DecodeBytes(encoded, &stored) != nil || stored.ID >= math.MaxInt64 {
		return nil, ErrCursor
	}
	p := place{id: int64(stored.ID)}
	if o.column != "" && o.integer {
		p.cell = int64(stored.Number)
	} else if o.column != "" {
		p.cell = stored.Text
	}
	if o.cursor(p) != cursor {
		return nil, ErrCursor
	}
	return &p, nil
}
