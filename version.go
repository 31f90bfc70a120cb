package tatami

import "github.com/tatami/tatami/internal/release"

// Version returns the version of Tatami that this program was built with, or "dev" if the build recorded none.
func Version() string { return release.Version }
