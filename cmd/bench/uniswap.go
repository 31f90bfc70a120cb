package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
)

// swapLogs are two transfers, Sync and Swap.
const swapLogs = 4

type minedReceipt struct {
	receipt
	ContractAddress *common.Address
}

// sendAndWait has the node sign a transaction, which must succeed.
func (c *connection) sendAndWait(tx map[string]any) (mined minedReceipt, err error) {
	if err = c.call(&mined, "eth_sendTransactionSync", tx); err == nil && mined.Status != 1 {
		err = fmt.Errorf("a transaction to %v failed", tx["to"])
	}
	return mined, err
}

// deployUniswap deploys Uniswap V2 from its npm packages, with a pool of two tokens, and returns a swap in it.
func (c *connection) deployUniswap() (swap map[string]any, err error) {
	trader := accounts()[0].Address
	request := func(to *common.Address, data []byte) map[string]any {
		return map[string]any{"from": trader, "to": to, "data": hexutil.Bytes(data), "gas": hexutil.Uint64(6_000_000)}
	}
	send := func(tx map[string]any) common.Address {
		mined, sendErr := c.sendAndWait(tx)
		err = cmp.Or(err, sendErr)
		return *cmp.Or(mined.ContractAddress, new(common.Address))
	}
	deploy := func(artifact string, args ...any) common.Address {
		var built struct{ Bytecode string }
		text, readErr := os.ReadFile("testdata/node_modules/@uniswap/" + artifact + ".json")
		err = cmp.Or(err, readErr, json.Unmarshal(text, &built))
		return send(request(nil, slices.Concat(common.FromHex(built.Bytecode), executor.Encode(args...))))
	}
	call := func(to common.Address, signature string, args ...any) map[string]any {
		return request(&to, executor.Sig(signature).Encode(args...))
	}
	tokens := func(count uint64) *uint256.Int {
		return new(uint256.Int).Mul(uint256.NewInt(count), uint256.NewInt(params.Ether))
	}
	const deadline = 1 << 40

	sold, bought := deploy("v2-core/build/ERC20", tokens(10_000)), deploy("v2-core/build/ERC20", tokens(10_000))
	router := deploy("v2-periphery/build/UniswapV2Router02", deploy("v2-core/build/UniswapV2Factory", trader), deploy("v2-periphery/build/WETH9"))
	send(call(sold, "approve(address,uint256)", router, tokens(10_000)))
	send(call(bought, "approve(address,uint256)", router, tokens(10_000)))
	send(call(router, "addLiquidity(address,address,uint256,uint256,uint256,uint256,address,uint256)", sold, bought, tokens(1000), tokens(2000), 0, 0, trader, deadline))
	least := new(uint256.Int).Div(tokens(198), uint256.NewInt(100))
	return call(router, "swapExactTokensForTokens(uint256,uint256,address[],address,uint256)", tokens(1), least, []common.Hash{executor.Word(sold), executor.Word(bought)}, trader, deadline), err
}
