package indexdb

import (
	"database/sql/driver"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
)

// SQLite's integers have 64 bits, and it rounds larger ones without a word. So a wide integer's column is one of two
// things. In a query that only shows it, orders by it and compares it, it is text that collates as a number, and is exact
// at any size. In any other it is an integer, and a value that does not fit is an error. The column of its digits is
// decided in the same way, apart from it.

// wideQuery is how a query uses the wide integers of the models that it names.
type wideQuery struct {
	numbers, digits *wideUse
	example         string // a wide column that the query names, if any
	rounded         bool   // the query asks for a rounded column
}

func readWideQuery(query string, tokens sqltext.Tokens, models []*Model) *wideQuery {
	q := &wideQuery{rounded: asksForRounded(tokens)}
	text := &wideText{query: query, tokens: tokens, places: tokens.Places(), integers: map[string]bool{}, texts: map[string]bool{}}
	numbers, digits, spelt := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, m := range models {
		for _, column := range m.columns {
			switch name := strings.ToLower(column.Name); {
			case isWide(column.Type):
				numbers[name], digits[name+exactSuffix], spelt[name] = true, true, column.Name
				text.integers[name], text.integers[name+exactSuffix], text.integers[name+roundedSuffix] = true, true, true
			case isInteger(column.Type) && len(column.Type.Variants) == 0:
				text.integers[name] = true
			default:
				text.texts[name] = true
			}
		}
	}
	for i, t := range tokens {
		name := strings.ToLower(t.Text)
		if base := spelt[strings.TrimSuffix(name, exactSuffix)]; base != "" && t.IsName() {
			q.example = base
		}
		if tokens.At(i - 1).Is("as") { // an alias may be anything
			delete(text.integers, name)
		}
	}
	q.numbers, q.digits = text.uses(numbers, false), text.uses(digits, true)
	return q
}

// rewrites returns what must take the place of some tokens.
func (q *wideQuery) rewrites() map[int]string {
	all := q.numbers.rewrites()
	maps.Copy(all, q.digits.rewrites())
	return all
}

// columns returns what a view has for a wide integer. A nil query stands for one that computes with it.
func (q *wideQuery) columns(name string) string {
	number := fmt.Sprintf("CAST(CASE WHEN length(%[1]s) < 19 THEN %[1]s ELSE _int64(%[1]s, %[2]s) END AS INTEGER)", quote(name), literal(name))
	digits, rounded := quote(name), ""
	if q != nil && !q.digits.asText {
		digits = number
	}
	if q != nil && q.numbers.asText {
		number = quote(name)
	}
	if q != nil && q.rounded {
		rounded = fmt.Sprintf(", CAST(%s AS REAL) AS %s", quote(name), quote(name+roundedSuffix))
	}
	return number + " AS " + quote(name) + ", " + digits + " AS " + quote(name+exactSuffix) + rounded
}

// wideAsInt64 is the SQL function _int64(digits, the column's name).
func wideAsInt64(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	digits, _ := args[0].(string)
	name, _ := args[1].(string)
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, errRounding("the query computes with "+digits, name)
	}
	return n, nil
}

func errRounding(what, name string) error {
	return fmt.Errorf("%s, which SQLite would round. A query that only shows %[2]s, orders by it and compares it with whole numbers "+
		"is exact at any size. For more, use %[3]s, its digits as text, or %[4]s, a floating-point number",
		what, quote(name), quote(name+exactSuffix), quote(name+roundedSuffix))
}

// cell gives a cell of the answer its column's type, whichever form the query ran with, and refuses one that has been rounded.
func (q *wideQuery) cell(column string, cell any) (any, error) {
	name := plainName(column)
	switch v := cell.(type) {
	case string:
		if q.numbers.asText && q.numbers.names[name] {
			return integerCell(v), nil
		}
	case int64:
		if !q.digits.asText && q.digits.names[name] && !q.numbers.names[name] {
			return strconv.FormatInt(v, 10), nil
		}
	case float64: // it may look like an exact amount
		if q.example != "" && !q.rounded && math.Abs(v) >= 1<<53 {
			return nil, errRounding(fmt.Sprintf("%s is about %.3g, a floating-point number", quote(column), v), q.example)
		}
	}
	return cell, nil
}
