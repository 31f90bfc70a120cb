package console

import (
	"math/big"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

func calldata(t *testing.T, types string, values ...any) []byte {
	t.Helper()
	var args abi.Arguments
	for name := range strings.FieldsFuncSeq(types, func(r rune) bool { return r == ',' }) {
		if name == "uint" {
			name = "uint256"
		}
		kind, err := abi.NewType(name, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		args = append(args, abi.Argument{Type: kind})
	}
	packed, err := args.Pack(values...)
	if err != nil {
		t.Fatal(err)
	}
	return append(crypto.Keccak256([]byte("log(" + types + ")"))[:4], packed...)
}

func TestDecode(t *testing.T) {
	n := big.NewInt
	address := common.HexToAddress("0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266")
	for _, c := range []struct {
		types  string
		values []any
		want   string
	}{
		{"", nil, ""},
		{"string", []any{"100%% %s"}, "100%% %s"},
		{"uint", []any{n(7)}, "7"},
		{"int256", []any{n(-7)}, "-7"},
		{"bytes", []any{[]byte{}}, "0x"},
		{"bytes2", []any{[2]byte{0, 0xab}}, "0x00ab"},
		{"uint256,bool,address,string", []any{n(1), true, address, "x"}, "1 true 0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266 x"},
		{"string,string,uint256", []any{"%s has %d%%", "ann", n(5)}, "ann has 5%"},
		{"string,uint256,uint256", []any{"x=%x", n(255), n(2)}, "x=0xff 2"},
		{"string,uint256", []any{"%s and %s", n(1)}, "1 and %s"},
		{"string,uint256,uint256,uint256", []any{"%e %3e %2e", n(12500), n(1500), n(1000)}, "1.25e4 1.5 10"},
	} {
		if got, ok := Decode(calldata(t, c.types, c.values...)); !ok || got != c.want {
			t.Errorf("log(%s) of %v = %q, %v; want %q", c.types, c.values, got, ok, c.want)
		}
	}
	for _, input := range [][]byte{nil, {1, 2, 3, 4}, calldata(t, "string", "cut")[:40]} {
		if got, ok := Decode(input); ok {
			t.Errorf("%x decoded as %q", input, got)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	var c Collector
	input := calldata(t, "bool", true)
	for range 2 * MaxLines {
		if _, err := c.Run(input); err != nil {
			t.Fatal(err)
		}
	}
	if lines := c.Take(); len(lines) != MaxLines+1 || lines[MaxLines] != overflow {
		t.Fatalf("%d lines, ending in %q", len(lines), lines[len(lines)-1])
	}
}
