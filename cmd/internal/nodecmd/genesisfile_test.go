package nodecmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
)

func TestGenesisFiles(t *testing.T) {
	const address = "00000000000000000000000000000000000000ab"
	account := func(members string) string { return "{\"alloc\": {\n\"" + address + "\": {\n" + members + "}}}" }
	for text, want := range map[string]string{
		`{"gasLimit": "0x1388", "alloc": {}}`:                      "id 0, number 0, gas 0,",
		`{"gasLimit": "0x47b760", "alloc": {}}`:                    "gas 0,",
		`{"gasLimit": "0x5f5e100", "alloc": {}}`:                   "gas 100000000,",
		`{"config": {"chainId": 5}}`:                               "id 5,",
		`{"config": {"chainid": "0x5"}, "number": 7, "alloc": {}}`: "id 5, number 7,",
		`{"number": null, "timestamp": null, "gasLimit": null, "baseFeePerGas": null, "coinbase": null, "config": null, "alloc": {}}`: "id 0, number 0, gas 0, fee <nil>",
		account(`"balance": 10000000000000000000001, "code": "6001", "comment": "Besu's"`):                                            "balance 10000000000000000000001, code 6001,",
		account(`"balance": "", "code": null, "nonce": null, "storage": {"10": "0x2"}`):                                               "balance 0, code , slot 2",
		account(`"code": "0x60"`): "balance <nil>, code 60,",

		account(`"balance": "1 ether"`):                       "line 3: alloc." + address + ".balance: expected a whole number",
		account(`"balence": "1"`):                             "line 3: alloc.0x" + address + `.balence: the account has no "balance"`,
		account(`"balance": "1", "code": "0x600"`):            "line 3: alloc." + address + ".code: expected pairs of hex digits",
		account(`"balance": 1}, "0x` + address + `": {`):      "line 3: alloc.0x" + address + ": it is given twice",
		"{\"config\": {\n\"chainId\": 18446744073709551616}}": "line 2: config.chainId: expected a whole number below 2^64",
		"{\"config\": {},\n\"allocs\": {}}":                   "line 2: allocs: a genesis file has no such member",
		`{"name": "game"}`:                                    "not a genesis file",
		`null`:                                                "not a genesis file",
	} {
		path := filepath.Join(t.TempDir(), "genesis.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := readGenesisFile(path)
		a := c.Alloc[common.HexToAddress(address)]
		got := fmt.Sprintf("id %d, number %d, gas %d, fee %v, balance %v, code %x, slot %d",
			c.ChainID, c.Number, c.GasLimit, c.BaseFee, a.Balance, a.Code, a.Storage[common.Hash{31: 0x10}].Big())
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
