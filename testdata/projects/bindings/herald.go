package main

import (
	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/cmd/command"
	"github.com/tatami/tatami/world/system"

	"example.com/bindings/generated/models"
)

var herald = models.System("herald", system.Func("init", func(c *system.Context, text string, class common.Address) {
	c.OnlyWorld()
	system.Emit(c, models.HeroHit{Key: models.HitKindBlunt, Class: class, World: text})
}, "text", "class"))

func main() { command.Main(command.Options{Name: "game", Systems: []*system.System{herald}}) }
