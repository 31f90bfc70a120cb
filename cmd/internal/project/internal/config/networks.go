package config

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/tatami/tatami/internal/input"
)

// Network is one [networks.NAME] table. A key that it leaves out is zero.
type Network struct {
	Name string
	// RPCURL, PrivateKey, Keystore and PasswordFile are as written: see [input.Expand].
	RPCURL, PrivateKey, Keystore, PasswordFile string
	DevAccount                                 *uint64
	// ChainID is what the node must have.
	ChainID uint64
	// MaxFee and MaxPriorityFee are in wei for a unit of gas.
	MaxFee, MaxPriorityFee *big.Int

	owners []common.Address
	// args holds a contract's arguments, or those of a system's init, by its name.
	args map[string]*Args
}

var (
	networkName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	oneVariable = regexp.MustCompile(`^\$\{\w+\}$`)
)

func (c *Config) readNetwork(f *faults, it *item) {
	const urlExample, keyExample = `rpc_url = "${SEPOLIA_RPC_URL}"`, `private_key = "${DEPLOYER_KEY}"`
	if !networkName.MatchString(it.key) {
		f.add(it, "%q is not a network's name: use letters, digits, - and _, as in [networks.base-sepolia]", it.key)
	}
	if !f.is(it, unstable.Table, "[networks.sepolia]") {
		return
	}
	f.only(it, "in network "+it.key, "rpc_url", "chain_id", "private_key", "keystore", "password_file", "dev_account",
		"max_fee", "max_priority_fee", "owners", "args", "init")
	n := Network{
		Name:           it.key,
		RPCURL:         f.text(it.child("rpc_url"), urlExample),
		PrivateKey:     f.text(it.child("private_key"), keyExample),
		Keystore:       f.text(it.child("keystore"), `keystore = "~/.foundry/keystores/deployer"`),
		PasswordFile:   f.text(it.child("password_file"), `password_file = ".password"`),
		DevAccount:     f.number(it.child("dev_account"), "dev_account = 1"),
		MaxFee:         f.fee(it.child("max_fee")),
		MaxPriorityFee: f.fee(it.child("max_priority_fee")),
		owners:         f.readOwners(it.child("owners")),
		args:           map[string]*Args{},
	}
	if id := f.number(it.child("chain_id"), "chain_id = 11155111"); id != nil {
		n.ChainID = *id
	}

	if it.child("rpc_url") == nil {
		f.add(it, "network %s has no node: add %s", it.key, urlExample)
	}
	if n.PrivateKey != "" && !oneVariable.MatchString(n.PrivateKey) {
		f.add(it.child("private_key"), "a key does not belong in this file: name a variable, as in %s", keyExample)
	}
	if accounts := slices.DeleteFunc([]string{"private_key", "keystore", "dev_account"}, func(key string) bool { return it.child(key) == nil }); len(accounts) > 1 {
		f.add(it.child(accounts[1]), "%s and %s both name an account: remove one", accounts[0], accounts[1])
	}
	if n.PasswordFile != "" && it.child("keystore") == nil {
		f.add(it.child("password_file"), "password_file is for a keystore: add one, or remove this key")
	}
	if n.MaxFee != nil && n.MaxPriorityFee != nil && n.MaxPriorityFee.Cmp(n.MaxFee) > 0 {
		f.add(it.child("max_priority_fee"), "max_priority_fee is a part of max_fee: make it no higher")
	}
	c.readNetworkArgs(f, it, n.args)
	c.Networks = append(c.Networks, n)
}

func (c *Config) readNetworkArgs(f *faults, network *item, into map[string]*Args) {
	var contracts, systems []string
	for _, contract := range c.Contracts {
		contracts = append(contracts, contract.Name)
	}
	for _, system := range c.Systems {
		if system.Init != nil {
			systems = append(systems, system.Name)
		}
	}
	read := func(key, what string, known []string, mend string) {
		for _, it := range f.entries(network.child(key), key+`.NAME = ["Gold", 100]`) {
			if slices.Contains(known, it.key) {
				into[it.key] = f.readArgs(it)
			} else {
				f.add(it, "there is no %s %q: %s", what, it.key, suggest(it.key, known, mend))
			}
		}
	}
	read("args", "contract", contracts, "declare it under [contracts]")
	read("init", "system with an init named", systems, "give the system its own init, which dev and the tests use")
}

// text returns a string that may be absent, but not empty.
func (f *faults) text(it *item, example string) string {
	if !f.is(it, unstable.String, example) {
		return ""
	}
	text := input.Trim(it.text)
	if text == "" {
		f.add(it, "%s is empty: write it as in %s", it.key, example)
	}
	return text
}

func (f *faults) number(it *item, example string) *uint64 {
	if !f.is(it, unstable.Integer, example) {
		return nil
	}
	n, err := input.Uint64(it.text)
	if err != nil {
		f.add(it, "%s: %v", it.key, err)
	}
	return &n
}

func (f *faults) fee(it *item) *big.Int {
	if it == nil || it.kind != unstable.Integer && !f.is(it, unstable.String, it.key+` = "30 gwei"`) {
		return nil
	}
	wei, err := input.Amount(it.text, input.Wei)
	if err != nil {
		f.add(it, "%s: %v", it.key, err)
	}
	return wei
}

// Network returns the network of that name.
func (c *Config) Network(name string) (Network, error) {
	var names []string
	for _, network := range c.Networks {
		if network.Name == name {
			return network, nil
		}
		names = append(names, network.Name)
	}
	mend := "declare it under [networks]"
	if len(names) > 0 {
		mend = "use " + either(names)
	}
	return Network{}, fmt.Errorf("the project has no network %q: %s", input.ShortenURLs(name), suggest(name, names, mend))
}

// On returns the project as it is on a network: with that network's owners and arguments. For "" that is c itself.
func (c *Config) On(name string) (*Config, error) {
	if name == "" {
		return c, nil
	}
	network, err := c.Network(name)
	if err != nil {
		return nil, err
	}
	on := *c
	on.Contracts, on.Systems = slices.Clone(c.Contracts), slices.Clone(c.Systems)
	if network.owners != nil {
		on.Owners = network.owners
	}
	for i, contract := range on.Contracts {
		on.Contracts[i].Args = contract.Args.with(network.args[contract.Name])
	}
	for i, system := range on.Systems {
		on.Systems[i].Init = system.Init.with(network.args[system.Name])
	}
	return &on, nil
}

// PublicRPCURL returns RPCURL if it is a scheme and a host alone, and otherwise "". Any more may be an API key, which
// must not reach code that is sent to browsers.
func (c *Config) PublicRPCURL() string {
	endpoint, err := input.ParseEndpoint(c.RPCURL)
	if err != nil || endpoint.Host() == "" || strings.TrimSuffix(c.RPCURL, "/") != endpoint.String() {
		return ""
	}
	return c.RPCURL
}
