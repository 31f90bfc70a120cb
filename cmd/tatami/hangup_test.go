//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAClosedTerminalSavesTheState(t *testing.T) {
	t.Parallel()
	state := filepath.Join(t.TempDir(), "state.json")
	terminal, output, err := os.Pipe()
	must(t, err)
	defer output.Close()
	p, _ := startQuietNode(t, output, "--state", state)
	p.send(object{"to": stranger})
	must(t, terminal.Close())
	p.send(object{"to": stranger})
	// The terminal and the shell each send one, so more may arrive at any point of the save.
	until(t, "the end", func() bool { return p.cmd.Process.Signal(syscall.SIGHUP) != nil })
	equal(t, p.wait(), 0)
	equal(t, startNode(t, "--state", state).call("eth_blockNumber"), "0x2")
}

func TestUnderNohupTheNodeOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	p := startServer(t, exec.Command("nohup", "tatami", "--port", "0"))
	for range 20 {
		must(t, p.cmd.Process.Signal(syscall.SIGHUP))
		p.send(object{"to": stranger})
	}
	equal(t, strings.Count(strings.Join(p.report(), "\n"), " ok "), 20)
}

// timeout(1) signals the process and then its whole group, so one request to stop arrives more than once.
func TestARepeatedSignalStillSavesTheState(t *testing.T) {
	t.Parallel()
	state := filepath.Join(t.TempDir(), "state.json")
	p := startNode(t, "--state", state)
	p.send(object{"to": stranger})
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	for first := time.Now(); time.Since(first) < 50*time.Millisecond; {
		_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	}
	equal(t, p.wait(), 0)
	equal(t, startNode(t, "--state", state).call("eth_blockNumber"), "0x1")
}
