package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
)

// Contract is one [contracts.NAME] table: an ordinary contract, such as a token, that is deployed once for each world.
type Contract struct {
	Name string
	// Source is a path in the project, with forward slashes, and Contract is a name in that file.
	Source, Contract string
	// Args are the constructor's, and never nil.
	Args *Args
	// Place is FILE:LINE:COLUMN of the table.
	Place string
}

func (c *Config) readContract(f scope, it *item) {
	if f.declare(it, "contract", it.key) && slices.Contains([]string{WorldReference, DeployerReference, rooms.Name}, strings.ToLower(Pascal(it.key))) {
		f.add(it, "%q is a reserved word: rename the contract, say to game_%s", it.key, it.key)
	}
	if !f.is(it, unstable.Table, "[contracts."+it.key+"]") {
		return
	}
	f.only(it, "in contract "+it.key, "source", "contract", "args")
	contract := Contract{Name: it.key, Args: f.readArgs(it.child("args")), Place: it.place(f.file)}
	if contract.Args == nil {
		contract.Args = &Args{f.file, &item{line: it.line, column: it.column, kind: unstable.Array}}
	}
	if contract.Source, contract.Contract = f.readSource(it, "contract"); strings.HasSuffix(contract.Source, ".go") {
		f.add(it.child("source"), "a contract is written in Solidity: name a .sol file, or declare it under [systems]")
	}
	c.Contracts = append(c.Contracts, contract)
}

// readOwners returns nil for a key that is absent, and otherwise a list that may be empty.
func (f *faults) readOwners(list *item) (owners []common.Address) {
	if list != nil {
		owners = []common.Address{}
	}
	for _, it := range f.texts(list, `owners = ["0x70997970C51812dc3A010C7d01b50e0d17dc79C8"]`) {
		value, err := abitype.Type{Kind: abitype.Address}.Parse(it.text)
		switch owner, _ := value.(common.Address); {
		case err != nil: // the text is not quoted, since it may be a key
			f.add(it, "an owner is an address: give 0x and 40 hex digits, in one letter case or with a right checksum")
		case owner == common.Address{}:
			f.add(it, "the zero address cannot be an owner: remove it")
		case slices.Contains(owners, owner):
			f.add(it, "%s is a duplicate in owners: remove one", owner)
		default:
			owners = append(owners, owner)
		}
	}
	return owners
}

// allArgs returns a contract's or a system's own arguments, and those that each network gives it.
func (c *Config) allArgs(name string, own *Args) []*Args {
	all := []*Args{own}
	for _, network := range c.Networks {
		all = append(all, network.args[name])
	}
	return all
}

// checkReferences refuses an argument that names nothing.
func (c *Config) checkReferences(f *faults) {
	declared := map[string]*Args{}
	for _, system := range c.Systems {
		declared[system.Name] = system.Init
	}
	for _, contract := range c.Contracts {
		declared[contract.Name] = contract.Args
	}
	known := append(slices.Sorted(maps.Keys(declared)), WorldReference, DeployerReference)
	if c.Rooms {
		known = append(known, rooms.Name)
	}
	_, ambiguous := declared[DeployerReference]
	for name, own := range declared {
		for _, args := range c.allArgs(name, own) {
			args.eachReference(func(at *item, name string) {
				if !slices.Contains(known, name) {
					f.add(at, "%q names no contract or system: %s", at.text, suggest(name, known, `declare it, or for text that begins with @, write "@@"`))
				} else if name == DeployerReference && ambiguous {
					f.add(at, "%q is the account that migrates, and also a system: rename the system", at.text)
				}
			})
		}
	}
}

// orderContracts puts each contract after those that its arguments name on any network, and keeps the file's
// order otherwise.
func (c *Config) orderContracts(f *faults) {
	var ordered []Contract
	var path []string
	var place func(Contract)
	done := map[string]bool{}
	place = func(contract Contract) {
		if done[contract.Name] {
			return
		}
		path = append(path, contract.Name)
		for _, args := range c.allArgs(contract.Name, contract.Args) {
			args.eachReference(func(at *item, name string) {
				if start := slices.Index(path, name); start >= 0 {
					f.add(at, "a cycle of contracts, %s: a contract's address follows from its arguments, so pass one of them in a system's init instead",
						strings.Join(slices.Concat(path[start:], []string{name}), " > "))
				} else if i := slices.IndexFunc(c.Contracts, func(other Contract) bool { return other.Name == name }); i >= 0 {
					place(c.Contracts[i])
				}
			})
		}
		path, done[contract.Name] = path[:len(path)-1], true
		ordered = append(ordered, contract)
	}
	for _, contract := range c.Contracts {
		place(contract)
	}
	c.Contracts = ordered
}
