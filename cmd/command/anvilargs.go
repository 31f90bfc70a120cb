package command

import (
	"fmt"
	"strings"

	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/nodecmd"
)

// unsupportedFlags are the anvil flags that Tatami lacks, with every spelling of each.
var unsupportedFlags = []struct {
	names  []string
	reason string
}{
	{[]string{"celo", "optimism", "tempo"}, nodecmd.EthereumOnly},
}

// bareValues are the flags whose value may be left out, and what they then mean.
var bareValues = map[string]func() string{
	"ipc":             nodecmd.DefaultIPCPath,
	"prune-history":   func() string { return "1" },
	"mnemonic-random": func() string { return "12" },
}

// refusal returns an error if arg is one of the unsupportedFlags.
func refusal(arg string) error {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	for _, group := range unsupportedFlags {
		for _, lacking := range group.names {
			if name == lacking || len(lacking) == 1 && strings.HasPrefix(arg, "-"+lacking) {
				return fmt.Errorf("anvil's %s is not supported: %s", flags.Dashed(lacking), group.reason)
			}
		}
	}
	return nil
}
