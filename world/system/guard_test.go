package system_test

import (
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/system"
)

func TestOnlySystems(t *testing.T) {
	t.Parallel()
	caller := func(name string) *system.System {
		return system.MustNew(name, system.Func("ask", func(c *system.Context) { c.Call(c.System("bank"), executor.Sig("pay()").Encode()) }))
	}
	bank := system.MustNew("bank", system.Func("pay", func(c *system.Context) { c.OnlySystems("absent", "shop") }))
	w := tatami.SpawnTestWorld(t, bank, caller("shop"), caller("thief"))
	w.Execute("shop", "ask")
	for _, err := range []error{w.Try("thief", "ask"), w.Try("bank", "pay")} {
		if got := reason(t, err); got != "bank.pay is only for the systems absent, shop" {
			t.Errorf("refused with %q", got)
		}
	}
}
