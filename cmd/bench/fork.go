package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/remote/remotetest"
)

// distance is the round trip to the stand-in provider.
const distance = 30 * time.Millisecond

// walker's storage has chains of slots, each of which but the last names the next.
var walker = common.HexToAddress("0xbe0004")

const (
	chains      = 40
	chainLength = 3
	walkerSum   = chains * (chains + 1) / 2
)

// walkerCode follows each chain, reverts on a slot of zero as real code would, and returns the sum of the last values.
func walkerCode() []byte {
	const revertAt = 3
	p := program.New().Push(revertAt+4).Op(vm.JUMP, vm.JUMPDEST, vm.PUSH0, vm.PUSH0, vm.REVERT, vm.JUMPDEST)
	p, turn := p.Push(chains).Jumpdest()
	p.Op(vm.DUP1)
	for range chainLength {
		p.Op(vm.SLOAD, vm.DUP1, vm.ISZERO).Push(revertAt).Op(vm.JUMPI)
	}
	p.Op(vm.PUSH0, vm.MLOAD, vm.ADD, vm.PUSH0, vm.MSTORE)
	return p.Push(1).Op(vm.SWAP1, vm.SUB, vm.DUP1).Push(turn).Op(vm.JUMPI).Return(0, 32).Bytes()
}

// installForkWork gives a chain the walker and the writer, and seals them in a block.
func (n *process) installForkWork() error {
	err := errors.Join(n.install(walker, walkerCode()), n.install(writer, writerCode()))
	for chain := 1; chain <= chains; chain++ {
		for link := range chainLength {
			value := (link+1)*1000 + chain
			if link == chainLength-1 {
				value = chain
			}
			err = cmp.Or(err, n.setStorage(walker, executor.Word(link*1000+chain), executor.Word(value)))
		}
	}
	return cmp.Or(err, n.call(nil, "evm_mine"))
}

// remoteChain is a chain to fork, behind a provider that is some way off.
type remoteChain struct {
	*process
	provider *remotetest.Proxy
	height   hexutil.Uint64
}

func (b *bench) withRemoteChain(setup func(*process) error, work func(*remoteChain) error) error {
	return b.with(b.peers[tatamiPeer], func(n *process) error {
		r := &remoteChain{process: n, provider: remotetest.Start("http://"+n.address, remotetest.Delay(distance))}
		defer r.provider.Close()
		if err := cmp.Or(setup(n), n.call(&r.height, "eth_blockNumber")); err != nil {
			return err
		}
		return work(r)
	})
}

// fork returns the way to start a peer as a fork of the chain. Its cache is in its own scratch home, unless a flag says otherwise.
func (r *remoteChain) fork(p peer, flags ...string) peer {
	p.flags = slices.Concat([]string{"--fork-url", r.provider.URL, "--fork-block-number", fmt.Sprint(uint64(r.height))}, flags)
	return p
}

func (r *remoteChain) slotsAsked() (count int) {
	for _, call := range r.provider.Calls() {
		if call.Method == "eth_getStorageAt" {
			count++
		}
	}
	return count
}

// slotsNeeded counts the slots that a call reads when it runs on the chain itself.
func (r *remoteChain) slotsNeeded(call map[string]any) (count int, err error) {
	var touched map[common.Address]struct {
		Storage map[common.Hash]json.RawMessage
	}
	err = r.call(&touched, "debug_traceCall", call, "latest", map[string]string{"tracer": "prestateTracer"})
	for _, account := range touched {
		count += len(account.Storage)
	}
	return count, err
}

// raceCold times one piece of work on new forks with empty caches. call is what the work runs.
func (b *bench) raceCold(r *remoteChain, title string, lead float64, call map[string]any, work func(*process) error) error {
	needed, err := r.slotsNeeded(call)
	if err != nil {
		return err
	}
	var asked, requests [2]int // at most, in any round
	figures, err := medians(b.rounds, 2, func(i int) (seconds float64, err error) {
		err = b.with(r.fork(b.peers[i]), func(n *process) error {
			r.provider.Reset()
			start := time.Now() // the wait is what counts, so -cpu does not apply
			err := work(n)
			seconds = time.Since(start).Seconds()
			asked[i], requests[i] = max(asked[i], r.slotsAsked()), max(requests[i], r.provider.Requests())
			return err
		})
		return seconds, err
	})
	if err != nil {
		return err
	}
	ratio := figures[1] / figures[0]
	b.report.forks.add(title, duration(figures[0]), "anvil, "+duration(figures[1]), times(ratio))
	b.report.atLeast(title, ratio, lead)
	excess := float64(asked[0]) / float64(needed)
	b.report.forks.add(fmt.Sprintf("The slots that it asks for, in %d requests where anvil makes %d", requests[0], requests[1]),
		fmt.Sprint(asked[0]), fmt.Sprint("those needed, ", needed), times(excess))
	b.report.atMost(title+": slots asked for", excess, 2)
	return nil
}

func forkCold(b *bench) error {
	return b.withRemoteChain((*process).installForkWork, func(r *remoteChain) error {
		call := callTo(walker, nil)
		title := fmt.Sprintf("Cold fork %v away: a call that reads %d slots, two in three named by another", distance, chains*chainLength)
		return b.raceCold(r, title, 8, call, func(n *process) error {
			return n.expect(quoted(executor.Word(walkerSum)), "eth_call", call, "latest")
		})
	})
}

func forkSwap(b *bench) error {
	u, err := newUniswap()
	if err != nil {
		return err
	}
	setup, swap := signAll(u.setup), u.swap().unsigned()
	swap["gas"] = hexutil.Uint64(u.swap().gas)
	deploy := func(n *process) error {
		_, err := n.transactAll(setup, anyLogs)
		return err
	}
	return b.withRemoteChain(deploy, func(r *remoteChain) error {
		title := fmt.Sprintf("Cold fork %v away: a Uniswap V2 swap through the router, and its receipt", distance)
		return b.raceCold(r, title, 2, swap, func(n *process) error {
			mined, err := n.do(newRequest("eth_sendTransactionSync", swap))
			if err == nil {
				_, err = checkReceipt(mined, u.swapLogs(0))
			}
			return err
		})
	})
}

// forkWarm compares a plain chain with a fork whose cache on disk has all that the work reads.
func forkWarm(b *bench) error {
	cache, err := os.MkdirTemp("", "tatami-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(cache)
	txs := writes(b.size(1000), 0)
	works := []struct {
		title string
		run   measure
	}{
		{"Warm fork: that call", func(n *process) (float64, error) { return n.callRepeatedly(b.size(2000), walker, 0, walkerSum) }},
		{"Warm fork: send and get the receipt", func(n *process) (float64, error) {
			mean, err := n.transactAll(txs, 1)
			return mean, cmp.Or(err, n.checkWrites(len(txs), 1+len(txs)))
		}},
	}
	return b.withRemoteChain((*process).installForkWork, func(r *remoteChain) error {
		peers := []peer{r.fork(b.peers[tatamiPeer], "--fork-cache", cache), b.peers[tatamiPeer]}
		for _, work := range works {
			once := func(i int) (figure float64, err error) {
				err = b.with(peers[i], func(n *process) (err error) {
					if i == 1 {
						err = n.installForkWork()
					}
					if err == nil {
						figure, err = work.run(n)
					}
					return err
				})
				return figure, err
			}
			r.provider.Set() // to fill the cache quickly
			if _, err := once(0); err != nil {
				return err
			}
			// From here on, a slot that the cache lacks fails the work.
			r.provider.Set(remotetest.Delay(distance), remotetest.On("eth_getStorageAt", remotetest.Fail(http.StatusNotFound)))
			figures, err := medians(b.rounds, len(peers), once)
			if err != nil {
				return err
			}
			ratio := figures[0] / figures[1]
			b.report.forks.add(work.title, duration(figures[0]), "a plain chain, "+duration(figures[1]), times(ratio))
			b.report.atMost(work.title, ratio, 1.2)
		}
		return nil
	})
}
