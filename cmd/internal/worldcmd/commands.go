// Package worldcmd has the commands that read, change and index a world on any chain.
package worldcmd

import (
	"github.com/urfave/cli/v2"
)

// Commands lists the commands, in the order that help shows them.
func Commands() []*cli.Command {
	return []*cli.Command{
		executeCommand(), callCommand(), modelCommand(), registerCommand(), authCommand(), keyCommand(), eventsCommand(), roomCommand(), indexCommand(),
	}
}
