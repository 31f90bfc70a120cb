package command

import (
	"fmt"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestRewriteArgs(t *testing.T) {
	app := newApp(Options{})
	app.Commands = []*cli.Command{{Name: "serve", Flags: nodeFlags()}, {Name: "ask"}}
	for args, want := range map[string]string{
		"":                            "",
		"-p 1 -a2 -b0.5":              "-p=1 -a=2 -b=0.5",
		"--chain-id 01337 -p00":       "--chain-id=1337 -p=0",
		"--ipc":                       "--ipc=" + defaultIPCPath(),
		"--ipcpath -q":                "--ipcpath=" + defaultIPCPath() + " -q",
		"--ipc a --prune-history":     "--ipc=a --prune-history=1",
		"--prune-history 9 --no-mine": "--prune-history=9 --no-mine",
		"--state --fork-url":          "--state=--fork-url",
		"--port":                      "--port",
		"-prot 1":                     "-prot 1",
		"serve --ipc":                 "serve --ipc=" + defaultIPCPath(),
		"ask --rpc-url a --json":      "ask --rpc-url a --json",
		"-q --fork-url=a":             "anvil's --fork-url is not supported",
		"serve -f a":                  "anvil's -f is not supported",
		"-vvv":                        "anvil's -v is not supported",
	} {
		out, err := rewriteArgs(app, strings.Fields("tatami "+args))
		got, _, _ := strings.Cut(fmt.Sprint(err), ":")
		if err == nil {
			got = strings.Join(out[1:], " ")
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", args, got, want)
		}
	}
}
