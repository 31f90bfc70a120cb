package worldcmd

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

func TestStructsThatDoubleAreRefusedEarly(t *testing.T) {
	structs := []string{"S0=bool a"}
	for i := range 100 {
		held := "S" + strconv.Itoa(i)
		structs = append(structs, "S"+strconv.Itoa(i+1)+"="+held+" a,"+held+" b")
	}
	_, err := declareModel("M", nil, structs, []string{"bool k"}, []string{"S100 f"})
	if err == nil || !strings.Contains(err.Error(), "S7 has more than the 64 fields") {
		t.Error(err)
	}
}

// FuzzArguments gives words, with "|" between, to all that reads a client command's arguments.
func FuzzArguments(f *testing.F) {
	abi, err := abitype.ParseABI([]byte(`[{"name":"f","inputs":[
		{"name":"e","type":"uint8","internalType":"enum E","variants":["A","B"]},
		{"name":"v","type":"tuple","components":[{"name":"n","type":"int24"},{"name":"s","type":"string[]"}]},
		{"name":"b","type":"bytes32[2]"}]}]`))
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		"a|f|-1|--json|-c|2|--|--world", `B|{n: -1e3, s: ["x,y", z]}|[Name,Other]`, `0,-7,[],[a,b]`,
		"string:a:b|int8[]:[-1,0x2]|bool:true", "E=A,B|S=E e,uint8[] l|address k|S s,bytes b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, "|")
		for _, encode := range []func() (abitype.Entry, []byte, error){
			func() (abitype.Entry, []byte, error) { return encodeArgs(abi, "f", words) },
			func() (abitype.Entry, []byte, error) { return encodeList(abi, "f", line) },
		} {
			if function, data, err := encode(); err == nil {
				if _, err := abitype.Unpack(function.Inputs, data[4:]); err != nil {
					t.Fatalf("the calldata %x does not decode: %v", data, err)
				}
			}
		}
		if data, codes, err := parseMessage(words); err == nil {
			if _, _, fits := schema.DecodeMessage(data, codes); !fits {
				t.Fatalf("the message %x does not fit its types %v", data, codes)
			}
		}
		if last := len(words) - 1; last >= 3 {
			if model, err := declareModel("M", words[:1], words[1:last-1], words[last-1:last], words[last:]); err == nil {
				if _, err := schema.Decode("M", model.Encode()); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
