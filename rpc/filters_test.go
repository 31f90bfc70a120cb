package rpc

import (
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/tatami/tatami/node"
)

func logOf(n uint64, removed bool) object {
	return object{"topics": list{word(n)}, "removed": removed}
}

func TestGetLogs(t *testing.T) {
	d := start(t)
	d.emit(1)
	first := d.latest("hash")
	d.emit(2)
	one, two := logOf(1, false), logOf(2, false)
	for _, c := range []struct {
		filter object
		want   list
	}{
		{object{}, list{two}},
		{object{"fromBlock": "earliest", "toBlock": "0x99", "address": nil, "topics": nil}, list{one, two}},
		{object{"fromBlock": 0, "address": emitter, "topics": list{word(1)}}, list{one}},
		{object{"fromBlock": 0, "address": list{bob, emitter}, "topics": list{list{word(2), word(3)}}}, list{two}},
		{object{"fromBlock": 0, "address": list{}, "topics": list{list{word(3), nil}, nil, list{}}}, list{one, two}},
		{object{"fromBlock": 0, "address": bob}, list{}},
		{object{"blockHash": first}, list{one}},
	} {
		d.expect(c.want, "eth_getLogs", c.filter)
	}
	d.refused(codeServer, "block not found", "eth_getLogs", object{"blockHash": word(1)})
	d.refused(codeInvalid, "both blockHash and fromBlock", "eth_getLogs", object{"blockHash": first, "fromBlock": 0})
}

func TestRevertedLogsComeAgainAsRemoved(t *testing.T) {
	d := start(t)
	filter, ws := d.call("eth_newFilter", object{"address": emitter}), d.dial()
	ws.subscribe("logs", object{"address": emitter})
	snapshot := d.call("evm_snapshot")
	d.emit(1)
	d.expect(list{logOf(1, false)}, "eth_getFilterChanges", filter)
	d.call("evm_revert", snapshot)
	d.emit(2)

	d.expect(list{logOf(1, true), logOf(2, false)}, "eth_getFilterChanges", filter)
	d.expect(list{}, "eth_getFilterChanges", filter)
	ws.expect(logOf(1, false))
	ws.expect(logOf(1, true))
	ws.expect(logOf(2, false))
}

func TestLogFilterRange(t *testing.T) {
	d := start(t)
	snapshot := d.call("evm_snapshot")
	d.emit(1)
	past := d.call("eth_newFilter", object{"fromBlock": "0x1", "toBlock": "0x2"})
	future := d.call("eth_newFilter", object{"fromBlock": "0x3"})
	d.emit(2)
	d.emit(3)
	d.expect(list{logOf(1, false), logOf(2, false)}, "eth_getFilterChanges", past)
	d.expect(list{logOf(1, false), logOf(2, false)}, "eth_getFilterLogs", past)
	d.expect(list{logOf(3, false)}, "eth_getFilterChanges", future)
	d.call("evm_revert", snapshot)
	d.emit(1)
	d.expect(list{logOf(2, true), logOf(1, true), logOf(1, false)}, "eth_getFilterChanges", past)
}

func TestBlockAndTransactionFilters(t *testing.T) {
	d := start(t)
	blocks := d.call("eth_newBlockFilter")
	hashes, whole := d.call("eth_newPendingTransactionFilter"), d.call("eth_newPendingTransactionFilter", true)
	tx := d.emit(1)
	first := d.latest("hash")
	snapshot := d.call("evm_snapshot")
	d.call("anvil_mine", 3)
	d.call("evm_revert", snapshot)
	d.call("evm_mine")
	d.expect(list{first, d.latest("hash")}, "eth_getFilterChanges", blocks)
	d.expect(list{}, "eth_getFilterChanges", blocks)
	d.expect(list{tx}, "eth_getFilterChanges", hashes)
	d.expect(list{object{"hash": tx}}, "eth_getFilterChanges", whole)
	d.refused(codeInvalid, "not a log filter", "eth_getFilterLogs", blocks)

	d.call("anvil_mine", pollSize+1)
	if got := len(d.call("eth_getFilterChanges", blocks).(list)); got != pollSize {
		t.Errorf("one poll gave %d blocks, want %d", got, pollSize)
	}
	d.expect(list{d.latest("hash")}, "eth_getFilterChanges", blocks)

	d.expect(true, "eth_uninstallFilter", blocks)
	d.expect(false, "eth_uninstallFilter", blocks)
	d.refused(codeServer, "filter not found", "eth_getFilterChanges", blocks)
}

func TestIdleFiltersExpire(t *testing.T) {
	d := start(t)
	d.server.filters.mu.Lock()
	d.server.filters.life = time.Millisecond
	d.server.filters.mu.Unlock()
	id := d.call("eth_newBlockFilter")
	d.eventually("the filter expires", func() bool { return d.server.filters.count() == 0 })
	d.refused(codeServer, "filter not found", "eth_getFilterChanges", id)
}

func TestSubscriptions(t *testing.T) {
	d := start(t)
	heads, hashes, whole := d.dial(), d.dial(), d.dial()
	id := heads.subscribe("newHeads")
	hashes.subscribe("newPendingTransactions")
	whole.subscribe("newPendingTransactions", true)
	inProcess := make(chan *types.Header, 1)
	subscription := must(ethclient.NewClient(d.server.Client()).SubscribeNewHead(t.Context(), inProcess))

	tx := d.emit(1)
	heads.expect(object{"number": "0x1", "hash": d.latest("hash")})
	hashes.expect(tx)
	whole.expect(object{"hash": tx, "from": alice})
	if got := (<-inProcess).Hash(); got != common.HexToHash(d.latest("hash").(string)) {
		t.Errorf("the in-process client heard of block %s", got)
	}

	d.match("unsubscribe", decode[message](heads.post(request("eth_unsubscribe", id))).Result, true)
	subscription.Unsubscribe()
	hashes.Close()
	whole.Close()
	d.eventually("all four are released", func() bool { return d.node.Info().Subscribers == 0 && d.server.filters.count() == 0 })
	d.isError(decode[message](heads.post(request("eth_subscribe", "gossip"))), -32601, "gossip")
	d.refused(-32601, "notifications not supported", "eth_subscribe", "newHeads")
}

func TestFilterOutlastsAnyNumberOfChanges(t *testing.T) {
	d := startWith(t, node.Config{SubscriberQueue: 5}, Config{})
	logs, blocks := d.call("eth_newFilter", object{"address": emitter}), d.call("eth_newBlockFilter")
	d.emit(1)
	for range 6 {
		d.call("eth_sendTransaction", object{"from": alice, "to": bob})
	}
	d.expect(list{logOf(1, false)}, "eth_getFilterChanges", logs)
	if got := len(d.call("eth_getFilterChanges", blocks).(list)); got != 7 {
		t.Errorf("the poll gave %d blocks, want 7", got)
	}
}

func TestFiltersNeverTellOfBlocksThatAreGone(t *testing.T) {
	d := start(t)
	logs, blocks := d.call("eth_newFilter", object{}), d.call("eth_newBlockFilter")
	snapshot := d.call("evm_snapshot")
	d.emit(1)
	d.call("anvil_mine", pollSize+1)
	d.call("evm_revert", snapshot)
	if got := len(d.call("eth_getFilterChanges", blocks).(list)); got != 0 {
		t.Errorf("the poll gave %d blocks that are gone", got)
	}
	d.expect(list{}, "eth_getFilterChanges", logs)
}
