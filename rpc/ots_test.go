package rpc

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node"
)

func byHash(hashes ...any) list {
	return each(hashes, func(hash any) any { return object{"hash": hash} })
}

func TestOtterscanPagesThroughAnAddress(t *testing.T) {
	d := startWith(t, node.Config{NoMining: true}, Config{})
	var sent list
	for _, count := range []int{1, 3, 1} { // in blocks 1, 101 and 201
		for range count {
			sent = append(sent, d.call("eth_sendTransaction", object{"from": alice, "data": calling(reader)}))
		}
		d.call("anvil_mine", 100)
	}
	page := func(first, last bool, hashes ...any) object {
		return object{"txs": byHash(hashes...), "firstPage": first, "lastPage": last}
	}
	d.expect(page(true, false, sent[4], sent[3], sent[2], sent[1]), "ots_searchTransactionsBefore", reader, 0, 2)
	d.expect(page(false, true, sent[0]), "ots_searchTransactionsBefore", reader, 101, 2)
	d.expect(page(false, true, sent[3], sent[2], sent[1], sent[0]), "ots_searchTransactionsAfter", reader, 0, 2)
	d.expect(page(true, false, sent[4]), "ots_searchTransactionsAfter", reader, 101, 2)
	d.expect(page(true, false), "ots_searchTransactionsAfter", reader, uint64(1<<64-1), 2)
	d.expect(page(true, true), "ots_searchTransactionsBefore", bob, 0, 2)

	for number, want := range []list{byHash(sent[2], sent[3]), byHash(sent[1]), {}} {
		d.expect(object{"fullblock": object{"transactionCount": 3, "transactions": want}}, "ots_getBlockTransactions", 101, number, 2)
	}
	d.expect(object{"receipts": list{}}, "ots_getBlockTransactions", 101, uint64(1<<63), uint64(1<<63))
}

// deploysStop is code that creates a contract of one STOP.
const deploysStop = "0x60015ff3"

func TestContractCreator(t *testing.T) {
	d := start(t)
	// The factory creates such a contract, and reverts unless it is paid.
	d.call("anvil_setCode", stranger, "0x63"+deploysStop[2:]+"5f526004601c5ff0346014575f5ffd5b")
	d.call("evm_setAutomine", false)
	d.call("eth_sendTransaction", object{"to": stranger, "gas": 100_000})
	hash := d.call("eth_sendTransaction", object{"to": stranger, "gas": 100_000, "value": 1})
	d.call("evm_setAutomine", true)
	d.emit(1)
	d.expect(object{"hash": hash, "creator": stranger}, "ots_getContractCreator", crypto.CreateAddress(common.HexToAddress(stranger), 0))
	for _, address := range []string{stranger, emitter, bob} {
		d.expect(nil, "ots_getContractCreator", address)
	}
}

func TestOtterscanSearchesBlocksWithoutState(t *testing.T) {
	d := startWith(t, node.Config{PruneHistory: 2}, Config{})
	created := d.call("eth_sendTransaction", object{"from": alice, "data": deploysStop})
	called := d.emit(1)
	d.call("anvil_mine", 5)
	d.expect(object{"txs": byHash(called, created)}, "ots_searchTransactionsBefore", alice, 0, 25)
	d.expect(object{"txs": byHash(called)}, "ots_searchTransactionsBefore", emitter, 0, 25)
	d.expect(object{"hash": created, "creator": alice}, "ots_getContractCreator", crypto.CreateAddress(common.HexToAddress(alice), 0))
	d.refused(codeServer, "--prune-history", "ots_traceTransaction", called)
}
