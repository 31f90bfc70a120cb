// Package console decodes the calls that Hardhat's and forge-std's console.log
// make. A Collector belongs to the goroutine of its EVM.
package console

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"
)

// Address is where console.log sends its calls.
var Address = common.BytesToAddress([]byte("console.log"))

// Logging costs no gas, so what one message may print has a limit of its own.
const (
	MaxLines = 10_000
	MaxBytes = 4 << 20
	overflow = "console.log: too much output, the rest is left out"
)

// Collector is a precompile that keeps the lines logged through it. To the
// caller it is an account with no code.
type Collector struct {
	Discard bool // skip the decoding, for a run whose output nobody reads
	lines   []string
	bytes   int
	full    bool
}

func (c *Collector) Name() string              { return "console.log" }
func (c *Collector) RequiredGas([]byte) uint64 { return 0 }

func (c *Collector) Run(input []byte) ([]byte, error) {
	if c.Discard || c.full {
		return nil, nil
	}
	if c.bytes += len(input); c.bytes > MaxBytes || len(c.lines) == MaxLines {
		c.lines, c.full = append(c.lines, overflow), true
	} else if line, ok := Decode(input); ok {
		c.lines = append(c.lines, line)
	}
	return nil, nil
}

// Take returns the lines logged since the last Take.
func (c *Collector) Take() []string {
	lines := c.lines
	*c = Collector{Discard: c.Discard}
	return lines
}

// signatures maps each overload's selector to its arguments.
var signatures = sync.OnceValue(func() map[[4]byte]abi.Arguments {
	table := make(map[[4]byte]abi.Arguments)
	// Old releases of console.sol hashed "uint" and "int" without their width.
	old := strings.NewReplacer("int256", "int")
	add := func(names ...string) {
		args := make(abi.Arguments, len(names))
		for i, name := range names {
			args[i].Type, _ = abi.NewType(name, "", nil) // every name below is elementary
		}
		signature := "log(" + strings.Join(names, ",") + ")"
		table[[4]byte(crypto.Keccak256([]byte(signature)))] = args
		table[[4]byte(crypto.Keccak256([]byte(old.Replace(signature))))] = args
	}
	var combine func(names ...string)
	combine = func(names ...string) {
		add(names...)
		if len(names) < 4 {
			for _, name := range []string{"uint256", "string", "bool", "address"} {
				combine(append(names, name)...)
			}
		}
	}
	combine()
	add("int256")
	add("string", "int256")
	add("bytes")
	for size := 1; size <= 32; size++ {
		add("bytes" + strconv.Itoa(size))
	}
	return table
})

var specifier = regexp.MustCompile(`%(?:[%sdioOx]|\d{0,2}e)`)

// Decode renders one console.log call. A leading string is a format, as in
// Foundry: %s, %d, %i and %o take a value, %x a number in hex, %e one in
// scientific form and %18e one with 18 decimals. Other values follow it.
func Decode(input []byte) (line string, ok bool) {
	if len(input) < 4 {
		return "", false
	}
	args, ok := signatures()[[4]byte(input)]
	if !ok {
		return "", false
	}
	values, err := args.UnpackValues(input[4:])
	if err != nil {
		return "", false
	}
	var words []string
	if len(values) > 1 {
		if format, ok := values[0].(string); ok {
			values = values[1:]
			words = append(words, specifier.ReplaceAllStringFunc(format, func(spec string) string {
				if spec == "%%" {
					return "%"
				}
				if len(values) == 0 {
					return spec
				}
				value := values[0]
				values = values[1:]
				return render(value, spec)
			}))
		}
	}
	for _, value := range values {
		words = append(words, render(value, "%s"))
	}
	return strings.Join(words, " "), true
}

func render(value any, spec string) string {
	switch v := value.(type) {
	case *big.Int:
		return renderNumber(v, spec)
	case string, bool, common.Address:
		return fmt.Sprint(v)
	case []byte:
		return hexutil.Encode(v)
	default: // a byte array
		return fmt.Sprintf("%#x", v)
	}
}

func renderNumber(n *big.Int, spec string) string {
	if spec == "%x" {
		return fmt.Sprintf("%#x", n)
	}
	if !strings.HasSuffix(spec, "e") {
		return n.String()
	}
	decimals, err := strconv.Atoi(spec[1 : len(spec)-1])
	suffix := ""
	if err != nil {
		decimals = len(new(big.Int).Abs(n).String()) - 1
		suffix = "e" + strconv.Itoa(decimals)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)
	text := new(big.Rat).SetFrac(n, unit).FloatString(decimals + 1)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".") + suffix
}
