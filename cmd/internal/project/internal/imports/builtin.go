package imports

import (
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tatami/tatami/world/solidity"
)

// Builtin returns the text of the world's own sources that match some patterns, such as "interfaces/*.sol", and of
// all that they import. Each is named as a game imports it: "tatami/System.sol". Only a bug can make it fail, so it panics.
func Builtin(patterns ...string) map[string]string {
	const prefix = "tatami/"
	var roots []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(solidity.Sources(), pattern) // fails only on an invalid pattern
		for _, name := range names {
			roots = append(roots, prefix+name)
		}
	}
	sources, err := Resolver{Read: func(path string) ([]byte, error) {
		return fs.ReadFile(solidity.Sources(), strings.TrimPrefix(filepath.ToSlash(path), prefix))
	}}.Gather(roots)
	if err != nil {
		panic(err)
	}
	return sources
}
