package rpc

import (
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
)

func TestCheats(t *testing.T) {
	for _, prefix := range []string{"anvil_", "hardhat_"} {
		d := start(t)
		d.expect(nil, prefix+"setBalance", stranger, 1e21)
		d.expect(nil, prefix+"addBalance", stranger, "0x01")
		d.expect(nil, prefix+"setNonce", stranger, "7")
		d.expect(nil, prefix+"setCode", stranger, "0x00")
		d.expect(true, prefix+"setStorageAt", stranger, "0x1", word(2))
		d.expect(object{"balance": "0x3635c9adc5dea00001", "nonce": "0x7", "code": "0x00"}, "eth_getAccountInfo", stranger)
		d.expect(word(2), "eth_getStorageAt", stranger, word(1))

		send := object{"from": stranger, "to": bob}
		for _, c := range [][2]list{
			{{"impersonateAccount", stranger}, {"stopImpersonatingAccount", stranger}},
			{{"autoImpersonateAccount", true}, {"autoImpersonateAccount", false}},
		} {
			d.expect(nil, prefix+c[0][0].(string), c[0][1])
			hash := d.call("eth_sendTransaction", send)
			d.expect(nil, prefix+c[1][0].(string), c[1][1])
			d.expect(object{"from": stranger}, "eth_getTransactionByHash", hash)
			d.refused(codeInvalid, "igner", "eth_sendTransaction", send)
		}
		d.expect(object{"from": stranger, "nonce": "0x9"}, "eth_getTransactionByHash", d.call("eth_sendUnsignedTransaction", send))

		d.expect(nil, prefix+"setCoinbase", bob)
		d.expect(nil, prefix+"setPrevRandao", word(3))
		d.expect(nil, prefix+"setNextBlockBaseFeePerGas", "0x64")
		d.expect(true, prefix+"setBlockGasLimit", 1<<24)
		d.expect(nil, prefix+"mine")
		d.expect(object{"miner": bob, "mixHash": word(3), "baseFeePerGas": "0x64", "gasLimit": "0x1000000"}, "eth_getBlockByNumber", "latest")
		d.expect(nil, prefix+"setChainId", 5)
		d.expect("0x5", "eth_chainId")
	}
}

func TestTokenCheatsTakeAnvilsArgumentOrder(t *testing.T) {
	d := start(t)
	// The token answers any call from the slot named by the hash of its calldata.
	d.call("anvil_setCode", stranger, "0x365f5f37365f20545f5260205ff3")
	d.expect(nil, "anvil_dealERC20", bob, stranger, "0x9")
	d.expect(nil, "anvil_setERC20Allowance", bob, alice, stranger, "0x4")
	padded := func(address string) string { return word(0)[2:26] + address[2:] }
	d.expect(word(9), "eth_call", object{"to": stranger, "data": "0x70a08231" + padded(bob)})
	d.expect(word(4), "eth_call", object{"to": stranger, "data": "0xdd62ed3e" + padded(bob) + padded(alice)})
}

func TestMining(t *testing.T) {
	d := start(t)
	d.expect(nil, "anvil_mine", "0x2", "0x0")
	d.expect(nil, "anvil_mine", 0)
	d.expect("0x0", "evm_mine")
	d.expect("0x0", "evm_mine", object{"blocks": 2})
	d.expect(list{object{"number": "0x6"}, object{"number": "0x7"}}, "evm_mine_detailed", object{"blocks": 2})
	d.expect(nil, "hardhat_mine", "0x2", "0x3c")
	if gap := number(d.latest("timestamp")) - number(member(d.call("eth_getBlockByNumber", 8), "timestamp")); gap != 60 {
		t.Errorf("blocks are %d s apart, want 60", gap)
	}

	d.expect(true, "anvil_getAutomine")
	d.expect(nil, "anvil_getIntervalMining")
	d.expect(nil, "evm_setIntervalMining", 3600)
	d.expect(3600, "hardhat_getIntervalMining")
	d.expect(false, "hardhat_getAutomine")
	d.refused(codeInvalid, "too long", "evm_setIntervalMining", "0xffffffffffffffff")
}

func TestTime(t *testing.T) {
	const later = 4_000_000_000
	d := startWith(t, node.Config{Timestamp: new(uint64(1000))}, Config{})
	at := func(want uint64) { t.Helper(); d.match("timestamp", d.latest("timestamp"), hexutil.Uint64(want)) }
	d.expect(1000, "anvil_getGenesisTime")
	d.expect(nil, "evm_setNextBlockTimestamp", later)
	d.expect(later, "katana_nextBlockTimestamp")
	d.expect(nil, "katana_generateBlock")
	at(later)
	d.call("evm_mine", later+10)
	at(later + 10)
	d.refused(codeInvalid, "", "dev_setNextBlockTimestamp", later)

	d.expect(nil, "anvil_setBlockTimestampInterval", 7)
	d.call("evm_mine")
	at(later + 17)
	d.expect(true, "anvil_removeBlockTimestampInterval")
	d.expect(false, "anvil_removeBlockTimestampInterval")

	// From here the wall clock runs on, so only the jumps' size can be checked.
	for _, c := range []struct {
		method   string
		argument any
		want     uint64
	}{
		{"evm_increaseTime", "0x186a0", later + 100_000},
		{"dev_increaseNextBlockTimestamp", 100_000, later + 200_000},
		{"evm_setTime", later + 300_000, later + 300_000},
		{"evm_setTime", (later + 400_000) * 1000, later + 400_000},
	} {
		d.call(c.method, c.argument)
		d.call("evm_mine")
		if got := number(d.latest("timestamp")); got < c.want || got > c.want+1000 {
			t.Errorf("after %s the time is %d, want about %d", c.method, got, c.want)
		}
	}
}

func TestRewinding(t *testing.T) {
	d := start(t)
	stored := func(want uint64) { t.Helper(); d.expect(word(want), "eth_getStorageAt", emitter, 0) }
	first := d.emit(1)
	d.expect("0x0", "evm_snapshot")
	d.expect(object{"latestBlockNumber": 1, "snapshots": object{"0x0": list{1, d.latest("hash")}}}, "hardhat_metadata")
	dropped := d.emit(2)
	d.expect(true, "evm_revert", "0x0")
	d.expect(false, "evm_revert", "0x0")
	d.expect(false, "evm_revert", "0x10000000000000000")
	d.expect(nil, "eth_getTransactionReceipt", dropped)
	stored(1)

	d.emit(3)
	d.expect(nil, "anvil_reorg", 1, list{list{object{"from": bob, "to": emitter, "data": word(4)}, 0}})
	stored(4)
	d.expect(nil, "anvil_rollback")
	stored(1)

	state := d.call("anvil_dumpState")
	d.refused(codeInvalid, "needs a jsonRpcUrl", "anvil_reset", object{"forking": object{"blockNumber": 1}})
	stored(1)
	d.expect(nil, "anvil_reset", object{"forking": object{}})
	stored(0)
	d.refused(codeInvalid, "", "anvil_loadState", "0x1234")
	d.expect(true, "anvil_loadState", state)
	stored(1)
	d.expect(object{"status": "0x1"}, "eth_getTransactionReceipt", first)
}

func TestNodeInfo(t *testing.T) {
	var logging atomic.Bool
	d := startWith(t, node.Config{}, Config{SetLogging: logging.Store})
	d.expect(object{
		"currentBlockNumber": "0x0", "hardFork": "Osaka", "transactionOrder": "fees",
		"environment": object{"chainId": 31337, "gasLimit": "0x1c9c380", "baseFee": "0x3b9aca00"},
	}, "anvil_nodeInfo")
	d.expect(list{object{
		"address": alice, "balance": "0x21e19e0c9bab2400000",
		"privateKey": "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80",
	}, object{"address": bob}}, "katana_predeployedAccounts")
	d.expect(nil, "dev_setStorageAt", stranger, "0x1", "0x2")
	d.expect(word(2), "eth_getStorageAt", stranger, 1)
	if d.expect(nil, "anvil_setLoggingEnabled", true); !logging.Load() {
		t.Error("anvil_setLoggingEnabled did not reach SetLogging")
	}
}

func TestTracing(t *testing.T) {
	d := start(t)
	d.emit(1)
	hash := d.emit(2)
	steps := d.call("debug_traceTransaction", hash)
	d.match("trace", steps, object{"failed": false, "returnValue": "0x"})
	d.match("step", member(steps, "structLogs").(list)[4], object{"op": "SSTORE", "depth": 1, "storage": object{word(0): word(2)}})

	calls := object{"tracer": "callTracer", "tracerConfig": object{"withLog": true}}
	frame := object{"type": "CALL", "from": alice, "to": emitter, "logs": list{object{"topics": list{word(2)}}}}
	d.expect(frame, "debug_traceTransaction", hash, calls)
	d.expect(list{object{"txHash": hash, "result": frame}}, "debug_traceBlockByNumber", "latest", calls)
	d.expect(list{object{"txHash": hash, "result": frame}}, "debug_traceBlockByHash", d.latest("hash"), calls)
	d.expect(object{emitter: object{"storage": object{word(0): word(1)}}}, "debug_traceTransaction", hash, object{"tracer": "prestateTracer"})
	d.expect(object{"error": "execution reverted", "revertReason": "nope"}, "debug_traceCall", object{"to": reverter}, "latest", calls)
	d.expect(object{"output": "0x00"}, "debug_traceCall", object{"to": bob}, nil,
		object{"tracer": "callTracer", "stateOverrides": object{bob: object{"code": "0x60015ff3"}}})
	d.call("evm_mine")
	d.expect(list{}, "debug_traceBlockByNumber", "latest")

	d.refused(codeServer, "transaction", "debug_traceTransaction", word(9))
	d.refused(codeInvalid, `"calltracer" is not supported`, "debug_traceTransaction", hash, object{"tracer": "calltracer"})
	d.refused(codeInvalid, `"other" is not supported`, "debug_traceTransaction", hash, object{"tracer": "muxTracer", "tracerConfig": object{"other": nil}})
	d.refused(codeInvalid, "tracerConfig", "debug_traceTransaction", hash, object{"tracer": "callTracer", "tracerConfig": 1})
}
