package executor

import (
	"bytes"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm/program"
)

var double = Func("double(uint8)", func(_ *Frame, in Args) []byte { return Encode(2 * in.Uint(0).Uint64()) })

func TestAGoClassSaysWhyItRefuses(t *testing.T) {
	for _, engine := range []Engine{Native, EVM} {
		b := newBench(t, NewClass("Maths", double))
		b.env.Engine = engine
		call := Sig("double(uint8)")
		b.expect(call.Encode(200), Encode(400))
		b.expect(append(call.Encode(200), "a suffix"...), Encode(400))
		b.expectReason([]byte{1, 2, 3, 4, 5}, "Maths: no function has selector 0x01020304")
		b.expectReason(call.Encode(256), "Maths: the arguments are not ABI-encoded as the function declares")
		b.value = 1
		b.expectReason(call.Encode(1), "Maths: the function is not payable")
	}
}

func TestAGoClassExplainsItsAbsence(t *testing.T) {
	b := newBench(t, program.New().Append(NewClass("Maths", double).Code()))
	b.expectReason(nil, "Maths is written in Go: it runs only on a Tatami node that includes it")
}

func TestATwinTakesWhatTheGoDoesNot(t *testing.T) {
	bytecode := []byte("bytecode")
	b := newBench(t, NewTwin("Maths", program.New().ReturnData(bytecode).Bytes(), double))
	call := Sig("double(uint8)")
	b.expect(call.Encode(2), Encode(4))
	for _, input := range [][]byte{nil, {1, 2, 3, 4}, call.Encode(), call.Encode(256)} {
		b.expect(input, bytecode)
	}
	b.value = 1
	b.expect(call.Encode(2), bytecode)
	b.value, b.env.Engine = 0, EVM
	b.expect(call.Encode(2), bytecode)
}

func TestParseEngine(t *testing.T) {
	if engine, err := ParseEngine("evm"); engine != EVM || err != nil {
		t.Errorf("got %q, %v", engine, err)
	}
	if _, err := ParseEngine("steam"); err == nil {
		t.Error("steam is no engine")
	}
}

// FuzzCanonical holds the check of arguments to go-ethereum's codec: data is canonical exactly if decoding and
// encoding it gives its beginning back.
func FuzzCanonical(f *testing.F) {
	var signatures [][]*abi.Type
	for _, signature := range []string{
		"f(uint8,bool,address,int16,bytes3)", "f(bytes,uint256[],string)", "f((uint8,bytes)[],int8[])", "f(bytes[],(bool,(uint16,bytes2)))",
	} {
		signatures = append(signatures, Func(signature, nil).inputs)
	}
	one := []common.Hash{Word(1)}
	f.Add(uint8(0), Encode(255, true, first, -300, common.Hash{1, 2, 3}))
	f.Add(uint8(0), Encode(255, 2, first, -300, common.Hash{1, 2, 3}))
	f.Add(uint8(1), Encode("abc", one, ""))
	f.Add(uint8(1), Encode(96, 96, 96, 0))
	f.Add(uint8(2), append(Encode(64, 256, 1, 32), append(Encode(1, "x"), Encode(1, -1)...)...))
	f.Add(uint8(3), Encode([][]byte{{1}, nil}, true, 7, common.Hash{1}))
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		types := signatures[int(which)%len(signatures)]
		var arguments abi.Arguments
		for _, input := range types {
			arguments = append(arguments, abi.Argument{Type: *input})
		}
		values, err := arguments.UnpackValues(data)
		var again []byte
		if err == nil {
			again, err = arguments.Pack(values...)
		}
		if got, want := isCanonical(types, data, false), err == nil && bytes.HasPrefix(data, again); got != want {
			t.Errorf("canonical is %t, want %t, for %x", got, want, data)
		}
	})
}
