package node

import (
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

// numbered returns the address of one of many accounts.
func numbered(i int) common.Address {
	return common.BytesToAddress(crypto.Keccak256(word(uint64(i)).Bytes()))
}

// staysFlatAsItGrows compares the cost of each piece of work before and after grow.
func staysFlatAsItGrows(t *testing.T, work map[string]func(), grow func()) {
	t.Helper()
	early := map[string]float64{}
	for what, run := range work {
		early[what] = allocated(run)
	}
	grow()
	for what, run := range work {
		staysFlat(t, what, early[what], allocated(run))
	}
}

func (n testNode) transfer() {
	must(n.SendUnsigned(n.t.Context(), Request{From: alice, To: &bob, Value: common.Big1}))
}

func TestCostBesidePendingTransactionsStaysFlat(t *testing.T) {
	n := start(t, Config{NoMining: true, GasLimit: 1e9})
	estimate := func() { must(n.EstimateGas(t.Context(), Request{From: bob, To: &recorder}, Pending, Overrides{})) }
	fill := func(count int) {
		for i := range count {
			must(n.SendUnsigned(t.Context(), Request{From: alice, To: &recorder, Data: word(uint64(i)).Bytes(), Gas: new(uint64(60_000))}))
		}
	}
	fill(100)
	staysFlatAsItGrows(t, map[string]func(){
		"a send":                     n.transfer,
		"a send and an estimate":     func() { fill(1); estimate() },
		"an estimate a second later": func() { must(n.IncreaseTime(1)); estimate() },
	}, func() { fill(1400) })
}

func TestCostBesideGappedTransactionsStaysFlat(t *testing.T) {
	n := start(t, Config{DisableFee: true})
	senders := 0
	gap := func(count int) {
		for range count {
			senders++
			must(n.SendUnsigned(t.Context(), Request{From: numbered(senders), To: &bob, Nonce: new(uint64(1)), Gas: new(uint64(21_000))}))
		}
	}
	gap(100)
	staysFlatAsItGrows(t, map[string]func(){
		"a send":         n.transfer,
		"an empty block": func() { n.mineBlocks(1) },
		"Info":           func() { n.Info() },
	}, func() { gap(2900) })
	equal(t, "queued", n.Info().Queued, 3000)
}

func TestCostOfInfoStaysFlatAsSnapshotsGrow(t *testing.T) {
	n := start(t, Config{})
	staysFlatAsItGrows(t, map[string]func(){"Info": func() { n.Info() }}, func() {
		for range 20_000 {
			must(n.Snapshot())
		}
	})
}

func TestCostOfAStoredSendStaysFlatAsImpersonationGrows(t *testing.T) {
	config := Config{Dir: t.TempDir()}
	n := start(t, config)
	signature := func(i int) []byte { return word(uint64(i)).Bytes() }
	accounts := n.Accounts()
	staysFlatAsItGrows(t, map[string]func(){"a send": n.transfer}, func() {
		check(t, n.set(func(d *draft) { // one write, as each waits for the disk
			for i := range 5000 {
				accounts = append(accounts, numbered(i))
				d.rules = d.rules.withSigners(d.rules.signers.with(slices.Concat(signature(i), signature(i), []byte{27}, numbered(i).Bytes())))
			}
			d.impersonated.add(accounts[len(dev):]...)
		}))
	})

	check(t, n.StopImpersonating(numbered(7)))
	check(t, n.Close())
	n = start(t, config)
	check(t, n.Impersonate(numbered(7)))
	check(t, n.Impersonate(numbered(8)))
	accounts = append(slices.DeleteFunc(accounts, func(a common.Address) bool { return a == numbered(7) }), numbered(7))
	equal(t, "the accounts, in order", text(n.Accounts()), text(accounts))
	recovery := Request{To: &common.Address{19: 1}, Data: slices.Concat(signature(1), word(27).Bytes(), signature(499), signature(499))}
	equal(t, "the signer", common.BytesToAddress(must(n.Call(t.Context(), recovery, Latest, Overrides{}))), numbered(499))
}
