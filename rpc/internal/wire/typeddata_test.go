package wire

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/signer/core/apitypes"
)

// typedMember is a message whose one member, m, has the given type and value.
func typedMember(kind, value string) []byte {
	return fmt.Appendf(nil, `{"primaryType":"Top","domain":{"name":"n"},"message":{"m":%s},"types":{
		"EIP712Domain":[{"name":"name","type":"string"}], "Top":[{"name":"m","type":%q}],
		"Tree":[{"name":"leaf","type":"int8"},{"name":"branches","type":"Tree[]"}]}}`, value, kind)
}

func TestTypedDataRefusalsNameThePlace(t *testing.T) {
	for _, c := range [][3]string{
		{"uint8", `256`, `message.m: "256" is not of type uint8`},
		{"uint8", `-1`, "not of type uint8"},
		{"int8", `128`, "not of type int8"},
		{"int8", `-129`, "not of type int8"},
		{"uint256", `""`, "not of type uint256"},
		{"uint256", `1.5`, "not of type uint256"},
		{"bool", `"false"`, "not of type bool"},
		{"bytes2", `"0x01"`, "not of type bytes2"},
		{"address", `"0x01"`, "not of type address"},
		{"string", `null`, "message.m: a value of type string is missing"},
		{"uint8[]", `[1,null]`, "message.m[1]: a value of type uint8 is missing"},
		{"uint8[]", `[[1]]`, "message.m[0]: "},
		{"uint8[][]", `[1]`, "message.m[0]: type uint8[] needs an array"},
		{"Tree[2]", `[]`, "needs 2 items, not 0"},
		{"Tree", `{"leaf":1,"branches":[{"branches":[]}]}`, "message.m.branches[0].leaf: "},
		{"uint7[]", `[]`, `member m of Top has the unknown type "uint7[]"`},
		{"bytes33", `"0x"`, "unknown type"},
		{"Tree]", `[]`, "unknown type"},
	} {
		if err := new(TypedData).UnmarshalJSON(typedMember(c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s of type %s: got %v, want %q", c[1], c[0], err, c[2])
		}
	}
	for raw, want := range map[string]string{
		`{"primaryType":"uint8","types":{"uint8":[]}}`:                                              `cannot be named "uint8"`,
		`{"primaryType":"A","types":{"A":[{"name":"a","type":"bool"},{"name":"a","type":"bool"}]}}`: "a name of its own",
	} {
		if err := new(TypedData).UnmarshalJSON([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}

func TestTypedDataWithQuadraticTypesIsRefused(t *testing.T) {
	types := map[string][]typedField{"Big": {{strings.Repeat("x", 1<<16), "bool"}}}
	message := map[string]any{}
	for i := range 100 {
		name := fmt.Sprint("T", i)
		types[name], types["Top"] = []typedField{{"all", "Big[]"}}, append(types["Top"], typedField{name, name})
		message[name] = map[string]any{"all": []any{}}
	}
	raw, _ := json.Marshal(map[string]any{"types": types, "primaryType": "Top", "message": message})
	if err := new(TypedData).UnmarshalJSON(raw); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}

// FuzzTypedData checks that a message which go-ethereum also takes gets its digest.
func FuzzTypedData(f *testing.F) {
	for _, seed := range [][2]string{
		{"int8", `"-128"`}, {"uint256[]", `[1,"0x2"]`}, {"bytes3", `"0x010203"`}, {"bytes", `"0x"`}, {"string", `"é"`}, {"bool", `true`},
		{"address", `"0x00000000000000000000000000000000000000ff"`}, {"Tree[1][]", `[[{"leaf":-1,"branches":[{"leaf":2,"branches":[]}]}]]`},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, kind, value string) {
		var ours TypedData
		var theirs apitypes.TypedData
		raw := typedMember(kind, value)
		if ours.UnmarshalJSON(raw) != nil || json.Unmarshal(raw, &theirs) != nil {
			return
		}
		// go-ethereum rounds a JSON number to a float, so it is given the digits.
		theirs.Message = withDigits(raw)
		if digest, _, err := apitypes.TypedDataAndHash(theirs); err == nil && common.Hash(digest) != ours.Digest {
			t.Errorf("%s of type %s: got %s, want %x", value, kind, ours.Digest, digest)
		}
	})
}

func withDigits(raw []byte) map[string]any {
	var in struct{ Message map[string]any }
	decoder := json.NewDecoder(strings.NewReader(string(raw)))
	decoder.UseNumber()
	_ = decoder.Decode(&in)
	var quote func(any) any
	quote = func(value any) any {
		switch v := value.(type) {
		case json.Number:
			return v.String()
		case []any:
			for i := range v {
				v[i] = quote(v[i])
			}
		case map[string]any:
			for key := range v {
				v[key] = quote(v[key])
			}
		}
		return value
	}
	quote(in.Message)
	return in.Message
}
