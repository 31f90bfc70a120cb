package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// devSession is tatami dev in a project that builds with no compiler.
type devSession struct {
	*process
	dir    string
	builds int
}

func startDev(t *testing.T, dir string, flags ...string) *devSession {
	cmd := exec.Command("tatami", append([]string{"dev", "--port", "0"}, flags...)...)
	cmd.Dir = dir
	s := &devSession{process: startServer(t, cmd), dir: dir}
	s.settled()
	return s
}

// settled waits for the end of the next migration, and returns what that printed.
func (s *devSession) settled() string {
	s.builds++
	var parts []string
	until(s.t, "a migration", func() bool {
		parts = regexp.MustCompile(`Watching for changes|Waiting for a save`).Split(s.output(), -1)
		return len(parts) > s.builds || !s.running()
	})
	return parts[s.builds-1]
}

func (s *devSession) run(args ...string) string {
	cmd := s.clientCommand(args...)
	cmd.Dir = s.dir
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("tatami %q: %v\n%s", args, err, err.(*exec.ExitError).Stderr) //nolint:errorlint // Output gives no other
	}
	return string(output)
}

// points returns the score of account 0 in the default world, which the commands and GraphQL must agree on.
func (s *devSession) points() string {
	s.t.Helper()
	var record struct{ Points json.Number }
	must(s.t, json.Unmarshal([]byte(s.run("model", "get", "Score", account0, "--json")), &record))

	var answer struct {
		Data struct {
			ScoreModels struct {
				Edges []struct{ Node struct{ Points json.Number } }
			}
		}
	}
	must(s.t, json.Unmarshal([]byte(s.page("/graphql?query={scoreModels{edges{node{points}}}}")), &answer))
	indexed := json.Number("0")
	for _, edge := range answer.Data.ScoreModels.Edges {
		indexed = edge.Node.Points
	}
	equal(s.t, indexed, record.Points)
	return record.Points.String()
}

func TestDevStartsAFreshWorldAndOutlastsAReset(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save := func(text string) { must(t, os.WriteFile(filepath.Join(dir, "tatami.toml"), []byte(text), 0o644)) }
	says := func(printed, pattern string) {
		t.Helper()
		if !regexp.MustCompile(pattern).MatchString(printed) {
			t.Fatalf("want %s in:\n%s", pattern, printed)
		}
	}
	save(scoreGame)
	s := startDev(t, dir, "--db", filepath.Join(dir, ".chain"))
	s.run("model", "set", "Score", account0, "1")

	save(strings.Replace(scoreGame, "uint32", "uint16", 1))
	says(s.settled(), `(?s)field points changes from uint32 to uint16.*fresh world, game_2. World game stays at 0x\w{40}.*Migrated world game_2`)
	s.run("model", "set", "Score", account0, "2")
	equal(t, s.points(), "2")
	says(s.run("model", "get", "Score", account0, "--world", "game"), `points: 1\b`)
	says(s.run("migrate"), "World game_2 on chain 31337 is up to date")

	// Going back to a world that needs no change makes it the default again, on a stored chain too.
	s.run("migrate", "--name", "staging")
	equal(t, s.points(), "0")
	s.stop(os.Interrupt)
	s = startDev(t, dir, "--db", filepath.Join(dir, ".chain"))
	equal(t, s.points(), "2")

	before := s.call("evm_snapshot")
	save(strings.Replace(scoreGame, `uint32 points"`, `uint16 points", "bool best"`, 1))
	says(s.settled(), "upgrade model Score")
	save("not TOML")
	s.settled()
	s.call("evm_revert", before)
	says(s.settled(), `(?s)has undone the migration.*upgrade model Score`)

	save(scoreGame)
	says(s.settled(), "fresh world, game_3")
	s.call("anvil_reset")
	says(s.settled(), "Migrated world game on")
	s.run("model", "set", "Score", account0, "3")
	equal(t, s.points(), "3")
}
