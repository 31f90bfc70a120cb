// Command tatami is a local Ethereum devnet with a game world built in. Run tatami --help for its flags and commands.
package main

import "github.com/tatami/tatami/cmd/command"

func main() {
	command.Main(command.Options{})
}
