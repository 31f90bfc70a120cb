package rpc

import (
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/forkid"

	"github.com/tatami/tatami/node"
)

func TestConfigFollowsTheHardfork(t *testing.T) {
	for fork, want := range map[node.Hardfork]struct {
		blobs                  any
		precompiles, contracts int
	}{
		node.London: {nil, 9, 0}, node.Cancun: {object{"max": 6}, 10, 1}, node.BPO2: {object{"max": 21}, 18, 5},
	} {
		d := startWith(t, node.Config{Hardfork: fork}, Config{})
		id := forkid.NewID(d.node.ChainConfig(), d.node.Head().Eth(), 0, d.node.Head().Header.Time)
		current := member(d.call("eth_config"), "current")
		d.match(string(fork), current, object{"blobSchedule": want.blobs, "forkId": hexutil.Bytes(id.Hash[:])})
		if p, c := len(member(current, "precompiles").(object)), len(member(current, "systemContracts").(object)); p != want.precompiles || c != want.contracts {
			t.Errorf("%s has %d precompiles and %d system contracts, want %+v", fork, p, c, want)
		}
	}
}

func TestSettingsOfTheNextBlock(t *testing.T) {
	d := start(t)
	d.emit(1)
	fee := d.call("eth_baseFee")
	d.call("anvil_setNextBlockPrevRandao", word(7))
	d.call("evm_mine")
	d.expect(object{"baseFeePerGas": fee, "mixHash": word(7)}, "eth_getBlockByNumber", "latest", false)
}

func TestStorageValues(t *testing.T) {
	d := start(t)
	d.emit(1)
	d.emit(2)
	d.expect(object{emitter: list{word(1), word(0)}, bob: list{}}, "eth_getStorageValues", object{emitter: list{0, "0x1"}, bob: list{}}, 1)
	d.refused(codeInvalid, "the limit is 10000", "eth_getStorageValues", object{emitter: make([]int, 10_001)})
}

func TestImpersonatedSignatureTakesBothForms(t *testing.T) {
	d := start(t)
	signature := func(s uint64) string { return word(1) + word(s)[2:] + "1b" }
	d.expect(nil, "anvil_impersonateSignature", signature(2), stranger)
	d.expect(nil, "anvil_impersonateSignature", list{signature(3), stranger})
	for _, s := range []uint64{2, 3} {
		d.expect(word(0xff), "eth_call", object{"to": word(1)[:2] + word(1)[26:], "data": word(9) + word(27)[2:] + signature(s)[2:130]})
	}
	d.refused(codeInvalid, "a signature and an address", "anvil_impersonateSignature", signature(2))
	d.refused(codeInvalid, "65 bytes", "anvil_impersonateSignature", "0x01", stranger)
}
