package artifacts

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node"
)

// Where an ERC-1967 proxy keeps its implementation, or else the beacon that knows it.
var (
	implementationSlot = common.HexToHash("0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc")
	beaconSlot         = common.HexToHash("0xa3f0ad74e5423aebfd80d3ef4346578335a9a72aeaee59ff6cb3582b35133d50")
)

const maxProxyHops, beaconGas = 4, 200_000

// shape is what code shows of itself without an artifact.
type shape struct {
	standard  *standard
	delegates bool
	// target is whose code a clone, or an account under EIP-7702, always runs.
	target *common.Address
}

func shapeOf(code []byte) (s shape) {
	if target, ok := types.ParseDelegation(code); ok {
		return shape{target: &target}
	}
	// The clones of ERC-1167, and their variants, push an address, then GAS and DELEGATECALL, and little else before.
	const cloneCall = 64
	pushed, recent := map[uint32]bool{}, [2]instruction{}
	for pc, in := range instructions(withoutMetadata(code)) {
		if n, ok := in.number(); ok {
			pushed[n] = true
		}
		if in.op == vm.DELEGATECALL {
			if !s.delegates && pc < cloneCall && recent[0].op == vm.PUSH20 && recent[1].op == vm.GAS {
				s.target = new(common.BytesToAddress(recent[0].operand))
			}
			s.delegates = true
		}
		recent = [2]instruction{recent[1], in}
	}
	for _, standard := range standards() {
		if s.standard == nil && !slices.ContainsFunc(standard.required, func(selector uint32) bool { return !pushed[selector] }) {
			s.standard = standard
		}
	}
	return s
}

// Account is what is known of the code at an address. For a proxy or a clone, that is of the code behind it too.
type Account struct {
	// Name is that of the contract whose functions it has, or else of its standard. It is empty if neither is known.
	Name string
	// File is that contract's source.
	File string
	// Standard is "ERC20", "ERC721", "ERC1155", "ERC4626" or empty.
	Standard string
	// Implementation is where a proxy's calls end up.
	Implementation *common.Address

	abis []*contractABI
}

// Chain is a [node.Node] or a [node.Frozen].
type Chain interface {
	AccountInfo(context.Context, common.Address, node.BlockRef) (node.AccountInfo, error)
	Storage(context.Context, common.Address, common.Hash, node.BlockRef) (common.Hash, error)
	Call(context.Context, node.Request, node.BlockRef, node.Overrides) ([]byte, error)
}

// Account looks at the code of an address at a block.
func (s *Store) Account(ctx context.Context, chain Chain, address common.Address, at node.BlockRef) (a Account, err error) {
	for holder, hops := address, 0; hops <= maxProxyHops; hops++ {
		info, err := chain.AccountInfo(ctx, holder, at)
		if err != nil || len(info.Code) == 0 {
			return a, err
		}
		known := s.lookUp(info.CodeHash, info.Code)
		a.add(known)
		next := known.target
		if next == nil && known.delegates && a.Standard == "" {
			if next, err = implementationOf(ctx, chain, address, at); err != nil {
				return a, err
			}
		}
		if next == nil || *next == holder {
			break
		}
		holder, a.Implementation = *next, next
	}
	return a, nil
}

// add puts what is known of some code before what was known of the proxy in front of it.
func (a *Account) add(known knownCode) {
	if standard := known.standard; standard != nil {
		a.Name, a.File, a.Standard = standard.name, "", standard.name
		if known.program == nil {
			a.abis = slices.Insert(a.abis, 0, standard.abi)
		}
	}
	if program := known.program; program != nil {
		a.Name, a.File = program.Name, program.File
		a.abis = slices.Insert(a.abis, 0, program.abi)
	}
}

// implementationOf returns nil for an account that is no ERC-1967 proxy.
func implementationOf(ctx context.Context, chain Chain, proxy common.Address, at node.BlockRef) (*common.Address, error) {
	word, err := chain.Storage(ctx, proxy, implementationSlot, at)
	if err == nil && word == (common.Hash{}) {
		if word, err = chain.Storage(ctx, proxy, beaconSlot, at); err == nil && word != (common.Hash{}) {
			ask := node.Request{To: new(common.BytesToAddress(word[:])), Gas: new(uint64(beaconGas)), Data: []byte{0x5c, 0x60, 0xda, 0x1b}} // implementation()
			output, _ := chain.Call(Quietly(ctx), ask, at, node.Overrides{})                                                                // a beacon that fails names none
			word = common.BytesToHash(output)
		}
	}
	if err != nil || word == (common.Hash{}) {
		return nil, err
	}
	return new(common.BytesToAddress(word[:])), nil
}

type quietKey struct{}

// Quietly marks the calls that are made only to describe something, and are no client's.
func Quietly(ctx context.Context) context.Context { return context.WithValue(ctx, quietKey{}, true) }

// IsQuiet reports whether a context is from [Quietly].
func IsQuiet(ctx context.Context) bool { return ctx.Value(quietKey{}) != nil }

// ABI returns the account's interface as JSON: the implementation's entries, then the proxy's.
func (a Account) ABI() []json.RawMessage {
	entries := []json.RawMessage{}
	for _, abi := range a.abis {
		entries = append(entries, abi.entries()...)
	}
	return entries
}

// ABIHash differs between accounts whose ABIs differ.
func (a Account) ABIHash() (hash common.Hash) {
	for _, abi := range a.abis {
		hash = crypto.Keccak256Hash(hash[:], abi.hash().Bytes())
	}
	return hash
}

// StandardABI returns the entries of all the standards as JSON. ERC-20's come first.
func StandardABI() json.RawMessage {
	text, _ := json.Marshal(Account{abis: withStandards(nil)}.ABI()) // they came from JSON
	return text
}
