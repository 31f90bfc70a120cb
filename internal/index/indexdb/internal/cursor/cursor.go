// Package cursor writes places in lists as text, and reads them back. It keeps no state.
package cursor

import (
	"encoding/base64"
	"errors"
	"hash/crc32"
	"math"

	"github.com/ethereum/go-ethereum/rlp"
)

var ErrForeign = errors.New("the cursor is not from this list in this order")

// Place is a row's id and, if its list is ordered by a column, its cell there: an int64 or a string. It stays
// valid when the row changes or goes.
type Place struct {
	ID   int64
	Cell any
}

// List names the list that a cursor belongs to. Column is empty if only ids order it.
type List struct {
	Table, Column string
	Integer       bool // the column's cells are
}

type stored struct {
	List       uint32
	ID, Number uint64
	Text       string
}

func (l List) Format(p Place) string {
	number, _ := p.Cell.(int64)
	text, _ := p.Cell.(string)
	list := crc32.ChecksumIEEE([]byte(l.Table + " " + l.Column))
	encoded, _ := rlp.EncodeToBytes(stored{list, uint64(p.ID), uint64(number), text}) // these always encode
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// Parse returns nil for no cursor. It takes only what Format could have written, and an id that has a successor.
func (l List) Parse(text string) (*Place, error) {
	if text == "" {
		return nil, nil
	}
	var s stored
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || rlp.DecodeBytes(encoded, &s) != nil || s.ID >= math.MaxInt64 {
		return nil, ErrForeign
	}
	p := Place{ID: int64(s.ID)}
	if l.Column != "" && l.Integer {
		p.Cell = int64(s.Number)
	} else if l.Column != "" {
		p.Cell = s.Text
	}
	if l.Format(p) != text {
		return nil, ErrForeign
	}
	return &p, nil
}
