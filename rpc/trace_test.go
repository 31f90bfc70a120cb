package rpc

import (
	"math/big"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
)

// calling is code that calls each address in turn, with no ether and no data.
func calling(addresses ...string) string {
	code := "0x"
	for _, address := range addresses {
		code += "5f5f5f5f5f73" + address[2:] + "5af150"
	}
	return code
}

func changed(from, to any) object { return object{"*": object{"from": from, "to": to}} }

func TestTraceGet(t *testing.T) {
	d := start(t)
	d.call("anvil_setCode", stranger, calling(reader, reverter))
	hash := d.call("eth_sendTransaction", object{"data": calling(emitter, stranger), "gas": 200_000})
	d.expect(object{"type": "create", "subtraces": 2, "transactionHash": hash}, "trace_get", hash, list{})
	d.expect(object{"action": object{"to": emitter}, "traceAddress": list{0}}, "trace_get", hash, list{"0x0"})
	d.expect(object{"action": object{"from": stranger, "to": reverter}, "error": "Reverted", "result": object{"output": nope}}, "trace_get", hash, list{1, 1})
	d.expect(nil, "trace_get", hash, list{2})
	d.refused(codeServer, "transaction not found", "trace_get", word(9), list{})
}

func TestTracedCallsChangeNothing(t *testing.T) {
	d := start(t)
	store := func(n uint64) object { return object{"from": alice, "to": emitter, "data": word(n)} }
	stored := func(from, to uint64) object {
		return object{emitter: object{"balance": "=", "storage": object{word(0): changed(word(from), word(to))}}}
	}
	d.expect(object{"output": word(5) + word(9)[2:] + word(8)[2:], "stateDiff": nil, "vmTrace": nil, "trace": list{object{"action": object{"to": reader}}}},
		"trace_call", object{"to": reader}, list{"trace"}, "latest", object{reader: object{"stateDiff": object{"0x0": 5}}}, object{"number": 9, "time": 8})
	d.expect(list{
		object{"trace": list{}, "stateDiff": stored(0, 1)},
		object{"trace": list{object{"error": "Reverted"}}, "stateDiff": nil, "output": nope},
		object{"stateDiff": stored(1, 2)},
	}, "trace_callMany", list{list{store(1), list{"stateDiff"}}, list{object{"to": reverter}, list{"trace"}}, list{store(2), list{"stateDiff"}}})

	signed := func(nonce uint64) string {
		return d.sign(&types.LegacyTx{Nonce: nonce, To: new(common.HexToAddress(emitter)), Gas: 100_000, GasPrice: big.NewInt(2e9), Data: common.FromHex(word(3))})
	}
	traced := d.call("trace_rawTransaction", signed(0), list{"trace", "stateDiff"})
	d.match("traced", traced, object{"stateDiff": stored(0, 3)})
	d.refused(codeRejected, "nonce too high", "trace_rawTransaction", signed(1), list{"trace"})
	d.refused(codeInvalid, `no kind of trace "calls"`, "trace_call", store(1), list{"calls"})
	d.expect(word(0), "eth_getStorageAt", emitter, 0)

	d.call("anvil_setNextBlockBaseFeePerGas", d.latest("baseFeePerGas"))
	d.expect(traced, "trace_replayTransaction", d.call("eth_sendRawTransaction", signed(0)), list{"trace", "stateDiff"})
}

func TestStateDiffHoldsWhatLasted(t *testing.T) {
	d := startWith(t, node.Config{Hardfork: node.Shanghai}, Config{})
	diff := func(code string) any {
		return member(d.call("trace_call", object{"from": alice, "to": stranger}, list{"stateDiff"}, nil, object{stranger: object{"code": code, "nonce": 1}}), "stateDiff")
	}
	for name, code := range map[string]string{"reverted": "0x60015f555f5ffd", "written back": "0x60015f555f5f55"} {
		if accounts := diff(code).(object); len(accounts) != 1 {
			t.Errorf("%s: got %v, want the sender alone", name, accounts)
		}
	}
	d.match("destroyed", diff("0x5fff"), object{
		alice:    object{"nonce": changed("0x0", "0x1"), "balance": "=", "code": "="},
		stranger: object{"nonce": object{"-": "0x1"}, "balance": object{"-": "0x0"}, "code": object{"-": "0x5fff"}},
	})
}

func TestStateDiffShowsADelegation(t *testing.T) {
	d := start(t)
	auth := must(types.SignSetCode(d.keys[1].Key, types.SetCodeAuthorization{Address: common.HexToAddress(reader)}))
	hash := d.call("eth_sendTransaction", object{"from": alice, "to": bob, "authorizationList": list{auth}})
	d.expect(object{"stateDiff": object{bob: object{"nonce": changed("0x0", "0x1"), "code": changed("0x", "0xef0100"+reader[2:])}}},
		"trace_replayTransaction", hash, list{"stateDiff"})
}

func TestVMTrace(t *testing.T) {
	d := start(t)
	step := func(op string, ex any) object { return object{"op": op, "ex": ex, "sub": nil} }
	push := func(words ...any) object { return object{"push": append(list{}, words...), "mem": nil, "store": nil} }
	const code = "0x60078060015360015560fe00" // stores 7 in byte 1 of memory and in slot 1
	d.expect(object{"vmTrace": object{"code": code, "ops": list{
		object{"pc": 0, "cost": 3, "ex": object{"used": 100_000 - 21_000 - 3, "push": list{"0x7"}}},
		step("DUP1", push("0x7", "0x7")), step("PUSH1", push("0x1")),
		step("MSTORE8", object{"push": list{}, "mem": object{"off": 1, "data": "0x07"}}), step("PUSH1", push("0x1")),
		step("SSTORE", object{"store": object{"key": "0x1", "val": "0x7"}}), step("PUSH1", push("0xfe")), step("STOP", push()),
	}}}, "trace_call", object{"to": stranger, "gas": 100_000}, list{"vmTrace"}, nil, object{stranger: object{"code": code}})

	outer := d.call("trace_call", object{"data": calling(bob, stranger) + "5fff"}, list{"vmTrace"}, nil, object{stranger: object{"code": "0xfe"}})
	ops := member(member(outer, "vmTrace"), "ops").(list)
	d.match("call of an account", ops[7], object{"op": "CALL", "ex": push("0x1"), "sub": object{"code": "0x", "ops": list{}}})
	d.match("call that halts", ops[16], object{"op": "CALL", "ex": push("0x0"), "sub": object{"code": "0xfe", "ops": list{step("INVALID", nil)}}})
	d.match("last", ops[len(ops)-1], step("SELFDESTRUCT", push()))
}

func TestTraceFilterSkipsEmptyBlocks(t *testing.T) {
	d := startWith(t, node.Config{PruneHistory: 2000}, Config{})
	first := d.emit(1)
	d.call("anvil_mine", 1000)
	second := d.emit(2)
	both := list{object{"transactionHash": first, "blockNumber": 1}, object{"transactionHash": second, "blockNumber": 1002}}
	d.expect(both, "trace_filter", object{})
	d.expect(both, "trace_filter", object{"fromBlock": "earliest", "toBlock": 1 << 62, "toAddress": emitter})
	d.expect(both[1:], "trace_filter", object{"fromBlock": "latest"})
	d.expect(both[1:], "trace_filter", object{"after": 1})
	d.expect(both[:1], "trace_filter", object{"count": 1})
	d.expect(list{}, "trace_filter", object{"fromBlock": 5000})
	d.refused(codeInvalid, "union or intersection", "trace_filter", object{"mode": "both"})

	d.call("anvil_mine", 1500)
	d.expect(both[1:], "trace_filter", object{"fromBlock": 2}) // blocks 2 to 502 are pruned, but empty
	d.refused(codeServer, "--prune-history", "trace_filter", object{})
}

func TestTracesObeyTheReplyLimit(t *testing.T) {
	d := startWith(t, node.Config{CallGas: 1 << 60, CallTimeout: patience}, Config{Limits: Limits{ReplyBytes: 5000}})
	// Were these not stopped at the limit, they would record for as long as a call may run.
	d.call("anvil_setCode", stranger, "0x5b"+calling(reader)[2:]+"5f56")
	d.refused(codeServer, "--max-reply-bytes", "trace_call", object{"to": stranger, "gas": 1 << 60}, list{"trace"})
	d.refused(codeServer, "--max-reply-bytes", "trace_call", endless, list{"vmTrace"})

	for n := range uint64(12) {
		d.expect(list{object{"type": "call"}}, "trace_transaction", d.emit(n))
	}
	d.refused(codeServer, "--max-reply-bytes", "trace_filter", object{})
	d.expect(list{}, "trace_filter", object{"toAddress": bob})
	d.refused(codeServer, "--max-reply-bytes", "ots_searchTransactionsBefore", emitter, 0, 25)
	d.refused(codeServer, "--max-reply-bytes", "eth_callMany", list{object{"transactions": list{object{"data": "0x6110005ff3"}}}})
}

func TestTracesObeyTheTimeLimit(t *testing.T) {
	d := startWith(t, node.Config{CallGas: 1 << 60, CallTimeout: 50 * time.Millisecond}, Config{})
	d.refused(codeServer, "--max-call-time", "trace_call", endless, list{"trace"})
	d.refused(codeServer, "--max-call-time", "trace_callMany", list{list{endless, list{"trace"}}})
	d.refused(codeServer, "--max-call-time", "eth_callMany", list{object{"transactions": list{endless}}})

	d = startWith(t, node.Config{CallTimeout: time.Nanosecond}, Config{})
	d.call("eth_sendTransaction", object{"to": bob, "gas": 21_000})
	d.refused(codeServer, "--max-call-time", "trace_filter", object{})
	d.refused(codeServer, "--max-call-time", "ots_searchTransactionsAfter", bob, 0, 25)
}
