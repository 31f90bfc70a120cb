package jsonfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	utf "golang.org/x/text/encoding/unicode"
)

type sample struct {
	Version int               `json:"version"`
	Limit   Uint64            `json:"gasLimit"`
	Alloc   Accounts[Word]    `json:"alloc"`
	State   Accounts[Uint256] `json:"state"`
	Extra   []hexutil.Bytes   `json:"extra"`
}

const address = "0x00000000000000000000000000000000000000ab"

func account(members string) string {
	return "{\n\"alloc\": {\n\"" + address + "\": {\n" + members + "\n}}}"
}

func encodings(t *testing.T, text string) map[string][]byte {
	files := map[string][]byte{
		"UTF-8": []byte(text), "with a mark": []byte("\ufeff" + text), "CRLF": []byte(strings.ReplaceAll(text, "\n", "\r\n")),
	}
	for name, order := range map[string]utf.Endianness{"UTF-16LE": utf.LittleEndian, "UTF-16BE": utf.BigEndian} {
		var err error
		if files[name], err = utf.UTF16(order, utf.UseBOM).NewEncoder().Bytes([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestEverySpellingGivesTheSameAccount(t *testing.T) {
	balance, _ := new(big.Int).SetString("10000000000000000000001", 10)
	want := types.GenesisAlloc{common.HexToAddress(address): {
		Nonce: 16, Balance: balance, Code: []byte{0x60, 0xfe}, Storage: map[common.Hash]common.Hash{{31: 0x10}: {31: 2}},
	}}
	for _, text := range []string{
		account(`"nonce": 16, "balance": 10000000000000000000001, "code": "0x60fe", "storage": {"0x10": "0x2"}`),
		account(`"nonce": "16", "balance": "10000000000000000000001", "code": "60FE", "storage": {"10": "02"}, "comment": "é"`),
		account(`"Nonce": "0x0010", "balance": "0X21E19E0C9BAB2400001", "code": "0x60fe", "storage": {"` + common.Hash{31: 0x10}.Hex() + `": "0x02"}`),
		`{"gasLimit": null, "state": {"` + address[2:] + `": {"nonce": 16, "balance": "0x21e19e0c9bab2400001", "code": "60fe", "storage": {"16": 2}}}}`,
	} {
		for name, file := range encodings(t, text) {
			var s sample
			err := Unmarshal(file, &s)
			got := s.Alloc.Alloc()
			if s.State != nil {
				got = s.State.Alloc()
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, as %s: got %v, %v", text, name, got, err)
			}
		}
	}
}

var mistakes = map[string]string{
	"":                                    "line 1: the file ends too soon",
	"[]":                                  "line 1: expected an object, found an array",
	"{}\n{}":                              "line 2: invalid character '{' after top-level value",
	"{\n\"alloc\": {\n":                   "line 3: alloc: the file ends too soon",
	"{\n\"version\": \"1\"}":              "line 2: version: expected a whole number, found a string",
	"{\n\"version\": 1.5}":                `line 2: version: expected a whole number in range, found "1.5"`,
	"{\"extra\": [\"0x\",\n\"0x1\"]}":     "line 2: extra.1: ",
	"{\"gasLimit\":1,\n\"gaslimit\":2}":   "line 2: gaslimit: it is given twice",
	`{"gasLimit": "0x10000000000000000"}`: "line 1: gasLimit: expected a whole number below 2^64",
	"{\"alloc\": {\n\"\\u001b[2J\": {}}}": `line 2: alloc."\x1b[2J": expected an address of 40 hex digits`,
	"{\"alloc\": {\"" + address + "\": {},\n\"" + strings.ToUpper(address[2:]) + "\": {}}}": "line 2: alloc." + strings.ToUpper(address[2:]) + ": it is given twice",
	account(`"balance": "1 ether"`):               "line 4: alloc." + address + `.balance: expected a whole number below 2^256, in decimal digits or in hex with 0x, found "1 ether"`,
	account(`"balance": 1.2345678901234568e+21`):  "line 4: alloc." + address + ".balance: expected a whole number",
	account(`"balance": -1`):                      "line 4: alloc." + address + ".balance: expected a whole number",
	account(`"balance": true`):                    "line 4: alloc." + address + ".balance: expected a number, found true",
	account(`"balance": 1,`):                      "line 4: alloc." + address + ": invalid character ','",
	account("\"nonce\": 1\n\"balance\": 1"):       "line 5: alloc." + address + ": invalid character '\"'",
	account(`"code": "0x60zz"`):                   "line 4: alloc." + address + `.code: expected pairs of hex digits, found "zz" at byte 1`,
	account(`"code": 60`):                         "line 4: alloc." + address + ".code: ",
	account(`"storage": {"0x1": "1", "01": "2"}`): "line 4: alloc." + address + ".storage.01: it is given twice",
}

func TestAMistakeNamesItsLineAndMember(t *testing.T) {
	for text, want := range mistakes {
		for name, file := range encodings(t, text) {
			if err := Unmarshal(file, new(sample)); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%q, as %s:\n got %v\nwant %s", text, name, err, want)
			}
			if err := streamed(file).Unmarshal(new(sample)); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%q, streamed as %s:\n got %v\nwant %s", text, name, err, want)
			}
		}
	}
}

func TestErrorAt(t *testing.T) {
	text := "{\n\"skipped\": {\"blocks\": []},\n\"blocks\": [\n{},\n{\n\"0xAB\":\n7}]}"
	for want, path := range map[string][]any{
		"line 1: no":                    nil,
		"line 5: blocks.1: no":          {"blocks", 1},
		"line 7: blocks.1.ab: no":       {"blocks", 1, "ab"},
		"line 4: blocks.0.header.x: no": {"blocks", 0, "header", "x"},
		"line 3: blocks.2: no":          {"blocks", 2},
	} {
		for name, file := range encodings(t, text) {
			if err := ErrorAt(file, errors.New("no"), path...); err.Error() != want {
				t.Errorf("as %s: got %q, want %q", name, err, want)
			}
			if err := streamed(file).ErrorAt(errors.New("no"), path...); err.Error() != want {
				t.Errorf("streamed as %s: got %q, want %q", name, err, want)
			}
		}
	}
}

// streamed gives a byte at a time, so that nothing can count on what is in the decoder's buffer.
func streamed(file []byte) Source {
	return func() io.Reader { return iotest.OneByteReader(AsUTF8(bytes.NewReader(file))) }
}

func TestElements(t *testing.T) {
	for text, want := range map[string]string{
		"{\"list\": [1,\n2]}":     "[1 2] <nil>",
		"{\"list\": [1,\n0,\n3]}": "[1] line 2: list.1: it is zero",
		"{\"list\": [1,\n\"2\"]}": "[1] line 2: list.1: expected a whole number, found a string",
		"{\"list\": [1,\n2":       "[1 2] line 2: list: the file ends too soon",
		"{\n\"list\": null}":      "[] line 2: list: expected an array, found null",
	} {
		var seen []int
		var file struct{ List Elements[int] }
		file.List = func(n int) error {
			if n == 0 {
				return errors.New("it is zero")
			}
			seen = append(seen, n)
			return nil
		}
		err := streamed([]byte(text)).Unmarshal(&file)
		if got := fmt.Sprint(seen, err); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestMember(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": {"b": 1}, "b": 2, unread`: "2 <nil>",
		`{"a": {"b": 1}}`:                " <nil>",
		`[1]`:                            " <nil>",
		"{\"a\":\n[":                     " line 2: a: the file ends too soon",
		"":                               " line 1: the file ends too soon",
	} {
		value, err := streamed([]byte(text)).Member("b")
		if got := fmt.Sprintf("%s %v", []byte(value), err); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	for text := range mistakes {
		f.Add([]byte(text))
	}
	f.Add([]byte(account(`"balence": 1`)))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	hasLine := regexp.MustCompile(`^line [1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, file []byte) {
		var s sample
		err := Unmarshal(file, &s)
		if err == nil {
			s.Alloc.Alloc()
			err = cmp.Or(s.Alloc.Check(file, "alloc"), ErrorAt(file, io.EOF, "alloc", 0, "balance"))
		}
		if message := err.Error(); !hasLine.MatchString(message) || strings.ContainsFunc(message, unicode.IsControl) {
			t.Fatalf("%q", message)
		}
	})
}
