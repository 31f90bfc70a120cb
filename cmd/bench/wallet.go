package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
)

// This file has the legs in which a wallet uses Uniswap. They run in order on one chain.

// trades is how many transfers there are, and then how many swaps.
const trades = 200

// onUniswap prepares a leg that needs Uniswap's contracts.
func onUniswap(prepare func(*bench, *uniswap) measure) func(*bench) (measure, error) {
	return func(b *bench) (measure, error) {
		u, err := newUniswap()
		if err != nil {
			return nil, err
		}
		return prepare(b, u), nil
	}
}

// recipient is an address that holds nothing yet.
func recipient(i int) common.Address {
	return common.BytesToAddress(crypto.Keccak256(executor.Encode(i)))
}

// signTrades signs the whole chain: the deployment, the transfers and the swaps.
func (u *uniswap) signTrades(count int) (setup, transfers, swaps []transaction) {
	steps := slices.Clone(u.setup)
	for i := range count {
		steps = append(steps, u.transfer(recipient(i)))
	}
	all := signAll(append(steps, slices.Repeat([]step{u.swap()}, count)...))
	return all[:len(u.setup)], all[len(u.setup):len(steps)], all[len(steps):]
}

func transfers(b *bench, u *uniswap) measure {
	setup, txs, _ := u.signTrades(b.size(trades))
	return func(n *process) (float64, error) {
		if _, err := n.transactAll(setup, anyLogs); err != nil {
			return 0, fmt.Errorf("deploying Uniswap: %w", err)
		}
		return n.estimateAndTransact(txs,
			func(i int) step { return u.transfer(recipient(i)) },
			func(i int) []eventLog { return []eventLog{transferLog(u.sold, u.trader, recipient(i), tokens(1))} },
		)
	}
}

func swaps(b *bench, u *uniswap) measure {
	_, _, txs := u.signTrades(b.size(trades))
	return func(n *process) (float64, error) {
		return n.estimateAndTransact(txs, func(int) step { return u.swap() }, u.swapLogs)
	}
}

// estimateAndTransact returns the mean time of an estimate, the transaction and its receipt. It then checks each
// receipt's logs, and that the estimate is within a factor of two of the gas used. No closer bound holds, since a swap
// that comes after a tick of the clock writes more.
func (n *process) estimateAndTransact(txs []transaction, stepOf func(i int) step, logsOf func(i int) []eventLog) (float64, error) {
	requests, estimates, receipts := make([]request, len(txs)), make([]reply, len(txs)), make([]reply, len(txs))
	for i := range requests {
		requests[i] = newRequest("eth_estimateGas", stepOf(i).unsigned())
	}
	mean, err := n.each(len(txs), func(i int) (err error) {
		if estimates[i], err = n.do(requests[i]); err == nil {
			receipts[i], err = n.transact(txs[i])
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	for i := range txs {
		var estimate hexutil.Uint64
		r, err := checkReceipt(receipts[i], logsOf(i))
		if err := cmp.Or(err, estimates[i].decode(&estimate)); err != nil {
			return 0, err
		}
		if estimate < r.GasUsed/2 || estimate > r.GasUsed*2 {
			return 0, fmt.Errorf("it estimated %d gas for a transaction that used %d", estimate, r.GasUsed)
		}
	}
	return mean, nil
}

// frame is a call in callTracer's result.
type frame struct {
	Type          string
	To            common.Address
	Input, Output hexutil.Bytes
	Calls         []frame
}

func (f frame) equal(other frame) bool {
	return f.Type == other.Type && f.To == other.To && bytes.Equal(f.Input, other.Input) && slices.EqualFunc(f.Calls, other.Calls, frame.equal)
}

func traces(b *bench, u *uniswap) measure {
	_, _, txs := u.signTrades(b.size(trades))
	return func(n *process) (float64, error) {
		return n.ask(len(txs), func(i int) request {
			return newRequest("debug_traceTransaction", string(txs[i].hash), map[string]string{"tracer": "callTracer"})
		}, u.checkTrace)
	}
}

// checkTrace wants every call of the swap of that number, and what it returned.
func (u *uniswap) checkTrace(swap int, answer reply) error {
	out, _, _ := u.outcome(swap)
	call := func(kind string, to common.Address, signature string, args ...any) frame {
		return frame{Type: kind, To: to, Input: executor.Sig(signature).Encode(args...)}
	}
	inPair := call("CALL", u.pair, "swap(uint256,uint256,address,bytes)", 0, out, u.trader, []byte{})
	inPair.Calls = []frame{
		call("CALL", u.bought, "transfer(address,uint256)", u.trader, out),
		call("STATICCALL", u.sold, "balanceOf(address)", u.pair),
		call("STATICCALL", u.bought, "balanceOf(address)", u.pair),
	}
	want := frame{Type: "CALL", To: u.router, Input: u.swap().data, Calls: []frame{
		call("STATICCALL", u.pair, "getReserves()"),
		call("CALL", u.sold, "transferFrom(address,address,uint256)", u.trader, u.pair, tokens(1)),
		inPair,
	}}
	var got frame
	if err := answer.decode(&got); err != nil {
		return err
	}
	if !got.equal(want) || !bytes.Equal(got.Output, executor.Encode([]common.Hash{tokens(1).Bytes32(), out.Bytes32()})) {
		return fmt.Errorf("the trace of swap %d is %s", swap, []byte(answer))
	}
	return nil
}
