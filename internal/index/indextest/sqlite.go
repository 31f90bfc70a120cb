//go:build !postgres

// Package indextest gives a test a database for an index: an SQLite file, or, with the build tag postgres, a schema on
// the server that make test-postgres starts.
package indextest

import (
	"path/filepath"
	"testing"

	"github.com/tatami/tatami/internal/index"
)

// Postgres says which of the two this build uses.
const Postgres = false

// Config returns a configuration that has only a new database.
func Config(t testing.TB) index.Config {
	return index.Config{Database: filepath.Join(t.TempDir(), "index.sqlite")}
}
