package tatami

import (
	"reflect"
	"runtime/debug"
)

// Version returns the version of Tatami that this program was built with, or "dev" if the build recorded none.
func Version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return "dev"
	}
	for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
		ours := module.Path == reflect.TypeFor[Devnet]().PkgPath()
		if ours && module.Replace == nil && module.Version != "" && module.Version != "(devel)" {
			return module.Version
		}
	}
	return "dev"
}
