// Package input reads the numbers, blocks and URLs that users type: in flags, arguments, environment variables
// and tatami.toml. Each has one parser here, so a spelling that works in one place works in all.
//
// Every parser ignores white space around its text, and keeps no state.
package input

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Unit is a denomination of ether: the number of decimal places that it has in wei.
type Unit int

const (
	Wei   Unit = 0
	Gwei  Unit = 9
	Ether Unit = 18
)

var units = map[string]Unit{"wei": Wei, "gwei": Gwei, "ether": Ether, "eth": Ether}

// maxNumberText bounds the work of reading a number. The widest value, 2^256-1, has 78 digits.
const maxNumberText = 256

var (
	errNotNumber = errors.New("give a whole number, such as 1000, 1_000, 1e3 or 0x3e8")
	errNotAmount = errors.New("give an amount, such as 1_000, 1e18, 0x3e8, 1ether or 1.5gwei")
)

// numberText matches a sign, then hex digits or else a decimal number with an optional unit. Hex takes no unit,
// since the "e" of ether is a hex digit. It is compiled on first use, to keep it out of the node's start.
var numberText = sync.OnceValue(func() *regexp.Regexp {
	const digits, hexDigits = `[0-9]+(?:_[0-9]+)*`, `[0-9a-f]+(?:_[0-9a-f]+)*`
	decimal := `(?:(?:` + digits + `)?\.)?` + digits + `(?:e[+-]?[0-9][0-9]?)?`
	return regexp.MustCompile(`^([+-]?)(?:(0x` + hexDigits + `)|(` + decimal + `) *([a-z]*))$`)
})

// Integer reads a whole number of any sign and size: 42, -7, 1_000, 1.5e18 or 0x2a. A leading zero does not
// mean octal. With a unit, as in 1ether or "1.5 gwei", the result is in wei.
func Integer(text string) (*big.Int, error) {
	if n, ok := parseNumber(text, Wei); ok && n.IsInt() {
		return n.Num(), nil
	}
	return nil, invalid(text, errNotNumber)
}

// Uint64 is [Integer] for a number that is not negative and fits in 64 bits.
func Uint64(text string) (uint64, error) {
	n, err := Integer(text)
	if err != nil {
		return 0, err
	}
	if !n.IsUint64() {
		return 0, invalid(text, errors.New("give a whole number from 0 to 2^64-1"))
	}
	return n.Uint64(), nil
}

// Amount reads an amount of ether, written as for [Integer], and returns it in wei. A number with no unit is in bare.
func Amount(text string, bare Unit) (*big.Int, error) {
	wei, ok := parseNumber(text, bare)
	switch {
	case !ok:
		return nil, invalid(text, errNotAmount)
	case !wei.IsInt():
		return nil, invalid(text, errors.New("it is not a whole number of wei"))
	case wei.Sign() < 0 || wei.Num().BitLen() > 256:
		return nil, invalid(text, errors.New("give an amount from 0 to 2^256-1 wei"))
	}
	return wei.Num(), nil
}

// parseNumber returns the exact value of text, scaled by its own unit or else by unit.
func parseNumber(text string, unit Unit) (*big.Rat, bool) {
	text = strings.ToLower(Trim(text))
	if len(text) > maxNumberText {
		return nil, false
	}
	if strings.Trim(text, "0123456789") != "" { // plain digits, such as a port, need no pattern
		match := numberText().FindStringSubmatch(text)
		if match == nil {
			return nil, false
		}
		if name := match[4]; name != "" {
			var known bool
			if unit, known = units[name]; !known {
				return nil, false
			}
		}
		text = strings.ReplaceAll(match[1]+match[2]+match[3], "_", "")
	}
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, false
	}
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(unit)), nil)
	return n.Mul(n, new(big.Rat).SetInt(scale)), true
}

// Trim removes what editors and shells leave around a value: white space, line ends and a byte order mark.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

func invalid(text string, advice error) error {
	return fmt.Errorf("invalid value %.100q: %w", text, advice)
}
