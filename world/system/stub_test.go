package system_test

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/world/system"
)

type Vault struct {
	_     struct{} `tatami:",singleton"`
	Total uint64
	From  common.Address
	At    Point
}

var (
	depositFunc = system.Func("deposit", func(c *system.Context, at Point, fee *big.Int) (uint64, error) {
		if fee.Uint64() > c.Value().Uint64() {
			return 0, errors.New("too little")
		}
		total := system.Get(c, Vault{}).Total + c.Value().Uint64() - fee.Uint64()
		system.Set(c, Vault{Total: total, From: c.Caller(), At: at})
		return total, nil
	}, "at", "uint128 fee").Payable()
	totalFunc = system.View("total", func(c *system.Context) uint64 { return system.Get(c, Vault{}).Total })
)

func TestAStubCallsAnotherSystem(t *testing.T) {
	t.Parallel()
	deposit := system.Stub[func(*system.Context, *uint256.Int, Point, *big.Int) uint64]("bank", depositFunc)
	total := system.StubFromABI[func(*system.Context) uint8]("bank", `{"name":"total","stateMutability":"view","outputs":[{"type":"uint64"}]}`)
	absent := system.Stub[func(*system.Context) uint64]("absent", totalFunc)
	w := tatami.SpawnTestWorld(t, system.MustNew("bank", system.Writes(Vault{}), depositFunc, totalFunc), system.MustNew("shop",
		system.Func("buy", func(c *system.Context, fee int64) {
			c.Require(deposit(c, c.Value(), Point{-1, 2}, big.NewInt(fee)) == uint64(total(c)), "the totals differ")
		}, "fee").Payable(),
		system.View("peek", total),
		system.View("sneak", func(c *system.Context) { deposit(c, nil, Point{}, new(big.Int)) }),
		system.Func("stray", absent),
	))
	paying := w.Paying(big.NewInt(200))
	paying.Execute("shop", "buy", 3)
	var seen uint8
	w.Call("shop", "peek").Into(&seen)
	if got := tatami.Get(w, Vault{}); got != (Vault{Total: 197, From: w.System("shop"), At: Point{-1, 2}}) || seen != 197 {
		t.Errorf("the vault is %+v, and a view sees %d", got, seen)
	}
	for want, err := range map[string]error{
		"too little":                             paying.Try("shop", "buy", 201),
		"bank.deposit: fee":                      paying.Try("shop", "buy", -1),
		"bank.total: item 0: 397 does not fit":   paying.Try("shop", "buy", 0),
		"shop.sneak is a view":                   w.Try("shop", "sneak"),
		`the world has no system or contract "a`: w.Try("shop", "stray"),
	} {
		if got := reason(t, err); !strings.Contains(got, want) {
			t.Errorf("refused with %q, want %q", got, want)
		}
	}
}

func TestAStubOfTheWrongTypePanicsAtOnce(t *testing.T) {
	t.Parallel()
	const entry = `{"name":"mint","inputs":[{"name":"to","type":"address"}]}`
	for want, declare := range map[string]func(){
		"must be a func(*system.Context) uint64": func() { system.Stub[func(*system.Context) uint32]("bank", totalFunc) },
		"*uint256.Int, system_test.Point":        func() { system.Stub[func(*system.Context, Point, *big.Int) uint64]("bank", depositFunc) },
		"to: a Go string cannot stand for":       func() { system.StubFromABI[func(*system.Context, string)]("gold", entry) },
		"first takes [*system.Context]":          func() { system.StubFromABI[func(common.Address)]("gold", entry) },
		"entry for one function":                 func() { system.StubFromABI[func(*system.Context)]("gold", "") },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			declare()
		}()
	}
}
