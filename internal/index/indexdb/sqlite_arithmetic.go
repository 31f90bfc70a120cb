package indexdb

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
)

// When integer arithmetic passes 2^63, SQLite goes on in floating point without a word. So a user's query is rewritten
// to compute with the functions here, which give what SQLite's operators give, and an error where those would round.

func checkedQuery(query string) (string, error) {
	checked, tooLarge, err := sqltext.CheckArithmetic(query)
	if err == nil && tooLarge != "" {
		err = errOverflow(tooLarge)
	}
	return checked, err
}

func errOverflow(what string) error {
	return fmt.Errorf("%.200s does not fit 64 bits, which SQLite would round. To compute in floating point, write a number with a point, "+
		"as in 1.0 * x, or use the column that a wide integer such as gold has beside it, %s", what, quote("gold"+roundedSuffix))
}

func registerArithmetic(d *sqlite.Driver) (err error) {
	for _, name := range []string{sqltext.CheckedInteger, sqltext.CheckedNumber} {
		err = errors.Join(err, d.RegisterDeterministicScalarFunction(name, 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			n := numberOf(args[0])
			if n.kind == tooLarge || name == sqltext.CheckedInteger && n.kind != integer && math.Abs(n.float) >= 1<<63 {
				return nil, errOverflow(n.String())
			}
			return args[0], nil
		}))
	}
	for operator, name := range sqltext.CheckedOperators {
		err = errors.Join(err, d.RegisterDeterministicScalarFunction(name, 2, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			if args[0] == nil || args[1] == nil {
				return nil, nil
			}
			return compute(operator, numberOf(args[0]), numberOf(args[1]))
		}))
	}
	return err
}

type numberKind int

const (
	integer numberKind = iota
	floating
	exponential // a whole number that is written as in 1e18, and is floating-point to SQLite
	tooLarge    // digits that do not fit 64 bits
)

// number is an operand. Whole is set only for an integer, and text only for what was text.
type number struct {
	kind  numberKind
	whole int64
	float float64
	text  string
}

var numberPrefix = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)

// numberOf reads a value as SQLite's operators do: text counts as the number that it begins with, or as 0.
func numberOf(value driver.Value) number {
	var text string
	switch v := value.(type) {
	case int64:
		return number{kind: integer, whole: v, float: float64(v)}
	case float64:
		return number{kind: floating, float: v}
	case nil:
		return number{}
	case string:
		text = v
	case []byte:
		text = string(v)
	}
	text = numberPrefix.FindString(strings.TrimLeft(text, " \t\n\v\f\r"))
	n := number{kind: floating, text: text}
	n.float, _ = strconv.ParseFloat(text, 64) // which gives 0 for no number, and infinity for a huge one
	whole, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err == nil || text == "":
		n.kind, n.whole = integer, whole
	case !strings.ContainsAny(text, ".eE"):
		n.kind = tooLarge
	case !strings.Contains(text, ".") && n.float == math.Trunc(n.float) && n.float != 0 && !math.IsInf(n.float, 0):
		n.kind = exponential
	}
	return n
}

func (n number) String() string {
	if n.kind == integer {
		return strconv.FormatInt(n.whole, 10)
	} else if n.text == "" {
		return fmt.Sprint(n.float)
	}
	return n.text
}

// compute applies one of [sqltext.CheckedOperators].
func compute(operator string, a, b number) (driver.Value, error) {
	var result driver.Value
	exact := true
	switch {
	case operator == "<<":
		result, exact = shift(a, b)
	case operator == "/" && b.float == 0:
	case a.kind == integer && b.kind == integer:
		result, exact = computeIntegers(operator, a.whole, b.whole)
	default:
		float := computeFloats(operator, a.float, b.float)
		if !math.IsNaN(float) {
			result = float
		}
		switch {
		case a.kind == floating || b.kind == floating: // the query has asked for floating point
		case a.kind == tooLarge || b.kind == tooLarge:
			exact = false
		case operator != "/" && a.kind != b.kind:
			exact = isExact(operator, a, b, float)
		}
	}
	if !exact {
		return nil, errOverflow(fmt.Sprint(a, " ", operator, " ", b))
	}
	return result, nil
}

func computeIntegers(operator string, a, b int64) (result int64, fits bool) {
	switch operator {
	case "+":
		return a + b, (a+b > a) == (b > 0)
	case "-":
		return a - b, (a-b < a) == (b > 0)
	case "*":
		return a * b, b == 0 || a*b/b == a && (a != math.MinInt64 || b != -1)
	}
	return a / b, a != math.MinInt64 || b != -1
}

func computeFloats(operator string, a, b float64) float64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	return a / b
}

// isExact reports whether a floating-point result is the very sum, difference or product of two whole numbers.
func isExact(operator string, a, b number, result float64) bool {
	x, xOK := new(big.Rat).SetString(a.String())
	y, yOK := new(big.Rat).SetString(b.String())
	if !xOK || !yOK || math.IsInf(result, 0) {
		return false
	}
	apply := map[string]func(x, y *big.Rat) *big.Rat{"+": x.Add, "-": x.Sub, "*": x.Mul}[operator]
	return apply(x, y).Cmp(new(big.Rat).SetFloat64(result)) == 0
}

// shift is a << b, which drops the operands' fractions, and goes to the right if b is negative.
func shift(a, b number) (result int64, fits bool) {
	for _, n := range []*number{&a, &b} {
		if n.kind != integer {
			if math.Abs(n.float) >= 1<<63 {
				return 0, false
			}
			n.whole = int64(n.float)
		}
	}
	if b.whole < 0 {
		return a.whole >> -max(b.whole, -64), true
	}
	return a.whole << b.whole, a.whole<<b.whole>>b.whole == a.whole
}
