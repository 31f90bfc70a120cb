package node

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/node/internal/ledger"
)

// cheat changes an account in the working state. Reads at the head see it at
// once, and the next block starts from it; no mined block changes.
func (n *Node) cheat(address common.Address, change func(*ledger.Account) error) error {
	return n.cheatWithSlots(address, nil, change)
}

func (n *Node) cheatWithSlots(address common.Address, slots map[common.Hash]common.Hash, change func(*ledger.Account) error) error {
	return n.write(func(d *draft) error {
		state := d.chain.over(d.state)
		a, err := state.Account(address)
		if err != nil {
			return err
		}
		if err := change(&a); err != nil {
			return err
		}
		d.state = state.With(a, slots, false).Top()
		queue := d.pool.from(address)
		d.pool.cut(queue, 0, position(queue, a.Nonce))
		return nil
	})
}

func needAmount(name string, amount *big.Int, bits int) error {
	if amount == nil {
		return invalid("%s is missing", name)
	}
	return checkAmount(name, amount, bits)
}

// SetBalance sets an account's balance, in wei.
func (n *Node) SetBalance(address common.Address, balance *big.Int) error {
	if err := needAmount("balance", balance, 256); err != nil {
		return err
	}
	return n.cheat(address, func(a *ledger.Account) error {
		a.Balance.SetFromBig(balance)
		return nil
	})
}

// AddBalance adds to an account's balance.
func (n *Node) AddBalance(address common.Address, amount *big.Int) error {
	if err := needAmount("amount", amount, 256); err != nil {
		return err
	}
	return n.cheat(address, func(a *ledger.Account) error {
		if _, overflow := a.Balance.AddOverflow(&a.Balance, uint256.MustFromBig(amount)); overflow {
			return invalid("the balance would pass 2^256-1")
		}
		return nil
	})
}

// SetNonce sets an account's nonce, up or down.
func (n *Node) SetNonce(address common.Address, nonce uint64) error {
	return n.cheat(address, func(a *ledger.Account) error {
		a.Nonce = nonce
		return nil
	})
}

// SetCode sets an account's code, and keeps its storage.
func (n *Node) SetCode(address common.Address, code []byte) error {
	return n.cheat(address, func(a *ledger.Account) error {
		a.SetCode(code)
		return nil
	})
}

// SetStorage sets one slot of an account.
func (n *Node) SetStorage(address common.Address, slot, value common.Hash) error {
	defer n.edits.noteSlot(address, slot)
	return n.cheatWithSlots(address, map[common.Hash]common.Hash{slot: value}, func(*ledger.Account) error { return nil })
}

// DealERC20 sets a holder's balance of a token, and leaves the total supply alone.
func (n *Node) DealERC20(ctx context.Context, token, holder common.Address, amount *big.Int) error {
	return n.setAnswer(ctx, token, amount, "balanceOf(address)", holder)
}

// SetERC20Allowance sets how much of an owner's tokens a spender may move.
func (n *Node) SetERC20Allowance(ctx context.Context, token, owner, spender common.Address, amount *big.Int) error {
	return n.setAnswer(ctx, token, amount, "allowance(address,address)", owner, spender)
}

// setAnswer makes a getter return amount, by finding which of the slots that it
// reads holds its answer.
func (n *Node) setAnswer(ctx context.Context, contract common.Address, amount *big.Int, getter string, args ...common.Address) error {
	if err := needAmount("amount", amount, 256); err != nil {
		return err
	}
	data := crypto.Keccak256([]byte(getter))[:4]
	for _, arg := range args {
		data = append(data, common.LeftPadBytes(arg[:], 32)...)
	}
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	return n.writeFor(ctx, func(d *draft) error {
		c, err := n.newCall(n.nextEnv(&d.view, wallTime()), Request{To: &contract, Data: data})
		if err != nil {
			return err
		}
		type place struct {
			address common.Address
			slot    common.Hash
		}
		var read []place
		seen := make(map[place]bool)
		_, err = n.try(ctx, c, c.msg.GasLimit, &tracing.Hooks{OnOpcode: func(_ uint64, op byte, _, _ uint64, scope tracing.OpContext, _ []byte, _ int, _ error) {
			if stack := scope.StackData(); vm.OpCode(op) == vm.SLOAD && len(stack) > 0 {
				if p := (place{scope.Address(), stack[len(stack)-1].Bytes32()}); !seen[p] {
					read, seen[p] = append(read, p), true
				}
			}
		}})
		if err != nil {
			return err
		}
		// answersWith sets a slot, and reports whether the getter then returns its value.
		answersWith := func(p place, value common.Hash) bool {
			state := d.chain.over(d.state)
			a, err := state.Account(p.address)
			c.state, c.readError = state.With(a, map[common.Hash]common.Hash{p.slot: value}, false), cmp.Or(c.readError, err)
			result, err := n.try(ctx, c, c.msg.GasLimit, nil)
			return err == nil && slices.Equal(result.Return(), value[:])
		}
		// The probe rules out slots that only seem right, as any does when the
		// getter already returns amount.
		probe := common.BigToHash(big.NewInt(0x7a7a317a7a31))
		// The last comes first: a proxy's own slots are read before the answer's, and to probe them sends a fork astray.
		for _, p := range slices.Backward(read) {
			if answersWith(p, probe) && answersWith(p, common.BigToHash(amount)) {
				d.state = c.state.Top()
				return nil
			}
		}
		return cmp.Or(context.Cause(ctx), c.readError, invalid("no storage slot of %s holds the answer to %s", contract, getter))
	})
}

// SetCoinbase sets who gets the tips of the blocks to come.
func (n *Node) SetCoinbase(address common.Address) error {
	return n.set(func(d *draft) { d.nextBlock.Coinbase = address })
}

// SetNextBaseFee sets the next block's base fee. Later ones follow from it.
func (n *Node) SetNextBaseFee(fee *big.Int) error {
	if err := needAmount("base fee", fee, feeBits); err != nil {
		return err
	}
	if n.config.DisableFee && fee.Sign() > 0 {
		return invalid("fees are disabled, so the base fee stays 0")
	}
	return n.set(func(d *draft) { d.nextBlock.BaseFee = new(big.Int).Set(fee) })
}

// SetMinGasPrice refuses new transactions that offer less, and suggests no less.
func (n *Node) SetMinGasPrice(price *big.Int) error {
	if err := needAmount("gas price", price, feeBits); err != nil {
		return err
	}
	return n.set(func(d *draft) { d.minGasPrice = new(big.Int).Set(price) })
}

// SetBlockGasLimit sets the gas limit of the blocks to come.
func (n *Node) SetBlockGasLimit(limit uint64) error {
	return n.set(func(d *draft) { d.nextBlock.GasLimit = limit })
}

// SetPrevRandao sets the next block's PREVRANDAO.
func (n *Node) SetPrevRandao(value common.Hash) error {
	return n.set(func(d *draft) { d.nextBlock.PrevRandao = &value })
}

// SetChainID changes the chain's id. Mined blocks replay under the one they had.
func (n *Node) SetChainID(id uint64) error {
	if id == 0 {
		return invalid("the chain id must not be 0")
	}
	return n.set(func(d *draft) {
		choice := d.rules.ruleChoice
		choice.ChainID = id
		d.rules = newRules(choice)
	})
}

// set makes a change that cannot itself fail.
func (n *Node) set(change func(*draft)) error {
	return n.write(func(d *draft) error {
		change(d)
		return nil
	})
}
