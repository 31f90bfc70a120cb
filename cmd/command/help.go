package command

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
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

// usageError replaces the library's page of help with one line.
func usageError(c *cli.Context, err error, _ bool) error {
	return fmt.Errorf("%w (see %s --help)", withValueForm(c, err), c.Command.HelpName)
}

// withValueForm says what a flag takes, where the standard library says only "parse error".
func withValueForm(c *cli.Context, err error) error {
	for _, flag := range c.Command.Flags {
		for _, name := range flag.Names() {
			problem, found := strings.CutSuffix(err.Error(), " for flag -"+name+": parse error")
			if !found {
				continue
			}
			form := "true or false"
			switch flag.(type) {
			case *cli.Uint64Flag:
				form = "a whole number"
			case *cli.Float64Flag:
				form = "a number, with no unit"
			case *cli.DurationFlag:
				form = "a time with its unit, such as 30s"
			}
			return fmt.Errorf("--%s: %s: give %s", flag.Names()[0], problem, form)
		}
	}
	return err
}
