package command

import (
	"fmt"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/nodecmd"
)

func TestNormalizeArgs(t *testing.T) {
	app := newApp(Options{})
	app.Commands = []*cli.Command{{Name: "serve", Flags: nodecmd.Flags()}, {Name: "ask", Subcommands: []*cli.Command{{Name: "one", Flags: connect.ChainFlags()}}}}
	for args, want := range map[string]string{
		"":                            "",
		"-p 1 -a2 -b0.5":              "--port=1 --accounts=2 --block-time=0.5",
		"-qp1 -qa 2 -qb=3":            "--quiet --port=1 --quiet --accounts=2 --quiet --block-time=3",
		"--ipc":                       "--ipc=" + nodecmd.DefaultIPCPath(),
		"--ipcpath -q":                "--ipc=" + nodecmd.DefaultIPCPath() + " --quiet",
		"--ipc a --prune-history":     "--ipc=a --prune-history=1",
		"--prune-history 9 --no-mine": "--prune-history=9 --no-mining",
		"--no-mine false -q true":     "--no-mining=false --quiet=true",
		"--state --fork-url":          "--state=--fork-url",
		"--state serve":               "--state=serve",
		"--port":                      "--port",
		"-prot 1":                     "-prot",
		"help ask":                    "help ask",
		"serve --ipc":                 "serve --ipc=" + nodecmd.DefaultIPCPath() + " --",
		"--db serve serve":            "serve --db=serve --",
		"-r ask ask --json one two":   "ask one --rpc-url=ask --json -- two",
		"-r a ask two":                "ask two",
		"-q --optimism=a":             "anvil's --optimism is not supported",
		"serve -fhttp://a":            "serve --fork-url=http://a --",
	} {
		out, err := normalizeArgs(app, strings.Fields("tatami "+args))
		got, _, _ := strings.Cut(fmt.Sprint(err), ":")
		if err == nil {
			got = strings.Join(out[1:], " ")
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", args, got, want)
		}
	}
}
