package rpc

import (
	"bytes"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/node"
)

const secret = "/v2/the-secret-key"

// forked is a fork at block 3 of a chain of five, whose block n logs n. The fork's own block n logs 100+n.
type forked struct {
	*devnet
	remote   *devnet
	provider *remotetest.Proxy
	txs      list // the remote ones, by block
}

func startFork(t *testing.T) *forked {
	f := &forked{remote: start(t), txs: list{nil}}
	for n := range uint64(5) {
		f.txs = append(f.txs, f.remote.emit(n+1))
	}
	f.provider = remotetest.Start("http://" + f.remote.addr)
	t.Cleanup(f.provider.Close)
	f.devnet = startWith(t, node.Config{Fork: &node.Fork{CacheDir: t.TempDir(), Retries: -1}}, Config{})
	f.call("anvil_reset", object{"forking": object{"jsonRpcUrl": f.provider.URL + secret, "blockNumber": 3}})
	return f
}

func (f *forked) remoteHash(number int) any {
	return member(f.remote.call("eth_getBlockByNumber", number, false), "hash")
}

// same checks that the fork answers as the remote chain does.
func (f *forked) same(method string, params ...any) {
	f.Helper()
	if got, want := f.call(method, params...), f.remote.call(method, params...); want == nil || !reflect.DeepEqual(got, want) {
		f.Errorf("%s %v = %.300v, and on the remote chain %.300v", method, params, got, want)
	}
}

func logsOf(numbers ...uint64) (logs list) {
	logs = list{}
	for _, n := range numbers {
		logs = append(logs, object{"topics": list{word(n)}})
	}
	return logs
}

func TestAForkPassesItsHistoryThrough(t *testing.T) {
	f := startFork(t)
	f.emit(104)
	for _, number := range []int{1, 3} {
		hash, tx := f.remoteHash(number), f.txs[number]
		for _, method := range strings.Fields(`eth_getBlockByNumber eth_getHeaderByNumber eth_getBlockReceipts eth_getBlockTransactionCountByNumber
			eth_getUncleCountByBlockNumber erigon_getHeaderByNumber debug_getRawHeader debug_getRawBlock debug_getRawReceipts debug_getRawTransactions
			debug_traceBlockByNumber trace_block`) {
			f.same(method, number)
		}
		for _, method := range strings.Fields("eth_getBlockByHash eth_getHeaderByHash eth_getBlockReceipts eth_getBlockTransactionCountByHash debug_traceBlockByHash") {
			f.same(method, hash)
		}
		for _, method := range strings.Fields(`eth_getTransactionByHash eth_getTransactionReceipt eth_getRawTransactionByHash debug_getRawTransaction
			debug_traceTransaction trace_transaction ots_traceTransaction ots_getTransactionError`) {
			f.same(method, tx)
		}
		f.same("eth_getBlockByNumber", number, true)
		f.same("eth_getTransactionByBlockNumberAndIndex", number, 0)
		f.same("eth_getRawTransactionByBlockHashAndIndex", hash, 0)
		f.same("eth_getProof", emitter, list{word(0)}, number)
		f.same("eth_getAccount", emitter, number)
		f.expect(nil, "eth_getTransactionByBlockNumberAndIndex", number, 1)
		f.expect(nil, "eth_getUncleByBlockNumberAndIndex", number, 0)
	}
	f.same("eth_getBlockByNumber", "earliest", false)
	f.expect(object{"parentHash": f.remoteHash(3)}, "eth_getBlockByNumber", "latest", false)

	for _, call := range f.provider.Calls() {
		if !strings.HasPrefix(call.Method, "eth_get") && !strings.HasPrefix(call.Method, "debug_getRaw") && call.Method != "eth_chainId" {
			t.Errorf("the provider got %s", call.Method)
		}
	}
}

func TestAForkShowsNothingAfterItsPin(t *testing.T) {
	f := startFork(t)
	for range 2 {
		for _, method := range strings.Fields("eth_getTransactionByHash eth_getTransactionReceipt eth_getRawTransactionByHash") {
			f.expect(nil, method, f.txs[4])
		}
		f.expect(nil, "eth_getBlockByHash", f.remoteHash(4), false)
		f.expect(nil, "eth_getBlockByNumber", 5, false)
		f.expect(nil, "eth_getBlockReceipts", f.remoteHash(5))
		f.refused(codeServer, "block not found", "eth_getLogs", object{"blockHash": f.remoteHash(4)})
		f.refused(codeInvalid, "block not found", "eth_getBalance", alice, f.remoteHash(4))
		f.expect(logsOf(), "eth_getLogs", object{"fromBlock": 0, "toBlock": 9, "topics": list{word(4)}})
		f.expect(object{"number": "0x0"}, "eth_getBlockByNumber", "finalized", false)
		f.call("evm_mine") // and now the fork has a block 4 of its own
	}
}

func TestLogsAndFiltersCrossThePin(t *testing.T) {
	f := startFork(t)
	// Those of the pinned block itself, however it is named.
	for _, filter := range []object{{}, {"fromBlock": 3, "toBlock": 3}, {"blockHash": f.remoteHash(3)}, {"fromBlock": 3, "address": emitter}} {
		f.expect(logsOf(3), "eth_getLogs", filter)
	}
	fromTwo, toTwo, fresh := f.call("eth_newFilter", object{"fromBlock": 2}), f.call("eth_newFilter", object{"fromBlock": 0, "toBlock": 2}), f.call("eth_newFilter", object{})
	f.emit(104)
	f.same("eth_getLogs", object{"fromBlock": 0, "toBlock": 3})
	f.provider.Set(remotetest.MaxRange(1, -32005))
	f.expect(logsOf(1, 2, 3, 104), "eth_getLogs", object{"fromBlock": "earliest", "address": emitter})
	f.expect(logsOf(1, 104), "eth_getLogs", object{"fromBlock": 0, "topics": list{list{word(1), word(104)}}})

	f.provider.Set(remotetest.Fail(http.StatusUnauthorized))
	f.refused(codeServer, f.provider.URL, "eth_getFilterChanges", fromTwo)
	f.expect(logsOf(104), "eth_getLogs", object{"fromBlock": 4})
	f.provider.Set()
	f.expect(logsOf(2, 3, 104), "eth_getFilterChanges", fromTwo)
	f.expect(logsOf(1, 2), "eth_getFilterChanges", toTwo)
	f.emit(105)
	f.expect(logsOf(105), "eth_getFilterChanges", fromTwo)
	f.expect(logsOf(104, 105), "eth_getFilterChanges", fresh)
	f.expect(logsOf(2, 3, 104, 105), "eth_getFilterLogs", fromTwo)
}

func TestRemoteLogsCountTowardsTheLimit(t *testing.T) {
	f := startFork(t)
	d := startWith(t, node.Config{MaxLogs: 2, Fork: &node.Fork{URL: f.provider.URL, NoCache: true}}, Config{})
	d.refused(codeServer, "--max-logs", "eth_getLogs", object{"fromBlock": 0})
	filter := d.call("eth_newFilter", object{"fromBlock": 0})
	for _, want := range []list{logsOf(1, 2), logsOf(3, 4), logsOf(5), logsOf()} {
		d.expect(want, "eth_getFilterChanges", filter)
	}
}

func TestFeeHistoryCrossesThePin(t *testing.T) {
	f := startFork(t)
	f.same("eth_feeHistory", 2, 2, list{50})
	f.same("eth_feeHistory", 9, 3, list{50})
	f.call("anvil_setNextBlockBaseFeePerGas", 77)
	f.emit(104)
	remote := f.remote.call("eth_feeHistory", 2, 3, list{50})
	fees, rewards := member(remote, "baseFeePerGas").(list), member(remote, "reward").(list)
	f.provider.Reset()
	got := f.call("eth_feeHistory", 3, "latest", list{50})
	f.match("history", got, object{"oldestBlock": "0x2", "baseFeePerGas": list{fees[0], fees[1], "0x4d", f.call("eth_baseFee")}})
	f.match("rewards", member(got, "reward").(list)[:2], rewards)
	if f.provider.Requests() > 0 {
		t.Errorf("a wallet's second question cost %v", f.provider.Calls())
	}
}

func TestWhatAForkCannotServeIsRefusedByName(t *testing.T) {
	f := startFork(t)
	own := f.emit(104)
	for method, params := range map[string]list{
		"ots_getBlockDetails": {3}, "ots_getBlockDetailsByHash": {f.remoteHash(1)}, "ots_getBlockTransactions": {2, 0, 9},
		"ots_searchTransactionsBefore": {alice, 3, 9}, "ots_searchTransactionsAfter": {alice, 1, 9}, "ots_getContractCreator": {emitter},
		"ots_getTransactionBySenderAndNonce": {alice, 0}, "eth_getTransactionBySenderAndNonce": {alice, 2}, "trace_filter": {object{"fromBlock": 3}},
	} {
		f.refused(codeInvalid, method+" is not supported for a fork's remote blocks", method, params...)
	}
	f.expect(own, "ots_getTransactionBySenderAndNonce", alice, 3)
	f.expect(nil, "ots_getTransactionBySenderAndNonce", alice, 4)
	f.expect(object{"txs": list{object{"hash": own}}}, "ots_searchTransactionsBefore", alice, 0, 9)
	f.expect(list{object{"transactionHash": own}}, "trace_filter", object{})
}

func TestResetForksAndUnforks(t *testing.T) {
	f := startFork(t)
	isAt := func(number int) {
		t.Helper()
		f.expect(object{"latestBlockNumber": number, "forkedNetwork": object{"chainId": 31337, "forkBlockNumber": number, "forkBlockHash": f.remoteHash(number)}}, "anvil_metadata")
		f.expect(hexutil.Uint(number), "eth_getTransactionCount", alice)
	}
	isAt(3)
	f.expect(object{"forkConfig": object{"forkUrl": f.provider.URL, "forkBlockNumber": 3, "forkRetryBackoff": 250}}, "anvil_nodeInfo")
	f.call("anvil_reset", object{"blockNumber": "0x2"})
	isAt(2)
	f.call("anvil_reset", object{"forking": object{"blockNumber": nil}}) // as viem's reset() sends it
	isAt(5)

	refusing := remotetest.Start("http://"+f.remote.addr, remotetest.Fail(http.StatusUnauthorized))
	defer refusing.Close()
	for _, body := range []string{
		request("anvil_reset", object{"forking": object{"jsonRpcUrl": refusing.URL + secret}}), request("anvil_reset", object{"blockNumber": 9}),
		request("anvil_reset", object{"jsonRpcUrl": "ftp://host" + secret}), request("anvil_setRpcUrl", refusing.URL+secret),
	} {
		if reply := f.post(body); decode[message](reply).Error == nil || bytes.Contains(reply, []byte("secret")) {
			t.Errorf("%s gave %s", body, reply)
		}
		isAt(5)
	}
	refusing.Set()
	f.call("anvil_setRpcUrl", refusing.URL+secret)
	f.provider.Set(remotetest.Cut)
	f.call("anvil_reset", object{"blockNumber": 1})
	isAt(1)
	f.expect(object{"forkConfig": object{"forkUrl": refusing.URL}}, "anvil_nodeInfo")

	f.call("anvil_reset")
	f.expect(object{"latestBlockNumber": 0, "forkedNetwork": nil}, "anvil_metadata")
	f.refused(codeInvalid, "fork", "anvil_setRpcUrl", refusing.URL)
}
