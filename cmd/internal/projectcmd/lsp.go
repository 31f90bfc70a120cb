package projectcmd

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/project/lsp"
)

func lspCommand() *cli.Command {
	return &cli.Command{
		Name: "lsp", Category: projectCategory,
		Usage:       "run the language server for tatami.toml, on standard input and output",
		Description: "An editor starts it, to show the file's mistakes and to complete its keys, types and names.\n\nExample: tatami lsp",
		// VS Code's client adds this flag.
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "stdio", Hidden: true}},
		Before: flags.Arguments(0, 0),
		Action: func(c *cli.Context) error {
			return lsp.Serve(c.Context, struct {
				io.ReadCloser
				io.Writer
			}{io.NopCloser(c.App.Reader), c.App.Writer}, tatami.Version())
		},
	}
}
