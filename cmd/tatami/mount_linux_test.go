package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// docker -v state.json:/state.json mounts one file, and nothing can be renamed over a mount.
func TestStateFileThatIsMountedAloneIsRefusedAtStart(t *testing.T) {
	t.Parallel()
	if out, err := exec.Command("unshare", "--map-root-user", "--mount", "true").CombinedOutput(); err != nil {
		t.Skipf("this system gives no mount namespace: %v %s", err, out)
	}
	outside, inside := filepath.Join(copyOfFormat(t, "v1/state"), "state.json"), filepath.Join(t.TempDir(), "state.json")
	must(t, os.WriteFile(inside, nil, 0o644))
	before, err := os.ReadFile(outside)
	must(t, err)

	const script = `mount --bind "$0" "$1" && exec tatami --port 0 --state "$1"`
	p := launch(t, exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c", script, outside, inside))
	until(t, "the start to end", func() bool { return !p.running() || listening.MatchString(p.output()) })
	if p.running() || p.wait() != 1 || !strings.Contains(p.output(), "mount its folder instead") {
		t.Errorf("the start was not refused for the mount:\n%s", p.output())
	}
	after, err := os.ReadFile(outside)
	must(t, err)
	equal(t, string(after), string(before))
}
