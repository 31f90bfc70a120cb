package command

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/nodecmd"
	"github.com/tatami/tatami/cmd/internal/projectcmd"
	"github.com/tatami/tatami/cmd/internal/worldcmd"
)

// commands lists the sub-commands, in the order that help shows them.
func commands(opts Options) []*cli.Command {
	game := nodecmd.Game(opts)
	completion := []*cli.Command{completionCommand(), completeWordsCommand()}
	return slices.Concat(worldcmd.Commands(), projectcmd.Commands(game), completion)
}
