package tracer

import (
	"bytes"
	"maps"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
)

// Account is an account before or after a transaction, with only the slots that the transaction changed.
type Account struct {
	Balance *big.Int
	Nonce   uint64
	Code    []byte
	Storage map[common.Hash]common.Hash
}

func (a *Account) empty() bool { return a.Balance.Sign() == 0 && a.Nonce == 0 && len(a.Code) == 0 }

// AccountDiff is an account that a transaction changed.
type AccountDiff struct {
	Before, After Account
	Created       bool // a contract was created where there was nothing
	Destroyed     bool // a contract was removed, which SELFDESTRUCT does to older ones only before Cancun
}

// stateWatcher notes each value as it first changes, and compares it with the state at the transaction's end.
// So a change that a revert undoes leaves no mark.
type stateWatcher struct {
	db       tracing.StateDB
	accounts map[common.Address]*AccountDiff
}

func (s *stateWatcher) hook(hooks *tracing.Hooks) {
	// Each hook fires after its change. So when an account is first seen, only that hook's value differs from before.
	hooks.OnBalanceChange = func(address common.Address, before, _ *big.Int, _ tracing.BalanceChangeReason) {
		if account, first := s.see(address); first {
			account.Before.Balance = new(big.Int).Set(before)
		}
	}
	hooks.OnNonceChange = func(address common.Address, before, _ uint64) {
		if account, first := s.see(address); first {
			account.Before.Nonce = before
		}
	}
	hooks.OnCodeChange = func(address common.Address, _ common.Hash, before []byte, _ common.Hash, _ []byte) {
		if account, first := s.see(address); first {
			account.Before.Code = before
		}
	}
	hooks.OnStorageChange = func(address common.Address, slot, before, _ common.Hash) {
		account, _ := s.see(address)
		if _, seen := account.Before.Storage[slot]; !seen {
			account.Before.Storage[slot] = before
		}
	}
}

func (s *stateWatcher) read(address common.Address) Account {
	return Account{s.db.GetBalance(address).ToBig(), s.db.GetNonce(address), s.db.GetCode(address), map[common.Hash]common.Hash{}}
}

func (s *stateWatcher) see(address common.Address) (account *AccountDiff, first bool) {
	if account = s.accounts[address]; account != nil {
		return account, false
	}
	s.accounts[address] = &AccountDiff{Before: s.read(address)}
	return s.accounts[address], true
}

func (s *stateWatcher) enter(call *Call) {
	if call.Creates() {
		account, _ := s.see(call.To)
		account.Created = account.Before.empty()
	} else if call.Op == vm.SELFDESTRUCT {
		s.see(call.From) // its removal fires no hook
	}
}

func (s *stateWatcher) diff() map[common.Address]*AccountDiff {
	maps.DeleteFunc(s.accounts, func(address common.Address, account *AccountDiff) bool {
		account.After = s.read(address)
		before, after := &account.Before, &account.After
		for slot, was := range before.Storage {
			if is := s.db.GetState(address, slot); is != was {
				after.Storage[slot] = is
			} else {
				delete(before.Storage, slot)
			}
		}
		account.Created = account.Created && after.Nonce > 0
		account.Destroyed = len(before.Code) > 0 && after.empty()
		return len(after.Storage) == 0 && before.Nonce == after.Nonce && before.Balance.Cmp(after.Balance) == 0 && bytes.Equal(before.Code, after.Code)
	})
	return s.accounts
}
