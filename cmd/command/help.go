package command

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/internal/input"
)

// flagHelp is a flag's line in --help. The library has such a function, but go-ethereum's packages replace it as
// they are imported.
func flagHelp(flag cli.Flag) string {
	doc := flag.(cli.DocGenerationFlag) // as all of the library's are
	usage, value := doc.GetUsage(), ""
	if parts := strings.SplitN(usage, "`", 3); len(parts) == 3 {
		usage, value = strings.Join(parts, ""), " "+parts[1]
	}
	var names []string
	for _, name := range flag.Names() {
		names = append(names, dashed(name)+value)
	}
	if text := doc.GetDefaultText(); text != "" && doc.TakesValue() {
		usage += " (default: " + text + ")"
	}
	for _, variable := range doc.GetEnvVars() {
		usage += " [$" + variable + "]"
	}
	return strings.Join(names, ", ") + "\t" + usage
}

// usageError replaces the library's page of help with one line. That may quote a misplaced URL.
func usageError(c *cli.Context, err error, _ bool) error {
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
