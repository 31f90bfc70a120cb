package indexdb

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
)

// This decides whether a query may have wide integers as text. It knows the uses that are safe, and takes any other for
// arithmetic, so a query that it does not understand is refused at worst, and never rounded.

// maxRenamings bounds the passes that follow aliases which are used before they are defined.
const maxRenamings = 4

var comparisons = []string{"=", "==", "<>", "!=", "<", "<=", ">", ">="}

// textFunctions take their arguments as text.
var textFunctions = strings.Fields(`length substr substring instr replace trim ltrim rtrim concat concat_ws group_concat string_agg
	json_object json_array json_group_array json_group_object`)

// wideText is a query, with the names of its models' columns in lower case.
type wideText struct {
	query           string
	tokens          sqltext.Tokens
	places          []sqltext.Place
	integers, texts map[string]bool
}

// wideUse is what a query does with some wide columns.
type wideUse struct {
	*wideText
	names    map[string]bool // theirs, and their aliases
	isDigits bool            // they are the columns of digits, which may also be used as text
	asText   bool            // every use is safe

	// safe has the tokens of the names, and the brackets of the subqueries, whose use has been found safe.
	safe map[int]bool
	// forText is what some tokens must become if the columns are text, and forIntegers if they are not.
	forText, forIntegers map[int]string
	byPosition           bool // a subquery's columns may be renamed by their position
}

func (t *wideText) uses(names map[string]bool, isDigits bool) *wideUse {
	u := &wideUse{wideText: t, names: names, isDigits: isDigits}
	compound := false
	for i, token := range t.tokens {
		joins := token.Is("union", "except", "intersect")
		compound = compound || joins
		u.byPosition = u.byPosition || joins && token.Depth > 0 || token.Is(")") && t.tokens.At(i+1).Is("as") && t.tokens.At(i+2).Is("(", "not", "materialized")
	}
	for range maxRenamings {
		known := len(names)
		if safe := u.scan(); len(names) == known {
			u.asText = safe && (isDigits || !compound) && !t.tokens.Has("range")
			break
		}
	}
	for name := range names {
		u.asText = u.asText && !t.texts[name]
	}
	return u
}

func (u *wideUse) rewrites() map[int]string {
	if u.asText {
		return u.forText
	}
	return u.forIntegers
}

// scan reports whether every use of the names is safe, and adds their aliases to them.
func (u *wideUse) scan() bool {
	u.safe, u.forText, u.forIntegers = map[int]bool{}, map[int]string{}, map[int]string{}
	all := true
	for i, t := range u.tokens {
		if before := u.tokens.At(i - 1); before.Is("select", "where", "on", "having", "when", "and", "or", "not", "(", ",") {
			u.condition(i)
		}
		if o, ok := u.operand(i); ok && !u.safe[o.name] && (u.listed(o) || u.passed(o)) {
			u.accept(o, "")
		}
		if t.Is("*") && u.tokens.At(i-1).Is("select", "distinct", "all", ",", ".") && len(u.names) > 0 {
			all = all && u.keepsNames(i)
		}
		all = all && (!u.isColumn(i, u.names) || u.safe[i])
	}
	return all
}

// plainName returns a column's name in lower case, less the number that SQLite adds to one that repeats.
func plainName(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), ":")
	return name
}

func (u *wideUse) isColumn(i int, names map[string]bool) bool {
	t := u.tokens.At(i)
	return t.IsName() && names[plainName(t.Text)] && !u.tokens.At(i+1).Is(".", "(")
}

// operand is the tokens from first to last, which are one of the columns, or its min or max.
type operand struct{ first, name, last int }

func (o operand) isAggregate() bool { return o.last > o.name }

// afterTable returns the token of a column's own name, which may follow that of its table.
func (u *wideUse) afterTable(i int) int {
	if u.tokens.At(i).IsName() && u.tokens.At(i+1).Is(".") {
		return i + 2
	}
	return i
}

// operand returns the one that begins at a token.
func (u *wideUse) operand(i int) (operand, bool) {
	if u.tokens.At(i).Is("min", "max") && u.tokens.At(i+1).Is("(") {
		name := u.afterTable(i + 2)
		return operand{i, name, name + 1}, u.isColumn(name, u.names) && u.tokens.At(name+1).Is(")") && !u.tokens.At(name+2).Is("over", "filter")
	}
	name := u.afterTable(i)
	return operand{i, name, name}, u.isColumn(name, u.names)
}

// accept notes that an operand is safe. The result of min or max does not by itself collate as a number.
func (u *wideUse) accept(o operand, suffix string) {
	if u.safe[o.name] = true; o.isAggregate() && u.forText[o.last] == "" {
		u.forText[o.first], u.forText[o.last] = "CAST("+u.tokens[o.first].Text, ") AS TEXT) COLLATE decimal"+suffix
	}
}

// listed reports whether an operand is a whole item of a SELECT or a BY, and notes the name that a SELECT gives it.
func (u *wideUse) listed(o operand) bool {
	clause, next := u.places[o.first].Clause, u.tokens.At(o.last+1)
	ends := func(t sqltext.Token) bool {
		return t.Kind == sqltext.None || t.Is(",", ")", "from", "having", "order", "limit", "union", "except", "intersect")
	}
	switch {
	case !u.tokens.At(o.first-1).Is("select", "distinct", "all", ",", "by"):
		return false
	case clause != "select":
		return clause == "by" && (ends(next) || next.Is("asc", "desc", "nulls", "window", "rows"))
	case !u.keepsNames(o.first):
		return false
	case ends(next) && o.isAggregate():
		name := u.query[u.tokens[o.first].Start:u.tokens[o.last].End]
		u.accept(o, " AS "+quote(name))
		u.names[plainName(name)] = true
		return true
	case ends(next):
		return true
	}
	alias := o.last + 1
	if next.Is("as") {
		alias++
	}
	name := u.tokens.At(alias)
	if !name.IsName() || name.Is("isnull", "notnull") || !ends(u.tokens.At(alias+1)) {
		return false
	}
	u.safe[alias], u.names[plainName(name.Text)] = true, true
	return true
}

// keepsNames reports whether the items of the SELECT that has a token can only be used by their names.
func (u *wideUse) keepsNames(i int) bool {
	open := u.places[i].Open
	if open < 0 || u.tokens.At(open-1).Is("exists") {
		return true
	}
	before := u.tokens.At(open - 1)
	isTable := before.Is("as", "materialized") || before.Is("from", "join", ",") && u.places[open].Clause == "from"
	return !u.byPosition && (isTable || u.safe[open])
}

// passed reports whether an operand is counted, joined by or tested for NULL, or is digits that are used as text.
func (u *wideUse) passed(o operand) bool {
	before, next := u.tokens.At(o.first-1), u.tokens.At(o.last+1)
	if o.isAggregate() && u.places[o.first].InAnswer { // rewriting it would rename the answer's column
		return false
	}
	if open := u.places[o.first].Open; open >= 0 && before.Is("(", ",", "distinct") && next.Is(")", ",", "order") {
		function := u.tokens.At(open - 1)
		return function.Is("count", "using") || u.isDigits && function.Is(textFunctions...)
	}
	if before.Is("|") && u.tokens.At(o.first-2).Is("|") {
		return u.isDigits
	}
	after := o.last + 2
	if next.Is("is") && u.tokens.At(after).Is("not") {
		after++
	} else if next.Is("not") {
		next = u.tokens.At(after)
	}
	isText := next.Is("like", "glob") || next.Is("|") && u.tokens.At(after).Is("|")
	return (before.Kind == sqltext.Word || before.Is("(", ",")) && !before.Is("is") &&
		(next.Is("is") && u.tokens.At(after).Is("null") || u.isDigits && isText)
}

// comparison is a condition as it is read.
type comparison struct {
	*wideUse
	at         int // the next token
	operands   []operand
	subqueries []int // their opening brackets
	// These are what its numbers must become beside text, and beside integers.
	quoted, unquoted map[int]string
}

// condition notes as safe the operands of a whole condition that begins at a token, if it compares them with each other,
// with whole numbers, or with columns of integers.
func (u *wideUse) condition(first int) {
	c := comparison{wideUse: u, at: first}
	if !c.value() {
		return
	}
	var ok bool
	switch c.take("not"); {
	case c.take(comparisons...):
		ok = c.subquery() || c.value()
	case len(c.operands) == 0:
	case c.take("between"):
		ok = c.value() && c.take("and") && c.value()
	case !c.take("in"):
	case c.subquery():
		ok = true
	case c.take("("):
		for ok = c.number(); ok && c.take(","); {
			ok = c.number()
		}
		ok = ok && c.take(")")
	}
	next, aggregates := u.tokens.At(c.at), slices.ContainsFunc(c.operands, operand.isAggregate)
	if !ok || len(c.operands) == 0 || next.Kind == sqltext.Symbol && !next.Is(")", ",") || next.Is("collate") {
		return
	}
	if u.isDigits && aggregates {
		maps.Copy(u.forIntegers, c.unquoted)
	}
	if u.places[first].InAnswer && (aggregates || len(c.quoted) > 0) { // rewriting them would rename the answer's column
		return
	}
	maps.Copy(u.forText, c.quoted)
	for _, o := range c.operands {
		u.accept(o, "")
	}
	for _, open := range c.subqueries {
		u.safe[open] = true
	}
}

func (c *comparison) take(texts ...string) bool {
	is := c.tokens.At(c.at).Is(texts...)
	if is {
		c.at++
	}
	return is
}

func (c *comparison) value() bool {
	if o, ok := c.operand(c.at); ok {
		c.operands, c.at = append(c.operands, o), o.last+1
		return true
	}
	if name := c.afterTable(c.at); c.isColumn(name, c.integers) && !c.isColumn(name, c.texts) {
		c.at = name + 1
		return true
	}
	return c.number()
}

// subquery takes one that gives only one of the columns, to compare another with.
func (c *comparison) subquery() bool {
	o, ok := c.operand(c.at + 2)
	if !ok || len(c.operands) == 0 || !c.tokens[c.at].Is("(") || !c.tokens[c.at+1].Is("select") || !c.tokens.At(o.last+1).Is("from") {
		return false
	}
	c.subqueries, c.at = append(c.subqueries, c.at), c.places[c.at].Close+1
	return true
}

// maxDigits is those of 2^256.
const maxDigits = 78

// number takes a whole number. SQLite makes text of one that fits 64 bits, and would round a larger one first.
func (c *comparison) number() bool {
	sign := ""
	if c.take("-") {
		sign = "-"
	}
	t, next := c.tokens.At(c.at), c.tokens.At(c.at+1)
	if t.Kind != sqltext.Number && (t.Kind != sqltext.String || sign != "") || len(t.Text) > maxDigits+1 || next.Kind == sqltext.Word && next.Start == t.End {
		return false
	}
	n, whole := new(big.Int).SetString(sign+t.Text, 10)
	if !whole {
		return false
	}
	if c.quoted == nil {
		c.quoted, c.unquoted = map[int]string{}, map[int]string{}
	}
	if t.Kind == sqltext.String {
		c.unquoted[c.at] = n.String()
	}
	if t.Kind == sqltext.String && t.Text != n.String() || t.Kind == sqltext.Number && n.BitLen() > 63 {
		if c.quoted[c.at] = literal(n.String()); sign != "" {
			c.quoted[c.at-1] = ""
		}
	}
	c.at++
	return true
}
