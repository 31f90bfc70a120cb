package main

import (
	"bytes"
	"context"
	"fmt"
	"math/big"
	"runtime"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
)

// engines times execution alone, with no signature, block, trie or RPC.
func engines(b *bench) error {
	both := []executor.Engine{executor.Native, executor.EVM}
	for _, p := range []play{moves, messages} {
		figures, err := medians(5*b.rounds, len(both), func(i int) (float64, error) { return p.execute(both[i], b.size(turns)) })
		if err != nil {
			return err
		}
		work, ratio := p.title+", execution alone", figures[1]/figures[0]
		b.report.others.add(work, duration(figures[0]), "`--engine evm`: "+duration(figures[1]), times(ratio))
		b.report.atLeast(work, ratio, 3)
	}
	return nil
}

// execute returns the mean seconds of a turn.
func (p play) execute(engine executor.Engine, count int) (float64, error) {
	m, err := newMachine(engine)
	if err != nil {
		return 0, err
	}
	defer m.vm.Release()
	for _, s := range p.setup() {
		m.apply(s)
	}
	steps := p.turns(count)
	runtime.GC()
	began := time.Now()
	for _, s := range steps {
		m.apply(s)
	}
	mean := time.Since(began).Seconds() / float64(count)
	input, want := p.outcome(count)
	if got := m.apply(step{to: &genesis.World, data: input, gas: 100_000}); m.err == nil && !bytes.Equal(got, want) {
		return 0, fmt.Errorf("under engine %s the world holds %x, and should hold %x", engine, got, want)
	}
	return mean, m.err
}

// machine is the genesis world in go-ethereum's in-memory state. It keeps its first error.
type machine struct {
	state *state.StateDB
	vm    *executor.VM
	rules params.Rules
	err   error
}

func newMachine(engine executor.Engine) (*machine, error) {
	alloc, _, err := genesis.Build(accounts()[0].Address)
	if err != nil {
		return nil, err
	}
	db, err := state.New(types.EmptyRootHash, state.NewDatabaseForTesting())
	if err != nil {
		return nil, err
	}
	for address, account := range alloc {
		db.SetNonce(address, account.Nonce, tracing.NonceChangeGenesis)
		db.SetCode(address, account.Code, tracing.CodeChangeGenesis)
		for slot, value := range account.Storage {
			db.SetState(address, slot, value)
		}
	}
	chain := params.MergedTestChainConfig
	m := &machine{state: db, rules: chain.Rules(common.Big1, true, 1)}
	db.Finalise(m.rules)
	m.vm = executor.New(executor.Config{Classes: genesis.Classes()}).NewVM(executor.Env{
		Chain: chain, State: db, Engine: engine,
		Block: vm.BlockContext{
			CanTransfer: core.CanTransfer, Transfer: core.Transfer,
			BlockNumber: common.Big1, Time: 1, BaseFee: new(big.Int), Random: new(common.Hash),
		},
	})
	return m, nil
}

func (m *machine) apply(s step) []byte {
	if m.err != nil {
		return nil
	}
	from, free := accounts()[s.account].Address, new(uint256.Int)
	result, err := m.vm.Apply(context.Background(), &core.Message{
		From: from, To: s.to, Nonce: m.state.GetNonce(from), Data: s.data,
		GasLimit: s.gas, Value: free, GasPrice: free, GasFeeCap: free, GasTipCap: free,
	}, nil)
	if m.err = err; err != nil {
		return nil
	}
	m.err = result.Err
	m.state.Finalise(m.rules)
	return result.ReturnData
}
