package indexdb

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
	"github.com/tatami/tatami/internal/limit"
)

const (
	// These bound the memory of one row, which is built before any other limit can look at it.
	maxCellBytes, maxColumns = 4 << 20, 256
	// maxTemporaryBytes bounds the files in which one query sorts and groups.
	maxTemporaryBytes = 64 << 20
	// A wide integer's column has two beside it, whose names end in these: its digits as text, and a floating-point number.
	exactSuffix, roundedSuffix = ".exact", ".rounded"
)

var errOnlyReads = errors.New("only queries that read are allowed")

// namedModels returns the models that a query may read.
func namedModels(models []*Model, tokens sqltext.Tokens) []*Model {
	names := map[string]bool{}
	for _, t := range tokens {
		if t.IsName() {
			names[strings.ToLower(t.Text)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(models), func(m *Model) bool { return !names[strings.ToLower(m.SQLName())] })
}

// asksForRounded reports whether a query names a rounded column. Only such a query has them.
func asksForRounded(tokens sqltext.Tokens) bool {
	return slices.ContainsFunc(tokens, func(t sqltext.Token) bool {
		return t.IsName() && strings.HasSuffix(strings.ToLower(t.Text), roundedSuffix)
	})
}

// answer is the JSON of a user's query, as it is built.
type answer struct {
	limits  Config
	columns []string
	rows    int
	out     []byte
}

func (a *answer) add(cells []any) error {
	if a.rows == a.limits.QueryRows {
		return limit.SQLRows.Errorf("the query returns more than %d rows", a.rows)
	}
	a.out = append(a.out, "[,"[min(a.rows, 1)], '{')
	a.rows++
	for i, cell := range cells {
		if i > 0 {
			a.out = append(a.out, ',')
		}
		if a.out = appendCell(append(appendCell(a.out, a.columns[i]), ':'), cell); len(a.out)+len("}]") > a.limits.QueryBytes {
			return limit.ReplyBytes.Errorf("the query returns more than %d bytes", a.limits.QueryBytes)
		}
	}
	a.out = append(a.out, '}')
	return nil
}

func (a *answer) json() json.RawMessage {
	if a.rows == 0 {
		return json.RawMessage("[]")
	}
	return append(a.out, ']')
}

// integerCell returns digits as an int64 if they fit one, and else as they are.
func integerCell(digits string) any {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n
	}
	return digits
}

// appendCell writes as a string any number that a JavaScript client would not read exactly.
func appendCell(out []byte, cell any) []byte {
	switch v := cell.(type) {
	case []byte:
		cell = hexutil.Encode(v)
	case int64:
		if v >= 1<<53 || v <= -1<<53 {
			cell = strconv.FormatInt(v, 10)
		}
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			cell = fmt.Sprint(v)
		}
	}
	encoded, _ := json.Marshal(cell) // all that is left encodes
	return append(out, encoded...)
}
