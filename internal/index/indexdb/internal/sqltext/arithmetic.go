package sqltext

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// CheckedOperators names the function that [CheckArithmetic] calls in place of each operator that can overflow.
var CheckedOperators = map[string]string{"+": "_add", "-": "_subtract", "*": "_multiply", "/": "_divide", "<<": "_shift"}

// These name the functions through which [CheckArithmetic] passes a value that SQLite will read as an integer, and one
// that it will read as a number of either kind.
const (
	CheckedInteger = "_fits_integer"
	CheckedNumber  = "_fits_number"
)

// maxNesting bounds the brackets, signs and operators around one value. It is SQLite's own limit.
const maxNesting = 1000

var (
	// precedence has the binary operators that bind more tightly than a comparison, the loosest first.
	precedence = [][]string{{"&", "|", "<<", ">>"}, {"+", "-"}, {"*", "/", "%"}, {"||", "->", "->>"}}
	// reserved are the keywords that never begin a value, and may stand where one could.
	reserved = strings.Fields(`all and as between distinct else escape except from group having in intersect is join limit not on or
		order select then union using values when where`)
	comparing = strings.Fields(`= == <> != < <= > >= between and`)

	numberSyntax = regexp.MustCompile(`^(0[xX][\da-fA-F_]+|(\d[\d_]*(\.[\d_]*)?|\.\d[\d_]*)([eE][+-]?\d[\d_]*)?)`)
	smallSyntax  = regexp.MustCompile(`^\d{1,9}$`)
	// exponentSyntax is that of a whole number such as 1e18, which SQLite reads as floating-point.
	exponentSyntax = regexp.MustCompile(`^-?\d+[eE]\+?\d+$`)

	errBrackets = errors.New("put brackets around an IN, NOT or test for NULL that the query computes with")
	errSyntax   = errors.New("the query has an expression that is not complete")
	errNesting  = errors.New("the query's expressions are nested too deeply")
)

// CheckArithmetic rewrites a query that SQLite has compiled, so that its integer arithmetic goes through functions that
// can refuse to overflow. That may rename the columns of its answer. A whole number that SQLite would read as floating-point is given to
// them as text. If the query has one of over 63 bits that it does not merely compare, it is returned as tooLarge.
func CheckArithmetic(query string) (checked, tooLarge string, err error) {
	tokens, err := Scan(query, SQLite)
	if err != nil {
		return "", "", err
	}
	query = tokens.Rewrite(query, keptNames(query, tokens))
	if tokens, err = Scan(query, SQLite); err != nil {
		return "", "", err
	}
	tokens = joinTokens(query, tokens)
	a := arithmetic{query: query, tokens: tokens, places: tokens.Places()}
	checked = a.sequence()
	return checked, a.tooLarge, a.err
}

// keptNames gives an alias to each item of a SELECT that the query refers to by its text, as in "max(gold)".
func keptNames(query string, tokens Tokens) map[int]string {
	quoted, aliased, places := map[string]bool{}, map[int]string{}, tokens.Places()
	for _, t := range tokens {
		if t.Kind == QuotedName && strings.ContainsAny(t.Text, " ()+-*/%&|~<>=") {
			quoted[t.Text] = true
		}
	}
	for first := range tokens {
		if places[first].Clause != "select" || !tokens.At(first-1).Is("select", "distinct", "all", ",") || tokens[first].Is(")") {
			continue
		}
		last := max(first, places[first].Close)
		for last+1 < len(tokens) && places[last+1].Clause == "select" && !tokens[last+1].Is(",", ")", "distinct", "all", "select", "group", "order", "union", "except", "intersect") {
			last = max(last+1, places[last+1].Close)
		}
		if text := query[tokens[first].Start:tokens[last].End]; quoted[text] {
			aliased[last] = query[tokens[last].Start:tokens[last].End] + ` AS "` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
	}
	return aliased
}

// joinTokens makes one token of each number, blob and operator that [Scan] gives in parts.
func joinTokens(query string, tokens Tokens) (joined Tokens) {
	for i := 0; i < len(tokens); {
		t := tokens[i]
		rest := query[t.Start:]
		if t.Kind == Number || t.Is(".") {
			if number := numberSyntax.FindString(rest); number != "" {
				t.Kind, t.Text, t.End = Number, strings.ReplaceAll(number, "_", ""), t.Start+len(number)
			}
		} else if next := tokens.At(i + 1); t.Is("x") && next.Kind == String && next.Start == t.End {
			t.Kind, t.End = String, next.End
		}
		for _, operator := range []string{"||", "<<", ">>", "->", "->>"} {
			if strings.HasPrefix(rest, operator) {
				t.Text, t.End = operator, t.Start+len(operator)
			}
		}
		for joined = append(joined, t); i < len(tokens) && tokens[i].Start < t.End; {
			i++
		}
	}
	return joined
}

// arithmetic reads only as much grammar as shows where each operand begins and ends. Each method takes some tokens,
// and returns their new text.
type arithmetic struct {
	query    string
	tokens   Tokens
	places   []Place
	at       int
	nesting  int
	inList   bool // the innermost brackets are those of an IN
	tooLarge string
	err      error
}

func (a *arithmetic) peek(offset int) Token { return a.tokens.At(a.at + offset) }

func (a *arithmetic) take() string {
	t := a.peek(0)
	if t.Kind == None || t.Is("(", ")") { // brackets are only taken in pairs
		return a.fail(errSyntax)
	}
	a.at++
	return a.query[t.Start:t.End]
}

// fail ends the reading.
func (a *arithmetic) fail(err error) string {
	if a.at = len(a.tokens); a.err == nil {
		a.err = err
	}
	return ""
}

// sequence takes values and the keywords between them, up to a closing bracket, or one of ends after a value.
func (a *arithmetic) sequence(ends ...string) string {
	var parts []string
	// After a value a word is a keyword or an alias, though elsewhere it might name a column.
	for afterValue := false; ; {
		t, before := a.peek(0), a.peek(-1)
		switch {
		case t.Kind == None || t.Is(")") || afterValue && t.Is(ends...):
			return strings.Join(parts, " ")
		case afterValue && slices.ContainsFunc(precedence, func(operators []string) bool { return t.Is(operators...) }):
			return a.fail(errBrackets)
		case afterValue && t.Is("collate"):
			parts = append(parts, a.take(), a.take())
		case afterValue && t.Is("not", "isnull", "notnull", "null"):
			parts = append(parts, a.take())
		case before.Is("in"):
			parts, afterValue = append(parts, a.primary()), true
		case afterValue && t.Kind == Word || t.Is("by") && before.Is("order", "group", "partition") || !a.beginsValue():
			parts, afterValue = append(parts, a.take()), false
		default:
			first := a.at
			value := a.binary(0)
			if !a.isCompared(first) {
				a.use(value)
			}
			parts, afterValue = append(parts, value), true
		}
	}
}

func (a *arithmetic) beginsValue() bool {
	t := a.peek(0)
	return t.Is("(", "-", "+", "~") || t.Kind != None && t.Kind != Symbol && !t.Is(reserved...)
}

// isCompared reports whether the value just taken, which began at a token, is compared with something other than a number.
func (a *arithmetic) isCompared(first int) bool {
	return a.inList || a.tokens.At(first-1).Is(comparing...) && a.tokens.At(first-2).Kind != Number || a.peek(0).Is(comparing...) || a.peek(0).Is("not", "in")
}

func isTooLarge(value string) bool {
	if strings.TrimLeft(value, "-0123456789") != "" {
		return false
	}
	_, err := strconv.ParseInt(value, 10, 64)
	return errors.Is(err, strconv.ErrRange)
}

// use notes a value that is a whole number of over 63 bits.
func (a *arithmetic) use(value string) string {
	if isTooLarge(value) {
		a.tooLarge = value
	}
	return value
}

// binary takes operands that are joined by operators of a level of precedence, or a tighter one.
func (a *arithmetic) binary(level int) string {
	if level == len(precedence) {
		return a.unary()
	}
	left := a.binary(level + 1)
	for count := 0; a.peek(0).Is(precedence[level]...); count++ {
		if count == maxNesting {
			return a.fail(errNesting)
		}
		operator := a.take()
		right := a.binary(level + 1)
		switch {
		case operator != "<<" && smallSyntax.MatchString(left) && smallSyntax.MatchString(right): // a window's frame takes no call
			left += " " + operator + " " + right
		case CheckedOperators[operator] != "":
			left = call(CheckedOperators[operator], left, right)
		case level == len(precedence)-1:
			left = a.use(left) + " " + operator + " " + a.use(right)
		default:
			left = call(CheckedInteger, left) + " " + operator + " " + call(CheckedInteger, right)
		}
	}
	return left
}

func call(function string, operands ...string) string {
	for i, operand := range operands {
		if isTooLarge(operand) || function != CheckedInteger && exponentSyntax.MatchString(operand) {
			operands[i] = "'" + operand + "'"
		}
	}
	return function + "(" + strings.Join(operands, ", ") + ")"
}

// unary takes a value with its signs and its collation.
func (a *arithmetic) unary() (text string) {
	if a.nesting++; a.nesting > maxNesting {
		return a.fail(errNesting)
	}
	defer func() { a.nesting-- }()
	switch t := a.peek(0); {
	case !a.beginsValue():
		return a.fail(errBrackets)
	case t.Is("-") && a.peek(1).Kind == Number:
		text = a.take() + a.primary()
	case t.Is("-"):
		text = call(CheckedOperators[a.take()], "0", a.unary())
	case t.Is("~"):
		text = a.take() + call(CheckedInteger, a.unary())
	case t.Is("+"):
		text = a.take() + a.use(a.unary())
	default:
		text = a.primary()
	}
	for a.peek(0).Is("collate") {
		text = a.use(text) + " " + a.take() + " " + a.take()
	}
	return text
}

// primary takes a literal, a column, a call, a CASE, or what brackets hold.
func (a *arithmetic) primary() string {
	t := a.peek(0)
	switch {
	case t.Is("("):
		return a.brackets()
	case t.Kind == Number:
		a.at++
		return t.Text
	case t.Is("case"):
		return a.take() + " " + a.sequence("end") + " " + a.take()
	}
	text := a.take()
	for a.peek(0).Is(".") {
		text += a.take() + a.take()
	}
	if a.peek(0).Is("(") {
		text += " " + a.brackets()
	}
	for a.peek(-1).Is(")") && (a.peek(0).Is("filter", "over") && a.peek(1).Is("(") || a.peek(0).Is("over") && a.peek(1).IsName() && !a.peek(1).Is(reserved...)) {
		if text += " " + a.take() + " "; a.peek(0).Is("(") {
			text += a.brackets()
		} else {
			text += a.take()
		}
	}
	return text
}

// brackets takes a pair and what they hold. Of sum, abs and a CAST to an integer, it checks the argument.
func (a *arithmetic) brackets() string {
	before, outer := a.peek(-1), a.inList
	open := a.at
	a.at++
	a.inList = before.Is("in") && !a.peek(0).Is("select", "with")
	var parts []string
	if a.peek(0).Is("distinct", "all") {
		parts = append(parts, a.take())
	}
	if check := a.checkOf(open); check != "" {
		parts = append(parts, call(check, a.sequence("as", "order")))
	}
	parts = append(parts, a.sequence())
	a.inList = outer
	a.at++
	return "(" + strings.Join(parts, " ") + ")"
}

// checkOf returns the function for the argument of a call that would round or clip what does not fit 64 bits, if a
// bracket opens such a call.
func (a *arithmetic) checkOf(open int) string {
	end := a.places[open].Close
	function, last := a.tokens.At(open-1), a.tokens.At(end-1)
	namesTable := a.tokens.At(end+1).Is("as") && a.tokens.At(end+2).Is("(", "not", "materialized")
	switch {
	case function.Is("cast") && strings.Contains(last.Text, "int"):
		return CheckedInteger
	case function.Is("cast") && last.Is("numeric", "decimal"), function.Is("sum", "abs") && !namesTable:
		return CheckedNumber
	}
	return ""
}
