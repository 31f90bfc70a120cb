package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
)

// uniswap is Uniswap V2 from its npm packages, with a pool of two tokens, as the first dev account deploys it on a new
// chain. It works out for itself what each swap must give.
type uniswap struct {
	setup                              []step
	trader, sold, bought, router, pair common.Address
}

// The amounts, in whole tokens. Each swap sells one.
const (
	supply     = 10_000
	soldPool   = 1000
	boughtPool = 2000
)

const deadline = 1 << 40

func tokens(count int) *uint256.Int {
	return new(uint256.Int).Mul(uint256.NewInt(uint64(count)), uint256.NewInt(1e18))
}

func newUniswap() (u *uniswap, err error) {
	u = &uniswap{trader: accounts()[0].Address}
	bytecode := func(artifact string) []byte {
		var built struct{ Bytecode string }
		text, readErr := os.ReadFile("testdata/node_modules/@uniswap/" + artifact + ".json")
		err = cmp.Or(err, readErr, json.Unmarshal(text, &built))
		return common.FromHex(built.Bytecode)
	}
	deploy := func(artifact string, args ...any) common.Address {
		u.setup = append(u.setup, step{data: slices.Concat(bytecode(artifact), executor.Encode(args...)), gas: 6_000_000})
		return crypto.CreateAddress(u.trader, uint64(len(u.setup)-1))
	}
	// A pair orders its tokens by their addresses. The one that is sold comes first.
	u.sold, u.bought = deploy("v2-core/build/ERC20", tokens(supply)), deploy("v2-core/build/ERC20", tokens(supply))
	if u.sold.Cmp(u.bought) > 0 {
		u.sold, u.bought = u.bought, u.sold
	}
	factory := deploy("v2-core/build/UniswapV2Factory", u.trader)
	u.router = deploy("v2-periphery/build/UniswapV2Router02", factory, deploy("v2-periphery/build/WETH9"))
	u.pair = crypto.CreateAddress2(factory, crypto.Keccak256Hash(u.sold[:], u.bought[:]), crypto.Keccak256(bytecode("v2-core/build/UniswapV2Pair")))
	u.setup = append(u.setup,
		callStep(0, u.sold, "approve(address,uint256)", u.router, tokens(supply)),
		callStep(0, u.bought, "approve(address,uint256)", u.router, tokens(supply)),
		callStep(0, u.router, "addLiquidity(address,address,uint256,uint256,uint256,uint256,address,uint256)",
			u.sold, u.bought, tokens(soldPool), tokens(boughtPool), 0, 0, u.trader, deadline),
	)
	if err != nil {
		return nil, fmt.Errorf("%w (make setup installs Uniswap's packages)", err)
	}
	return u, nil
}

// transfer sends one of the sold tokens.
func (u *uniswap) transfer(to common.Address) step {
	return callStep(0, u.sold, "transfer(address,uint256)", to, tokens(1))
}

func (u *uniswap) swap() step {
	path := []common.Hash{executor.Word(u.sold), executor.Word(u.bought)}
	return callStep(0, u.router, "swapExactTokensForTokens(uint256,uint256,address[],address,uint256)", tokens(1), 1, path, u.trader, deadline)
}

// outcome returns what the swap of that number buys, counting from 0, and the pool's reserves after it.
func (u *uniswap) outcome(swap int) (out, sold, bought *uint256.Int) {
	out, sold, bought = new(uint256.Int), tokens(soldPool), tokens(boughtPool)
	for range swap + 1 { // the product of the reserves stays, after a fee of 0.3%
		taxed := new(uint256.Int).Mul(tokens(1), uint256.NewInt(997))
		divisor := new(uint256.Int).Mul(sold, uint256.NewInt(1000))
		out.MulDivOverflow(taxed, bought, divisor.Add(divisor, taxed))
		sold.Add(sold, tokens(1))
		bought.Sub(bought, out)
	}
	return out, sold, bought
}

func newLog(emitter common.Address, signature string, data []byte, indexed ...common.Address) eventLog {
	topics := []common.Hash{executor.Sig(signature).Topic()}
	for _, address := range indexed {
		topics = append(topics, executor.Word(address))
	}
	return eventLog{emitter, topics, data}
}

func transferLog(token, from, to common.Address, amount *uint256.Int) eventLog {
	return newLog(token, "Transfer(address,address,uint256)", executor.Encode(amount), from, to)
}

// swapLogs are those of the swap of that number.
func (u *uniswap) swapLogs(swap int) []eventLog {
	out, sold, bought := u.outcome(swap)
	return []eventLog{
		transferLog(u.sold, u.trader, u.pair, tokens(1)),
		transferLog(u.bought, u.pair, u.trader, out),
		newLog(u.pair, "Sync(uint112,uint112)", executor.Encode(sold, bought)),
		newLog(u.pair, "Swap(address,uint256,uint256,uint256,uint256,address)", executor.Encode(tokens(1), 0, 0, out), u.router, u.trader),
	}
}

func checkLogs(got, want []eventLog) error {
	same := func(a, b eventLog) bool {
		return a.Address == b.Address && slices.Equal(a.Topics, b.Topics) && bytes.Equal(a.Data, b.Data)
	}
	if !slices.EqualFunc(got, want, same) {
		return fmt.Errorf("the logs are %v, and should be %v", got, want)
	}
	return nil
}

// checkReceipt wants a success with just these logs.
func checkReceipt(answer reply, logs []eventLog) (r receipt, err error) {
	if err := answer.decode(&r); err != nil {
		return r, err
	}
	if r.Status != 1 {
		return r, fmt.Errorf("a transaction failed: %.300s", []byte(answer))
	}
	return r, checkLogs(r.Logs, logs)
}
