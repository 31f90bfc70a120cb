package node

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node/internal/ledger"
)

// settingsRecord is the settings that a store or state file brings to the next start.
type settingsRecord struct {
	FirstChainID    uint64           `json:"firstChainId"`
	ChainID         uint64           `json:"chainId"`
	Hardfork        Hardfork         `json:"hardfork"`
	Impersonated    []common.Address `json:"impersonated,omitempty"`
	AutoImpersonate bool             `json:"autoImpersonate,omitempty"`
	MinGasPrice     *big.Int         `json:"minGasPrice,omitempty"`
	Signatures      []byte           `json:"signatures,omitempty"` // the impersonated ones
	Flags           startFlags       `json:"flags"`
}

// startFlags are the Config fields whose effect a cheat can change, as one start was given them. They are kept so that
// starting again with the same flags does not undo a cheat.
type startFlags struct {
	GasLimit        uint64         `json:"gasLimit"` // 0 if it was not given
	BaseFee         *big.Int       `json:"baseFee,omitempty"`
	Coinbase        common.Address `json:"coinbase"`
	AutoImpersonate bool           `json:"autoImpersonate"`

	// The dev accounts that were funded: how many, and the first, which stands for their mnemonic.
	Accounts     int            `json:"accounts"`
	FirstAccount common.Address `json:"firstAccount"`

	Fork string `json:"fork,omitempty"` // where the fork was asked to begin
}

// startFlags must be called before complete fills in the defaults.
func (c *Config) startFlags() startFlags {
	flags := startFlags{GasLimit: c.GasLimit, BaseFee: c.BaseFee, Coinbase: c.Coinbase, AutoImpersonate: c.AutoImpersonate, Accounts: len(c.Accounts)}
	if flags.Fork = c.Fork.start(); c.DisableBlockGasLimit {
		flags.GasLimit = math.MaxUint64
	}
	if len(c.Accounts) > 0 {
		flags.FirstAccount = c.Accounts[0].Address
	}
	return flags
}

func (s *settings) record() settingsRecord {
	r := s.recordWithoutLists()
	r.Impersonated, r.Signatures = s.impersonated.list(), s.rules.signers.bytes()
	return r
}

// recordWithoutLists leaves out the impersonated accounts and signatures, which a store keeps apart.
func (s *settings) recordWithoutLists() settingsRecord {
	return settingsRecord{
		FirstChainID: s.firstChainID, ChainID: s.rules.ChainID, Hardfork: s.rules.Hardfork,
		AutoImpersonate: s.autoImpersonate, MinGasPrice: s.minGasPrice, Flags: s.flags,
	}
}

func (r *settingsRecord) check() error {
	choice := ruleChoice{ChainID: r.ChainID, Hardfork: r.Hardfork, Engine: executor.Native}
	return cmp.Or(choice.check(), checkAmount("the minimum gas price", r.MinGasPrice, feeBits))
}

// restore gives a starting node the settings that its chain was saved with. A flag wins over them if it is given,
// and is not what the last start was given.
func (n *Node) restore(v *view, saved settingsRecord) {
	c := &n.config
	chainID := c.ChainID
	if chainID == 0 || chainID == saved.FirstChainID || chainID == saved.ChainID {
		chainID, v.firstChainID = saved.ChainID, saved.FirstChainID
	}
	v.rules = newRules(c.ruleChoice(chainID, cmp.Or(c.Hardfork, saved.Hardfork))).withSigners(signers{}.with(saved.Signatures))
	v.impersonated.add(saved.Impersonated...)
	v.minGasPrice = saved.MinGasPrice
	if v.flags.AutoImpersonate == saved.Flags.AutoImpersonate {
		v.autoImpersonate = saved.AutoImpersonate
	}
	if v.flags.GasLimit != saved.Flags.GasLimit {
		v.nextBlock.GasLimit = cmp.Or(v.flags.GasLimit, v.nextBlock.GasLimit)
	}
	feesAreBack := v.head.rules.Free && !v.rules.Free && v.nextBlock.BaseFee.Sign() == 0 // or else they would stay at 0
	if given := v.flags.BaseFee; feesAreBack || given != nil && (saved.Flags.BaseFee == nil || given.Cmp(saved.Flags.BaseFee) != 0) {
		v.nextBlock.BaseFee = c.BaseFee
	}
	if n.newAccounts = c.Accounts; v.flags.FirstAccount == saved.Flags.FirstAccount {
		n.newAccounts = c.Accounts[min(max(saved.Flags.Accounts, 0), len(c.Accounts)):]
	}
	if v.flags.Coinbase != saved.Flags.Coinbase {
		v.nextBlock.Coinbase = cmp.Or(v.flags.Coinbase, v.nextBlock.Coinbase)
	}
}

// fundNewAccounts gives the dev accounts that a saved chain has never seen the balance that genesis would have.
func (n *Node) fundNewAccounts(d *draft) error {
	unseen := slices.DeleteFunc(addressesOf(n.newAccounts), func(address common.Address) bool {
		return d.state.Account(address) != ledger.Account{Address: address}
	})
	s := d.headEnv()
	err := s.fund(unseen, n.config.Balance)
	d.state = s.state.Top()
	return err
}
