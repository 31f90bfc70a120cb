package rpc

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
)

// A batch never takes the shortcut, so two equal chains must answer a call and
// a batch of that one call with the same bytes.
func TestShortcutChangesNoReply(t *testing.T) {
	const genesis = 4_000_000_000
	config := node.Config{Timestamp: new(uint64(genesis))}
	lone, batched := startWith(t, config, Config{}), startWith(t, config, Config{})
	signed := func(nonce uint64) string {
		return lone.sign(&types.LegacyTx{Nonce: nonce, Gas: 60_000, GasPrice: big.NewInt(2e9)})
	}
	for _, call := range []string{
		request("anvil_setBlockTimestampInterval", 1),
		request("eth_sendRawTransaction", signed(0)),
		request("eth_sendRawTransaction", signed(0)),
		request("eth_sendRawTransaction", "0x01"),
		request("eth_sendRawTransactionSync", signed(1)),
		request("eth_sendTransaction", object{"to": emitter}),
		request("eth_sendTransaction", object{"from": stranger}),
		request("eth_sendTransaction", nil),
		request("eth_getTransactionReceipt", word(1)),
		request("eth_getTransactionReceipt", word(1), 2),
		request("eth_getLogs", object{"fromBlock": 0}),
		request("eth_getLogs", object{"blockHash": word(1)}),
		request("eth_call", object{"to": reader}),
		request("eth_call", object{"to": reader}, "0x1"),
		request("eth_call", object{"to": reader}, nil),
		request("eth_call", object{"to": reader}, "newest"),
		request("eth_call", object{"to": reverter}, "latest"),
		request("eth_call", object{"data": "0x5f5ffd"}),
		request("evm_snapshot"),
		request("evm_snapshot", 1),
		request("evm_mine"),
		request("evm_mine", nil),
		request("evm_revert", "0x0"),
		request("evm_revert"),
		request("anvil_setBalance", stranger, "0x1"),
		request("anvil_setBalance", stranger, nil),
		request("eth_estimateGas", object{"to": reverter}),
		request("eth_getBlockByNumber", "latest", true),
		request("eth_getBlockByNumber", "0xffff", false),
		request("eth_feeHistory", 2, "latest", nil),
		request("eth_accounts"),
		request("eth_subscribe", "newHeads"),
		request("eth_newHeads"),
		request("txpool_content"),
		request("debug_traceCall", object{"to": reader}, "latest", object{"tracer": "callTracer"}),
		`{"jsonrpc":"2.0","id":1,"method":"eth_chainId"}`,
		`{"jsonrpc":"2.0","id":1,"method":"eth_chainId","params":{}}`,
		`{"jsonrpc":"2.0","id":null,"method":"eth_call","params":[{}]}`,
		`{"jsonrpc":"2.0","id":"a\"b","method":"eth_call","params":[ {} ]}`,
		`{"jsonrpc":"2.0","id":{},"method":"eth_call","params":[{}]}`,
		`{"jsonrpc":"1.0","id":1,"method":"eth_call","params":[{}]}`,
	} {
		if got, want := "["+string(lone.post(call))+"]", string(batched.post("["+call+"]")); got != want {
			t.Errorf("%s\nalone:      %s\nin a batch: %s", call, got, want)
		}
	}
}
