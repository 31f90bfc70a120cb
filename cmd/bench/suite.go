package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/executor"
)

// suite has the rhythm of a test suite whose fixture is Uniswap. As in one, the node chooses the gas and signs.
func suite(b *bench, u *uniswap) measure {
	setup, tests := signAll(u.setup), make([]test, b.size(100))
	for i := range tests {
		tests[i] = u.newTest(recipient(i))
	}
	return func(n *process) (float64, error) {
		var fixture string
		if _, err := n.transactAll(setup, anyLogs); err != nil {
			return 0, fmt.Errorf("deploying Uniswap: %w", err)
		}
		// A pool writes its prices in the first swap of each second. If that could come between anvil's estimate and
		// its block, the swap would run out of gas.
		if err := errors.Join(n.call(nil, "evm_increaseTime", 60), n.call(nil, "evm_mine"), n.call(&fixture, "evm_snapshot")); err != nil {
			return 0, err
		}
		replies := make([][]reply, len(tests))
		mean, err := n.each(len(tests), func(i int) (err error) {
			if err = errors.Join(n.expect("true", "evm_revert", fixture), n.call(&fixture, "evm_snapshot")); err == nil {
				replies[i], err = tests[i].run(n.connection)
			}
			return err
		})
		for i := 0; i < len(tests) && err == nil; i++ {
			for j, q := range tests[i] {
				err = cmp.Or(err, q.check(replies[i][j]))
			}
		}
		return mean, cmp.Or(err, n.checkHeight(len(setup)+1+3))
	}
}

// test is the requests that follow a revert.
type test []question

// question is a request, with the check of its reply. The reply to a send is its receipt.
type question struct {
	request
	isSend bool
	check  func(reply) error
}

// newTest pays a friend, approves them and swaps, and then reads what came of each.
func (u *uniswap) newTest(friend common.Address) test {
	send := func(s step, logs ...eventLog) question {
		return question{newRequest("eth_sendTransaction", s.unsigned()), true, func(answer reply) error {
			_, err := checkReceipt(answer, logs)
			return err
		}}
	}
	read := func(want any, to common.Address, signature string, args ...any) question {
		return question{newRequest("eth_call", callTo(to, executor.Sig(signature).Encode(args...)), "latest"), false, func(answer reply) error {
			return answer.is(quoted(hexutil.Bytes(executor.Encode(want))))
		}}
	}
	search := func(log eventLog) question {
		filter := map[string]any{"fromBlock": "0x0", "toBlock": "latest", "address": log.Address, "topics": log.Topics}
		return question{newRequest("eth_getLogs", filter), false, func(answer reply) error {
			var found []eventLog
			if err := answer.decode(&found); err != nil {
				return err
			}
			return checkLogs(found, []eventLog{log})
		}}
	}
	paid, swapped := transferLog(u.sold, u.trader, friend, tokens(1)), u.swapLogs(0)
	approved := newLog(u.sold, "Approval(address,address,uint256)", executor.Encode(tokens(2)), u.trader, friend)
	_, _, left := u.outcome(0)
	return test{
		send(u.transfer(friend), paid),
		send(callStep(0, u.sold, "approve(address,uint256)", friend, tokens(2)), approved),
		send(u.swap(), swapped...),
		read(tokens(1), u.sold, "balanceOf(address)", friend),
		read(tokens(2), u.sold, "allowance(address,address)", u.trader, friend),
		read(left, u.bought, "balanceOf(address)", u.pair),
		search(paid),
		search(swapped[len(swapped)-1]),
	}
}

func (t test) run(c *connection) (replies []reply, err error) {
	for _, q := range t {
		answer, err := c.do(q.request)
		if err == nil && q.isSend {
			var hash common.Hash
			if err = answer.decode(&hash); err == nil {
				answer, err = c.awaitReceipt(newRequest("eth_getTransactionReceipt", hash))
			}
		}
		if err != nil {
			return nil, err
		}
		replies = append(replies, answer)
	}
	return replies, nil
}
