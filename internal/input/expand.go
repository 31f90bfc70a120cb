package input

import (
	"fmt"
	"os"
	"regexp"
	"sync"
)

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(\w+)\}`) })

// Expand replaces each ${NAME} with that environment variable, as Foundry does in its own file. A variable that is
// not set, or is empty, is an error. Any other $ stays, since a URL may hold one.
func Expand(text string) (expanded string, err error) {
	expanded = variable().ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		value := Trim(os.Getenv(name))
		if value == "" && err == nil {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return value
	})
	return expanded, err
}
