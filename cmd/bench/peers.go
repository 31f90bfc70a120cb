package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// peer is a way to start a node.
type peer struct {
	name    string   // for -without
	title   string   // for the report
	command []string // the program, and the script that it runs if there is one
	flags   []string
	dir     string // where it starts; empty for its scratch home
	cheats  string // what the names of its cheat methods begin with
	ours    bool
	prunes  bool   // it keeps no old state
	source  string // how to get it
}

// Tatami and anvil are in every run, at these places among the peers.
const (
	tatamiPeer = iota
	anvilPeer
)

// programs are the paths that the flags give.
type programs struct{ tatami, cgo, anvil, node string }

const hardhatProject = "testdata/bench"

// peers returns the nodes that race, less those named in without.
func (p programs) peers(without []string) ([]peer, error) {
	all := []peer{
		{name: "tatami", title: "Tatami", command: []string{p.tatami}, cheats: "anvil_", ours: true, source: "make bench builds it"},
		{name: "anvil", title: "anvil", command: []string{p.anvil}, cheats: "anvil_", source: "make setup installs it"},
		{
			name: "tuned", title: "anvil tuned", command: []string{p.anvil}, flags: []string{"--prune-history", "--hardfork", "cancun"},
			cheats: "anvil_", prunes: true, source: "make setup installs it",
		},
		{
			name: "hardhat", title: "Hardhat", command: []string{p.node, "node_modules/hardhat/dist/src/cli.js"},
			flags: []string{"node", "--hostname", "127.0.0.1"}, dir: hardhatProject, cheats: "hardhat_",
			source: "make bench installs it in " + hardhatProject + ". It needs Node 22.13 or later: give its path with -node, or pass -without hardhat",
		},
		{
			name: "cgo", title: "Tatami with cgo", command: []string{p.cgo}, cheats: "anvil_", ours: true,
			source: "make bench builds it, which needs a C compiler; or pass -without cgo",
		},
	}
	for _, name := range without {
		i := slices.IndexFunc(all, func(p peer) bool { return p.name == name })
		if i <= anvilPeer {
			return nil, fmt.Errorf("-without takes tuned, hardhat and cgo, each once, and not %q", name)
		}
		all = slices.Delete(all, i, i+1)
	}
	for _, p := range all {
		path, err := exec.LookPath(p.command[0])
		if err == nil {
			p.command[0], err = filepath.Abs(path) // a node starts in another folder
		}
		if err != nil {
			return nil, p.missing(err)
		}
	}
	return all, nil
}

func (p peer) missing(cause error) error {
	return fmt.Errorf("cannot run %s: %w\n%s", p.title, cause, p.source)
}

// versions names the peers' programs. It fails unless each of them runs.
func (b *bench) versions() ([]string, error) {
	var versions []string
	for _, p := range b.peers {
		cmd := exec.CommandContext(b.ctx, p.command[0], slices.Concat(p.command[1:], []string{"--version"})...)
		cmd.Dir, cmd.Env = p.dir, []string{noTelemetry}
		out, err := cmd.CombinedOutput()
		if err != nil {
			return nil, p.missing(fmt.Errorf("%w: %.300s", err, bytes.TrimSpace(out)))
		}
		version, _, _ := strings.Cut(strings.Replace(string(out), " Version:", "", 1), "\n")
		if !strings.Contains(version, " ") { // a bare number
			version = p.title + " " + version
		}
		if !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	return versions, nil
}
