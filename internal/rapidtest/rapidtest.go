// Package rapidtest makes property tests repeatable. Left alone, rapid draws other cases in every run.
package rapidtest

import (
	"flag"
	"os"
	"testing"
)

// Main is the TestMain of a package that uses rapid. Give -rapid.seed for other cases.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "7566"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
