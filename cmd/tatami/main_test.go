package main

import (
	"cmp"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tatami/tatami/internal/release"
)

// TestMain puts this test binary on PATH as "tatami", where it runs main. So every test drives a real process, and
// under -race a race in that process fails the test.
func TestMain(m *testing.M) {
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	release.Version = cmp.Or(os.Getenv("TEST_RELEASE"), release.Version)
	testscript.Main(m, map[string]func(){"tatami": main})
}

func TestUsage(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/usage", RequireExplicitExec: true})
}
