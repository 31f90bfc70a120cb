package indexdb

import (
	"database/sql/driver"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
)

// SQLite's integers have 64 bits, and it rounds larger ones without a word. So a wide integer's column is one of two
// things. In a plain query, which only shows it, orders by it and compares it with whole numbers, it is text that
// collates as a number, and is exact at any size. In any other it is an integer, and a value that does not fit is an error.

// wideQuery is how a query uses the wide integers of the models that it names.
type wideQuery struct {
	tokens  sqltext.Tokens
	names   map[string]string // of wide columns and their aliases, by their lower case
	example string            // one that the query names, if any
	plain   bool
	quoted  map[int]string  // the tokens of whole numbers that must become text
	shown   map[string]bool // the answer's columns that are wide, beyond names, in lower case and without spaces
}

func errRounding(what, name string) error {
	return fmt.Errorf("%s, which SQLite would round. A single SELECT can show %[2]s, order by it and compare it with whole numbers, "+
		"exactly. For more, use %[3]s, its digits as text, or %[4]s, a floating-point number",
		what, quote(name), quote(name+exactSuffix), quote(name+roundedSuffix))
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

// wideColumns returns what a view has for a wide integer.
func wideColumns(name string, plain, rounded bool) string {
	value := quote(name)
	if !plain {
		value = fmt.Sprintf("CAST(CASE WHEN length(%[1]s) < 19 THEN %[1]s ELSE _int64(%[1]s, %[2]s) END AS INTEGER)", value, literal(name))
	}
	columns := fmt.Sprintf("%s AS %s, %[2]s AS %s", value, quote(name), quote(name+exactSuffix))
	if rounded {
		columns += fmt.Sprintf(", CAST(%s AS REAL) AS %s", quote(name), quote(name+roundedSuffix))
	}
	return columns
}

func readWideQuery(query string, tokens sqltext.Tokens, models []*Model) (*wideQuery, error) {
	q := &wideQuery{tokens: tokens, names: map[string]string{}, quoted: map[int]string{}, shown: map[string]bool{}}
	texts := map[string]bool{}
	for _, m := range models {
		for _, column := range m.columns {
			if name := strings.ToLower(column.Name); isWide(column.Type) {
				q.names[name] = column.Name
			} else if !isInteger(column.Type) {
				texts[name] = true
			}
		}
	}
	q.plain = len(q.names) > 0 && tokens[0].Is("select") && !tokens[1:].Has("select", "values")
	for name := range q.names {
		q.plain = q.plain && !texts[name]
	}
	plainQuoted, afterFrom, namesExact := map[int]string{}, false, false
	for i, t := range tokens {
		name := strings.ToLower(t.Text)
		afterFrom = afterFrom || t.Is("from") && t.Depth == 0
		if base := q.names[strings.TrimSuffix(name, exactSuffix)]; !t.IsName() || base == "" || tokens.At(i+1).Is(".", "(") {
			continue
		} else if q.example = base; q.names[name] == "" {
			if namesExact = true; !q.compared(i, q.quoted) && q.computed(i) {
				return nil, errRounding("the query computes with text", base)
			}
		} else if !q.listed(query, i) && !q.joinedBy(i) && (!afterFrom || !q.compared(i, plainQuoted)) {
			q.plain = false
		}
	}
	for i, text := range plainQuoted {
		if q.plain {
			q.quoted[i] = text
		}
	}
	for i, t := range tokens {
		if _, quoted := q.quoted[i]; namesExact && !quoted && t.Kind == sqltext.Number && !strings.Contains(t.Text, ".") && !asksForRounded(tokens) {
			if _, tooLarge := integerCell(t.Text).(string); tooLarge {
				return nil, errRounding("the query has "+t.Text+" without quotes", q.example)
			}
		}
	}
	return q, nil
}

// start returns the first token of the column whose name is at i, which may follow that of its table.
func (q *wideQuery) start(i int) int {
	if q.tokens.At(i - 1).Is(".") {
		return i - 2
	}
	return i
}

// within returns the tokens around a column, and around any of some functions whose whole argument it is.
func (q *wideQuery) within(i int, functions ...string) (before, after int) {
	before, after = q.start(i)-1, i+1
	if q.tokens.At(before).Is("(") && q.tokens.At(after).Is(")") && q.tokens.At(before-1).Is(functions...) {
		return before - 2, after + 1
	}
	return before, after
}

// listed reports whether a column is a whole item of the SELECT, GROUP BY or ORDER BY.
func (q *wideQuery) listed(query string, i int) bool {
	before, after := q.within(i, "min", "max", "count")
	first, next := q.tokens.At(before+1), q.tokens.At(after)
	switch {
	case q.tokens.At(before).Is("as"):
		return first.Depth == 0
	case first.Is("count") && after > i+1:
		return true
	case first.Depth > 0 || !q.tokens.At(before).Is("select", "distinct", ",", "by") || q.tokens.At(before-1).Is("is", "not"),
		after > i+1 && q.tokens.Has("group", "having"): // the result of min or max does not collate as a number
		return false
	case next.Is("as"):
		q.names[strings.ToLower(q.tokens.At(after+1).Text)] = q.example
		return true
	}
	q.shown[squeezed(query[first.Start:q.tokens[after-1].End])] = true
	return next.Kind == sqltext.None || next.Is(",", "from", "asc", "desc", "nulls", "having", "order", "limit")
}

func squeezed(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

// joinedBy reports whether a column is in the list of a USING.
func (q *wideQuery) joinedBy(i int) bool {
	for q.tokens.At(i - 1).Is(",") {
		i -= 2
	}
	return q.tokens.At(i-1).Is("(") && q.tokens.At(i-2).Is("using")
}

var comparisons = []string{"=", "==", "<>", "!=", "<", "<=", ">", ">="}

// compared reports whether a column is one side of a whole condition, whose other is whole numbers or another wide
// column. If so, it notes in quoted what the numbers must become.
func (q *wideQuery) compared(i int, quoted map[int]string) bool {
	before, at := q.start(i)-1, i+1
	if q.tokens.At(before).Is(comparisons...) && q.isWide(before-1) { // it is the other side, and the first one decides
		return true
	}
	if !q.tokens.At(before).Is("where", "on", "having", "when", "and", "or", "not", "(") {
		return false
	}
	numbers := map[int]string{}
	take := func(texts ...string) bool {
		is := q.tokens.At(at).Is(texts...)
		if is {
			at++
		}
		return is
	}
	number := func() bool {
		sign := ""
		if take("-") {
			sign, numbers[at-1] = "-", ""
		}
		t := q.tokens.At(at)
		n, whole := new(big.Int).SetString(sign+t.Text, 10)
		numbers[at], at = literal(n.String()), at+1
		return whole && (t.Kind == sqltext.Number || t.Kind == sqltext.String) && (q.tokens.At(at).Kind != sqltext.Word || q.tokens[at].Start > t.End)
	}
	var ok bool
	switch take("not"); {
	case take(comparisons...):
		if q.tokens.At(at + 1).Is(".") {
			at += 2
		}
		if ok = q.isWide(at); ok {
			at++
		} else {
			ok = number()
		}
	case take("between"):
		ok = number() && take("and") && number()
	case take("in") && take("("):
		for ok = number(); ok && take(","); {
			ok = number()
		}
		ok = ok && take(")")
	}
	if next := q.tokens.At(at); !ok || next.Kind == sqltext.Symbol && !next.Is(")", ",") || next.Is("collate") {
		return false
	}
	for token, text := range numbers {
		quoted[token] = text
	}
	return true
}

func (q *wideQuery) isWide(i int) bool {
	t := q.tokens.At(i)
	return t.IsName() && q.names[strings.ToLower(t.Text)] != ""
}

// computed reports whether a column of digits is used in arithmetic.
func (q *wideQuery) computed(i int) bool {
	if _, after := q.within(i, "sum", "total", "avg", "abs", "round"); after > i+1 {
		return true
	}
	before, after := q.within(i, "min", "max")
	return q.tokens.At(before).Is("+", "-", "*", "/", "%") || q.tokens.At(after).Is("+", "-", "*", "/", "%")
}

// cell returns a cell of the answer as a number if it is a wide integer, and refuses one that has been rounded.
func (q *wideQuery) cell(column string, cell any, rounded bool) (any, error) {
	switch v := cell.(type) {
	case string:
		if name, _, _ := strings.Cut(strings.ToLower(column), ":"); q.plain && (q.names[name] != "" || q.shown[squeezed(name)]) {
			return integerCell(v), nil
		}
	case float64:
		if q.example != "" && !rounded && math.Abs(v) >= 1<<53 {
			return nil, errRounding(fmt.Sprintf("%s is about %.3g", quote(column), v), q.example)
		}
	}
	return cell, nil
}
