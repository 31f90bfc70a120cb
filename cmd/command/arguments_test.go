package command

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/rpc"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
)

// parseLine parses a command line as Main does, and returns what the command's action would be given.
func parseLine(args ...string) (given *cli.Context, err error) {
	app := newApp(Options{})
	app.Writer, app.ErrWriter = io.Discard, io.Discard
	app.Action = func(c *cli.Context) error {
		given = c
		return nil
	}
	eachCommand(app.Commands, func(command *cli.Command) { command.Action = app.Action })
	if args, err = normalizeArgs(app, append([]string{"tatami"}, args...)); err == nil {
		dropUnused(app, args)
		err = app.Run(args)
	}
	return given, err
}

func eachCommand(commands []*cli.Command, visit func(*cli.Command)) {
	for _, command := range commands {
		visit(command)
		eachCommand(command.Subcommands, visit)
	}
}

func TestFlagsMayStandAnywhere(t *testing.T) {
	for line, want := range map[string]string{
		"execute a f -1 --json -0x2":      "a f -1 -0x2|true|",
		"execute --json a -c -1,2 f":      "a f|true|-1,2",
		"execute a f --calldata=--json":   "a f|false|--json",
		"execute a f -- --json -c --":     "a f --json -c --|false|",
		"execute help h - --json=false":   "help h -|false|",
		"-c execute --json execute a f":   "a f|true|execute",
		"execute a f --json true":         "a f true|true|",
		"model get list --block 010 help": "list help|false|",
	} {
		c, err := parseLine(strings.Fields(line)...)
		if err != nil || c == nil {
			t.Fatalf("%s: %v", line, err)
		}
		got := strings.Join(c.Args().Slice(), " ") + "|" + strconv.FormatBool(c.Bool("json")) + "|" + c.String("calldata")
		if got != want || c.IsSet("block") && *flags.Value[rpc.BlockNumberOrHash](c, "block").BlockNumber != 10 {
			t.Errorf("%s reads as %s, want %s", line, got, want)
		}
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	eachCommand(commands(Options{}), func(command *cli.Command) {
		if !command.Hidden && !strings.Contains(command.Description, "Example") {
			t.Errorf("%s (%s) has none", command.Name, command.Usage)
		}
	})
}

// FuzzCommandLine gives words, with "|" between, to a command as its arguments.
func FuzzCommandLine(f *testing.F) {
	f.Add("a|f|-1|--json|-c|2|--|--world")
	f.Add(`B|{n: -1e3, s: ["x,y", z]}|[Name,Other]`)
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, "|")
		c, err := parseLine(append([]string{"execute", "system", "function"}, words...)...)
		if plain := !slices.ContainsFunc(words, isFlag) && !slices.Contains(words, "--"); plain && (err != nil || !slices.Equal(c.Args().Slice()[2:], words)) {
			t.Fatalf("the arguments did not arrive as they were given: %v", err)
		}
	})
}
