package flags

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"slices"

	"github.com/tatami/tatami/internal/input"
)

// UsageError replaces the library's page of help with one line. URLs in it are shortened, as they may hold keys.
func UsageError(c *cli.Context, err error, _ bool) error {
	return fmt.Errorf("%s (see %s --help)", input.ShortenURLs(valueProblem(c, err)), c.Command.HelpName)
}

// valueProblem gives the error of a flag's value as "--name: cause", without the standard library's words around it.
func valueProblem(c *cli.Context, err error) string {
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if _, cause, found := strings.Cut(err.Error(), " for flag -"+name+": "); found {
			return "--" + name + ": " + cause
		}
		if problem, found := strings.CutSuffix(err.Error(), " for -"+name+": parse error"); found {
			return "--" + name + ": " + problem + ": give true or false"
		}
	}
	return err.Error()
}

// AnyNumber is the most for a command that takes any number of arguments.
const AnyNumber = 1 << 30

// Arguments checks the number of a command's arguments, before it connects.
func Arguments(least, most int) cli.BeforeFunc {
	return func(c *cli.Context) error {
		switch {
		case c.NArg() < least:
			return UsageError(c, fmt.Errorf("too few arguments: give %s", c.Command.ArgsUsage), false)
		case c.NArg() > most:
			return UsageError(c, fmt.Errorf("unexpected argument %q", c.Args().Get(most)), false)
		}
		return nil
	}
}

// Named picks from flags, for a command that has only some of them.
func Named(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(flag cli.Flag) bool { return !slices.Contains(names, flag.Names()[0]) })
}

func Dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}
