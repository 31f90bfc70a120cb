// Package release knows which version of Tatami a program was built with.
package release

import (
	"reflect"
	"runtime/debug"
	"strings"
)

// Version is the module's version, or "dev" if the build recorded none. A test's build never does, so tests may set it.
var Version = recorded()

type anchor struct{}

func recorded() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return "dev"
	}
	path := strings.TrimSuffix(reflect.TypeFor[anchor]().PkgPath(), "/internal/release")
	for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
		if module.Path == path && module.Replace == nil && module.Version != "" && module.Version != "(devel)" {
			return module.Version
		}
	}
	return "dev"
}
