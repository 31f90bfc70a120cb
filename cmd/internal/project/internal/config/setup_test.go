package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
)

const shop = `[world]
name = "shop"
owners = ["0x70997970C51812dc3A010C7d01b50e0d17dc79C8"]

[contracts.vault]
source = "src/Vault.sol"
args = ["@gold"]

[contracts.gold]
source = "src/Gold.sol"
args = { name = "@@gold", minter = "@till", caps = [1_000, "2 gwei"] }

[systems.till]
source = "src/Till.sol"
init = ["@gold"]

[networks.base-sepolia]
rpc_url = "${NODE}"
private_key = "${KEY}"
max_fee = "30 gwei"
owners = []
args.gold = { name = "Test" }
init.till = ["@vault"]
`

func goldArgs(t *testing.T, c *Config) (string, error) {
	t.Helper()
	var params []abitype.Member
	for _, text := range []string{"string name", "address minter", "uint64[2] caps"} {
		member, err := abitype.ParseMember(text, nil)
		if err != nil {
			t.Fatal(err)
		}
		params = append(params, member)
	}
	i := slices.IndexFunc(c.Contracts, func(c Contract) bool { return c.Name == "gold" })
	values, err := c.Contracts[i].Args.Values(params, func(name string) common.Address { return common.BytesToAddress([]byte{byte(len(name))}) })
	if err != nil {
		return "", err
	}
	return abitype.FormatList(params, values), nil
}

func TestANetworkReplacesPartsOfTheSetUp(t *testing.T) {
	c, err := Parse("tatami.toml", []byte(shop))
	if err != nil {
		t.Fatal(err)
	}
	if c.Contracts[0].Name != "gold" {
		t.Errorf("vault is deployed before the contract that it names")
	}
	on, err := c.On("base-sepolia")
	if err != nil || len(on.Owners) != 0 || len(c.Owners) != 1 || on.Networks[0].MaxFee.Int64() != 30e9 {
		t.Fatalf("got %+v, %v", on, err)
	}
	const rest = `, minter: 0x0000000000000000000000000000000000000004, caps: [1000, 2000000000]`
	for config, want := range map[*Config]string{c: `name: "@gold"` + rest, on: `name: "Test"` + rest} {
		if got, err := goldArgs(t, config); got != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
	if _, err := c.On("base_sepolia"); err == nil || !strings.Contains(err.Error(), `did you mean "base-sepolia"?`) {
		t.Errorf("got %v", err)
	}
}

func TestAMistakeInTheSetUpHasItsPlace(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{`"@till"`, `"@tills"`, `11:27: "@tills" names no contract or system: did you mean "till"?`},
		{`"@till"`, `"@rooms"`, `11:27: "@rooms" names no contract or system`},
		{`"@till"`, `"@vault"`, `11:27: a cycle of contracts, vault > gold > vault`},
		{`{ name = "Test" }`, `{ minter = "@gold" }`, `22:15: a cycle of contracts, gold > gold`},
		{`1_000`, `0.5`, `11:53: an argument cannot be a fraction`},
		{`args = ["@gold"]`, `args = "@gold"`, `7:1: args has the wrong form`},
		{`src/Vault.sol`, `vault.go`, `6:1: a contract is written in Solidity`},
		{`[systems.till]`, "[contracts.Till]\nsource = 'T.sol'\n[systems.till]", `13:12: contract Till is a duplicate of system till`},
		{`[systems.till]`, "[contracts.deployer]\nsource = 'T.sol'\n[systems.till]", `13:12: "deployer" is a reserved word`},
		{`79C8"`, `79c8"`, `3:11: an owner is an address`},
		{`"${KEY}"`, `"0xac09"`, `19:1: a key does not belong in this file`},
		{`owners = []`, `dev_account = 1`, `21:1: private_key and dev_account both name an account`},
		{`owners = []`, `max_priority_fee = "31 gwei"`, `21:1: max_priority_fee is a part of max_fee`},
		{`30 gwei`, `30 gwie`, `20:1: max_fee: invalid value "30 gwie"`},
		{`rpc_url = "${NODE}"`, ``, `17:11: network base-sepolia has no node`},
		{`args.gold`, `args.glod`, `22:6: there is no contract "glod": did you mean "gold"?`},
		{`init = ["@gold"]`, ``, `23:6: there is no system with an init named "till"`},

		{`name = "@@gold"`, `name = "@world"`, `11:10: "@world" is an address, and does not fit string`},
		{`name = "@@gold"`, `name = 7`, `11:10: 7 does not fit string: put it in quotes`},
		{`name = "@@gold"`, `nane = "Gold"`, `11:10: (string name, address minter, uint64[2] caps) has no "nane": did you mean "name"?`},
		{`name = "@@gold", `, ``, `11:1: (string name, address minter, uint64[2] caps) takes a value for "name"`},
		{`1_000, `, ``, `11:45: uint64[2] takes 2 values, and this gives 1`},
		{`"2 gwei"`, `"20 ether"`, `11:60: "20 ether" does not fit uint64`},
	} {
		c, err := Parse("tatami.toml", []byte(strings.Replace(shop, test.from, test.to, 1)))
		if err == nil {
			_, err = goldArgs(t, c)
		}
		if err == nil || !strings.HasPrefix(err.Error(), "tatami.toml:"+test.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s for %s:\n got %v\nwant tatami.toml:%s, and no other line", test.to, test.from, err, test.want)
		}
	}
}

func TestOnlyAURLWithNoRoomForAKeyIsPublic(t *testing.T) {
	for url, want := range map[string]string{
		"http://127.0.0.1:8546": "http://127.0.0.1:8546", "localhost:8546": "http://localhost:8546", "https://rpc.example/": "https://rpc.example/",
		"https://rpc.example/v2/KEY": "", "https://rpc.example?key=KEY": "", "https://me:KEY@rpc.example": "", "${NODE}": "",
		"https://${NODE}": "", "https://rpc.example/a KEY": "", "./node.ipc": "",
	} {
		c, err := Parse("tatami.toml", []byte(game+"[chain]\nrpc_url = '"+url+"'"))
		if err != nil || c.PublicRPCURL() != want {
			t.Errorf("%s: got %q, %v", url, c.PublicRPCURL(), err)
		}
	}
}
