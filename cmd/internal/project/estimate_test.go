package project_test

import (
	"math/big"
	"slices"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/system"
)

func TestARollupsFeeIsInTheEstimateAndMustBeCovered(t *testing.T) {
	t.Parallel()
	const oracle, perByte = "0x420000000000000000000000000000000000000F", 1e13
	// getL1Fee gives the length of its argument times perByte. The other code answers any other call.
	const getL1Fee = "5f3560e01c6349948e0e14" + "15602057" + "602435" + "6509184e72a000" + "02" + "5f5260205ff3" + "5b"
	const noOperatorFee, operatorFee = "5f5ffd", "60075f5260205ff3"
	s := newStage(t, tatami.Config{})
	call := func(method string, params ...any) {
		must(0, s.devnet.Client().Client().CallContext(t.Context(), nil, method, params...))
	}
	plain := must(s.plan()).Estimate
	call("anvil_setCode", oracle, "0x"+getL1Fee+noOperatorFee)
	before := must(s.plan()).Estimate
	call("anvil_setCode", oracle, "0x"+getL1Fee+operatorFee)
	m := must(s.plan())
	e := m.Estimate
	if plain.RollupFee.Sign() != 0 || new(big.Int).Sub(e.RollupFee, before.RollupFee).Int64() != 7*int64(e.Transactions) ||
		new(big.Int).Add(plain.Cost, e.RollupFee).Cmp(e.Cost) != 0 || e.Needed.Cmp(e.Cost) < 0 {
		t.Errorf("with no fee, a data fee and both fees, the estimates are %+v, %+v and %+v", plain, before, e)
	}

	call("anvil_setBalance", s.devnet.Address(0), "0x"+plain.Needed.Text(16))
	wantError(t, must(s.plan()).Apply(t.Context(), project.Progress{}), "the migration needs", "nothing was sent")
	call("anvil_setBalance", s.devnet.Address(0), "0x"+e.Needed.Text(16))
	must(0, m.Apply(t.Context(), project.Progress{}))
	var signed int64
	for block := range s.height() + 1 {
		for _, tx := range must(s.devnet.Client().BlockByNumber(t.Context(), new(big.Int).SetUint64(block))).Transactions() {
			signed += int64(tx.Size())
		}
	}
	// The oracle is shown each transaction without the 64 or so bytes of its signature, and adds those itself.
	if unseen := signed - before.RollupFee.Int64()/perByte; unseen < 60*int64(e.Transactions) || unseen > 70*int64(e.Transactions) {
		t.Errorf("%d transactions have %d bytes, and the fee was for %d fewer", e.Transactions, signed, unseen)
	}
}

func TestTheNodeRehearsesAnInitInGo(t *testing.T) {
	t.Parallel()
	const work, reverts, unguarded = 2_500_000, 1, 2
	shop := system.MustNew("shop", system.Func("init", func(c *system.Context, flaw uint8) {
		if flaw != unguarded {
			c.OnlyWorld()
		}
		c.Require(flaw != reverts, "no stock")
		c.UseGas(work)
	}, "flaw"))
	stageWith := func(cfg tatami.Config) *stage {
		s := newStage(t, cfg)
		s.systems[0] = compiled("shop", shop.Class().Code())
		s.systems[0].Language, s.systems[0].ABI = project.Go, shop.ABI()
		return s
	}
	const setup = "[systems.shop]\nsource = 'shop.go'\ninit = "
	plain := stageWith(tatami.Config{})
	plain.setup = setup + "[0]"
	plain.refused("this node lacks it")

	s := stageWith(tatami.Config{Classes: []*executor.Class{shop.Class()}})
	s.setup = setup + "[1]"
	s.refused("init system shop: reverted: no stock")
	s.setup = setup + "[2]"
	s.refused("anyone could call its init")
	s.setup = setup + "[0]"
	m := must(s.plan())
	must(0, m.Apply(t.Context(), project.Progress{}))
	step := m.Steps[slices.IndexFunc(m.Steps, func(step *client.Step) bool { return step.Action == "init" })]
	if step.Gas != step.GasUsed || step.Gas < work {
		t.Errorf("the init was estimated at %d gas, and used %d", step.Gas, step.GasUsed)
	}
}
