package command

import "github.com/urfave/cli/v2"

// commands lists the sub-commands, in the order that help shows them.
func commands(opts Options) []*cli.Command {
	return append([]*cli.Command{
		executeCommand(),
		callCommand(),
		modelCommand(),
		registerCommand(),
		authCommand(),
		eventsCommand(),
		roomCommand(),
		indexCommand(),
	}, projectCommands(opts)...)
}
