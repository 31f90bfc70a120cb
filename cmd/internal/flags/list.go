package flags

import (
	"slices"

	"github.com/urfave/cli/v2"
)

// List is a flag that may be repeated, and whose values may hold commas. [Value] returns them as a []string, each once.
func List(category, usage, name string, aliases ...string) cli.Flag {
	return &cli.GenericFlag{Category: category, Name: name, Aliases: aliases, Usage: usage, Value: new(listValue)}
}

type listValue []string

// Set is called again with the last value for each of the flag's other names.
func (v *listValue) Set(text string) error {
	if !slices.Contains(*v, text) {
		*v = append(*v, text)
	}
	return nil
}

func (v *listValue) String() string {
	if len(*v) == 0 {
		return ""
	}
	return (*v)[len(*v)-1]
}

func (v *listValue) Get() any { return []string(*v) }
