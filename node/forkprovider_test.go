package node_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/node"
)

// about applies a fault to the requests that name an address or a slot.
func about(name interface{ Bytes() []byte }, fault remotetest.Fault) remotetest.Fault {
	want := fmt.Appendf(nil, `"%#x"`, name.Bytes())
	return func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		for _, call := range calls {
			if slices.ContainsFunc(call.Params, func(param json.RawMessage) bool { return bytes.EqualFold(param, want) }) {
				return fault(ctx, calls, next)
			}
		}
		return next(ctx, calls)
	}
}

func failsOn(name interface{ Bytes() []byte }) remotetest.Fault {
	return about(name, remotetest.Fail(http.StatusInternalServerError))
}

// gate holds requests until it is opened.
type gate struct {
	open chan struct{}
	held atomic.Int32
}

func holdSlot(origin remote, slot int) *gate {
	g := &gate{open: make(chan struct{})}
	origin.proxy.Set(about(word(slot), func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		g.held.Add(1)
		select {
		case <-g.open:
		case <-ctx.Done():
		}
		return next(ctx, calls)
	}))
	return g
}

func TestFailedReadIsAnErrorAndIsNotCached(t *testing.T) {
	origin := startRemote(t, node.Config{})
	remoteTx := origin.store(5, 50).Hash()
	fork := origin.fork(node.Config{})
	ctx, none := t.Context(), node.Overrides{}
	r := node.Request{From: alice, To: &cells, Data: words(5, 1)}
	withGas := r
	withGas.Gas = new(uint64(100_000))
	attempts := map[string]func() error{
		"Storage":     func() error { return errorOf(fork.Storage(ctx, cells, word(5), node.Latest)) },
		"Call":        func() error { return errorOf(fork.Call(ctx, r, node.Latest, none)) },
		"EstimateGas": func() error { return errorOf(fork.EstimateGas(ctx, r, node.Pending, none)) },
		"AccessList":  func() error { return errorOf(fork.AccessList(ctx, r, node.Latest, none)) },
		"Fill":        func() error { return errorOf(fork.Fill(ctx, r)) },
		"Sign":        func() error { return errorOf(fork.SignTransaction(ctx, r)) },
		"CallMany": func() error {
			return fork.CallMany(ctx, node.CallSeries{Bundles: []node.Bundle{{Calls: []node.Request{r}}}})
		},
		"Simulate": func() error {
			return errorOf(fork.Simulate(ctx, node.Simulation{Blocks: []node.SimulatedBlock{{Calls: []node.Request{r}}}}, node.Latest))
		},
		"a trace":         func() error { return errorOf(storesOf(fork, remoteTx)) },
		"Send":            func() error { return errorOf(fork.Send(ctx, r)) },
		"a send with gas": func() error { return errorOf(fork.Send(ctx, withGas)) },
	}
	origin.proxy.Set(failsOn(word(5)))
	for name, attempt := range attempts {
		t.Run(name, func(t *testing.T) { wantError(t, attempt(), node.ErrProvider, origin.proxy.URL) })
	}
	origin.proxy.Set(failsOn(whale))
	wantError(t, fork.AddBalance(whale, big.NewInt(1)), node.ErrProvider, origin.proxy.URL)
	wantError(t, errorOf(fork.Nonce(ctx, whale, node.Pending)), node.ErrProvider, origin.proxy.URL)
	equal(t, "the head and the pool", [2]int{int(fork.Head().Number()), fork.Info().Pending}, [2]int{1, 0})

	origin.proxy.Set()
	equal(t, "the slot", fork.cell(5, node.Latest), 50)
	for _, attempt := range attempts {
		check(t, attempt())
	}
}

func TestPooledTransactionOutlivesAFailedRead(t *testing.T) {
	origin := startRemote(t, node.Config{})
	var reported atomic.Pointer[error]
	fork := origin.fork(node.Config{NoMining: true, OnError: func(err error) { reported.Store(&err) }})
	origin.proxy.Set(failsOn(word(5)))
	hash := fork.send(node.Request{To: &cells, Data: words(5, 1), Gas: new(uint64(100_000))}).Hash()
	wantError(t, errorOf(fork.Mine(t.Context(), node.MineOptions{Blocks: 1})), node.ErrProvider, origin.proxy.URL)
	wantError(t, fork.SetAutomine(true), node.ErrProvider, origin.proxy.URL)
	equal(t, "the head", fork.Head().Number(), 0)

	check(t, fork.SetIntervalMining(5*time.Millisecond))
	eventually(t, "blocks without it", func() bool { return fork.Head().Number() > 2 && reported.Load() != nil })
	wantError(t, *reported.Load(), node.ErrProvider, hash.Hex()+" stays in the pool")
	equal(t, "pending", fork.Info().Pending, 1)
	origin.proxy.Set()
	equal(t, "its status", must(fork.WaitReceipt(t.Context(), hash)).Receipt.Status, 1)
	equal(t, "its store", must(storesOf(fork, hash)), "50 to 1")
}

func TestSlowReadHoldsUpNoOtherSender(t *testing.T) {
	for name, config := range map[string]node.Config{"automine": {}, "interval": {BlockTime: 5 * time.Millisecond}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := startRemote(t, node.Config{})
			fork := origin.fork(config)
			g, sent := holdSlot(origin, 5), make(chan common.Hash, 1)
			go func() {
				hash, _ := fork.Send(t.Context(), node.Request{From: alice, To: &cells, Data: words(5, 1), Gas: new(uint64(100_000))})
				sent <- hash
			}()
			eventually(t, "the slow read", func() bool { return g.held.Load() > 0 })

			other := fork.send(node.Request{From: bob, To: &cells, Data: words(6, 2)})
			equal(t, "the other's status", must(fork.WaitReceipt(t.Context(), other.Hash())).Receipt.Status, 1)
			check(t, fork.SetBalance(whale, big.NewInt(1)))
			equal(t, "the slow sender's nonce", fork.account(alice, node.Latest).Nonce, 0)
			close(g.open)
			hash := <-sent
			must(fork.WaitReceipt(t.Context(), hash))
			equal(t, "the slow store", must(storesOf(fork, hash)), "50 to 1")
		})
	}
}

func TestWaitingForTheProviderIsNoPartOfACallsTime(t *testing.T) {
	t.Parallel()
	const limit = time.Second
	origin := startRemote(t, node.Config{})
	fork := origin.fork(node.Config{CallTimeout: limit, CallGas: 1 << 50})
	origin.proxy.Set(about(word(5), remotetest.Delay(limit+limit/10)))
	equal(t, "the slot", fork.cell(5, node.Latest), 50)

	endless := program.New().Push(whale).Op(vm.BALANCE, vm.JUMPDEST).Jump(4).Bytes()
	_, err := fork.Call(t.Context(), node.Request{Data: endless, Gas: new(uint64(1 << 50))}, node.Latest, node.Overrides{})
	wantError(t, err, nil, "took longer than")
}

func TestCloseEndsAWaitForTheProvider(t *testing.T) {
	origin := startRemote(t, node.Config{})
	fork := origin.fork(node.Config{})
	g, failed := holdSlot(origin, 5), make(chan error)
	go func() {
		failed <- errorOf(fork.Send(t.Context(), node.Request{From: alice, To: &cells, Data: words(5, 1)}))
	}()
	eventually(t, "the read", func() bool { return g.held.Load() > 0 })
	check(t, fork.Close())
	wantError(t, <-failed, nil, "closed")
}

// pattern is a contract that reads its storage in some way.
type pattern struct {
	code    *program.Program
	storage map[common.Hash]common.Hash
	reads   int // slots
	rounds  int // the most round trips that it may take, beside the one for its account
}

func readPatterns() map[string]pattern {
	all := map[string]pattern{}
	add := func(name string, reads, rounds int, build func(p *program.Program, storage map[common.Hash]common.Hash)) {
		p := pattern{program.New(), map[common.Hash]common.Hash{}, reads, rounds}
		build(p.code, p.storage)
		all[name] = p
	}
	add("slots that must be set", 100, 1, func(p *program.Program, storage map[common.Hash]common.Hash) {
		for i := range 100 {
			storage[word(i)] = word(7)
			revertUnless(p.Push(i).Op(vm.SLOAD))
		}
	})
	add("slots that must be unset", 100, 8, func(p *program.Program, _ map[common.Hash]common.Hash) {
		for i := range 100 {
			revertUnless(p.Push(i).Op(vm.SLOAD, vm.ISZERO))
		}
	})
	add("slots that name the next", 180, 3, func(p *program.Program, storage map[common.Hash]common.Hash) {
		for i := 10; i < 70; i++ {
			storage[word(i)], storage[word(1000+i)] = word(1000+i), word(2000+i)
			p.Push(i).Op(vm.SLOAD, vm.SLOAD, vm.SLOAD, vm.POP)
		}
	})
	add("slots that name the next, and must be set", 120, 3, func(p *program.Program, storage map[common.Hash]common.Hash) {
		for i := 40; i > 0; i-- {
			storage[word(i)], storage[word(1000+i)], storage[word(2000+i)] = word(1000+i), word(2000+i), word(i)
			p.Push(i)
			for range 3 {
				revertUnless(p.Op(vm.SLOAD, vm.DUP1))
			}
			p.Op(vm.POP)
		}
	})
	add("entries that name the next, and must be set", 120, 3, func(p *program.Program, storage map[common.Hash]common.Hash) {
		for i := 10; i < 50; i++ {
			p.Push(i)
			for link := range 3 {
				storage[crypto.Keccak256Hash(words(1000*link+i))] = word(1000*(link+1) + i)
				revertUnless(p.Push(0).Op(vm.MSTORE).Push(32).Push(0).Op(vm.KECCAK256, vm.SLOAD, vm.DUP1))
			}
			p.Op(vm.POP)
		}
	})
	add("mappings that are keyed by slots", 180, 3, func(p *program.Program, storage map[common.Hash]common.Hash) {
		for i := range 60 {
			storage[word(i)], storage[crypto.Keccak256Hash(words(500+i, i))] = word(500+i), word(900+i)
			p.Push(i).Push(32).Op(vm.MSTORE).Push(i).Op(vm.SLOAD)
			for range 2 {
				p.Push(0).Op(vm.MSTORE).Push(64).Push(0).Op(vm.KECCAK256, vm.SLOAD)
			}
		}
	})
	add("balances, and then a lock", 6, 1, func(p *program.Program, storage map[common.Hash]common.Hash) {
		for i := range 4 {
			p.Push(crypto.Keccak256Hash(words(i))).Op(vm.SLOAD)
		}
		storage[crypto.Keccak256Hash(words(3))], storage[word(1)] = word(1e18), word(1)
		revertUnless(p.Push(1000).Op(vm.LT))
		revertUnless(p.Push(1).Op(vm.DUP1, vm.SLOAD, vm.EQ))
		p.Push(2).Op(vm.SLOAD)
	})
	add("an array", 101, 2, func(p *program.Program, storage map[common.Hash]common.Hash) {
		storage[word(0)] = word(100)
		_, loop := p.Push(0).Op(vm.SLOAD).Jumpdest()
		p.Op(vm.DUP1).Push(1000).Op(vm.ADD, vm.SLOAD, vm.POP).Push(1).Op(vm.SWAP1, vm.SUB, vm.DUP1).Push(loop).Op(vm.JUMPI)
	})
	add("a scan up to the first unset slot", 101, 4, func(p *program.Program, storage map[common.Hash]common.Hash) {
		for i := range 100 {
			storage[word(i+1)] = word(7)
		}
		_, loop := p.Push(0).Jumpdest()
		p.Push(1).Op(vm.ADD, vm.DUP1, vm.SLOAD).Push(loop).Op(vm.JUMPI)
	})
	return all
}

func TestColdReadsAreFetchedTogether(t *testing.T) {
	const batchSize = 100
	contract := common.HexToAddress("0xc01d")
	for name, p := range readPatterns() {
		t.Run(name, func(t *testing.T) {
			origin := startRemote(t, node.Config{Alloc: types.GenesisAlloc{contract: {Code: p.code.Bytes(), Storage: p.storage}}})
			r := node.Request{From: alice, To: &contract}
			for how, run := range map[string]func(chain){
				"a call": func(c chain) { must(c.Call(t.Context(), r, node.Latest, node.Overrides{})) },
				"a send": func(c chain) { equal(t, "the status", c.send(r).Receipt.Status, 1) },
			} {
				config := node.Config{Fork: origin.at()}
				config.Fork.NoCache = true
				fork := origin.fork(config)
				origin.proxy.Reset()
				run(fork)
				// A large round is split into several requests, which are under way together.
				asked, requests := origin.slotsAsked(), origin.proxy.Requests()
				if most := 1 + p.rounds + asked/batchSize; requests > most || asked < p.reads || asked > 2*p.reads {
					t.Errorf("%s took %d requests for %d slots, want at most %d for twice %d", how, requests, asked, most, p.reads)
				}
				origin.proxy.Reset()
				run(fork)
				equal(t, "requests when warm", origin.proxy.Requests(), 0)
			}
		})
	}
}

func TestRunningAheadGetsPastAPriceLimit(t *testing.T) {
	pool, token, router := common.HexToAddress("0x9001"), common.HexToAddress("0x70ce"), common.HexToAddress("0x4007")
	for _, comparison := range []vm.OpCode{vm.LT, vm.GT} {
		// The router reads the token only if the pool's two amounts are in the right order.
		p := program.New().StaticCall(nil, pool, 0, 0, 0, 64).Push(0).Op(vm.MLOAD).Push(32).Op(vm.MLOAD, comparison)
		revertUnless(p)
		amounts := map[vm.OpCode][]byte{vm.LT: words(9, 5), vm.GT: words(5, 9)}[comparison]
		origin := startRemote(t, node.Config{Alloc: types.GenesisAlloc{
			router: {Code: p.Push(token).Op(vm.BALANCE).Bytes()}, pool: {Code: program.New().ReturnData(amounts).Bytes()},
		}})
		fork := origin.fork(node.Config{})
		origin.proxy.Reset()
		must(fork.Call(t.Context(), node.Request{To: &router}, node.Latest, node.Overrides{}))
		equal(t, "round trips for the router, and for the pool with the token", origin.proxy.Requests(), 2)
	}
}

func TestLocalContractsStorageIsNeverAskedFor(t *testing.T) {
	origin := startRemote(t, node.Config{})
	fork := origin.fork(node.Config{})
	origin.proxy.Reset()
	made := fork.send(node.Request{Data: program.New().Sstore(1, 2).ReturnViaCodeCopy(cellsCode).Bytes()}).Receipt.ContractAddress
	fork.send(node.Request{To: &made, Data: words(3, 4)})
	equal(t, "an unset slot", must(fork.Storage(t.Context(), made, word(9), node.Latest)), word(0))
	equal(t, "slots asked for", origin.slotsAsked(), 0)
}
