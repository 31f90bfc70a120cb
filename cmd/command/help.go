package command

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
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
		names = append(names, flags.Dashed(name)+value)
	}
	if text := doc.GetDefaultText(); text != "" && doc.TakesValue() {
		usage += " (default: " + text + ")"
	}
	for _, variable := range doc.GetEnvVars() {
		usage += " [$" + variable + "]"
	}
	return strings.Join(names, ", ") + "\t" + usage
}
