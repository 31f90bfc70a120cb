package command

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst lets a command's flags follow its arguments, and its arguments be negative numbers. Go's flag syntax
// allows neither, so the flags move to the front and "--" goes between. What follows the user's own "--" is
// arguments.
func flagsFirst(app *cli.App, args []string) []string {
	command, start := &cli.Command{Subcommands: app.Commands}, 1
	for ; start < len(args) && command.Command(args[start]) != nil; start++ {
		command = command.Command(args[start])
	}
	if start == 1 || len(command.Subcommands) > 0 || command.SkipFlagParsing {
		return args
	}
	out := slices.Clone(args[:start])
	var positional []string
	for rest := args[start:]; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		if arg == "--" {
			positional = append(positional, rest[1:]...)
			break
		}
		if !isFlag(arg) || '0' <= arg[1] && arg[1] <= '9' {
			positional = append(positional, arg)
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		flag, _ := findFlag(command.Flags, name).(cli.DocGenerationFlag)
		switch {
		case flag == nil || name == "help" || name == "h":
			return append(out, arg) // the library shows help, or names the unknown flag
		case flag.TakesValue() && !hasValue:
			if rest = rest[1:]; len(rest) == 0 {
				return append(out, arg) // the library says that the value is missing
			}
			arg += "=" + rest[0]
		}
		if _, ok := flag.(*cli.Uint64Flag); ok {
			arg = leadingZeros.ReplaceAllString(arg, "=$1")
		}
		out = append(out, arg)
	}
	return slices.Concat(out, []string{"--"}, positional)
}
