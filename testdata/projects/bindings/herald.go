package main

import (
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/cmd/command"
	"github.com/tatami/tatami/world/system"

	"example.com/bindings/generated/models"
)

var herald = models.System("herald", system.Func("init", func(c *system.Context, text string, class common.Address) {
	c.OnlyWorld()
	system.Emit(c, models.HeroHit{Key: models.HitKindBlunt, Class: class, World: text})
}, "text", "class"), system.Func("relay", relay, "kind").Returns("takings", "kind", "note").Payable())

func relay(c *system.Context, kind models.HitKind) (uint256.Int, models.HitKind, string) {
	ledger := models.Systems.Ledger
	line := ledger.Echo(c, []models.Line{{Amount: big.NewInt(-3), Parts: []uint8{1, 2}, Kind: kind}})
	return models.Contracts.Till.Pay(c, c.Value()), line.Kind, fmt.Sprint(line.Amount, line.Parts, ledger.Echo2(c, 42, true))
}

func main() { command.Main(command.Options{Name: "game", Systems: []*system.System{herald}}) }
