package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestDevSumsUpItsMigrationsUnlessVerbose(t *testing.T) {
	t.Parallel()
	word := regexp.MustCompile(`0x[0-9a-f]{64}`) // a key or a hash
	start := func(flags ...string) *devSession {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "tatami.toml"), []byte(scoreGame), 0o644))
		return startDev(t, dir, flags...)
	}

	s := start()
	s.await(regexp.MustCompile(`(?m)^world +game +0x\w{40}\nmodels +Level, Score\n`))
	upgraded := strings.Replace(scoreGame, `uint32 points"`, `uint32 points", "bool best"`, 1)
	must(t, os.WriteFile(filepath.Join(s.dir, "tatami.toml"), []byte(upgraded), 0o644))
	s.settled()
	s.await(regexp.MustCompile(`(?m)^\[1/1\] upgrade model Score$`))
	// Lines come in order, so none of a migration's can follow this one.
	s.run("model", "set", "Score", account0, "1", "true")
	s.await(regexp.MustCompile(`world.setEntity.* tx 0x\w{64}`))
	equal(t, len(word.FindAllString(s.output(), -1)), 2) // the key of account 0, and that transaction

	verbose := start("-v")
	for _, pattern := range []string{`\(9\) 0x\w{64}`, `world.registerModel`, `register model Score +0x\w{64}`, `Class hash`} {
		verbose.await(regexp.MustCompile(pattern))
	}
}
