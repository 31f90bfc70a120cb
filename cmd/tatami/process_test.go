package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/rpc"
)

const (
	deadline = 2 * time.Minute // generous, because the machine may be loaded
	account0 = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"
	account1 = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8"
	stranger = "0x000000000000000000000000000000000000bEEF"
)

type object = map[string]any

// process is a running tatami.
type process struct {
	t       *testing.T
	cmd     *exec.Cmd
	exited  chan struct{}
	address string // HOST:PORT
	client  *rpc.Client
	// transport is the client's own. Closing any httptest.Server cuts the connections of the default one.
	transport *http.Transport

	mu      sync.Mutex
	printed bytes.Buffer
}

var listening = regexp.MustCompile(`(?m)^Listening on ([^,\s]+).*\n`)

// startNode starts a node on a free port and waits until it listens.
func startNode(t *testing.T, flags ...string) *process {
	t.Helper()
	return startServer(t, nodeCommand(flags...))
}

// startServer starts a command that listens, and waits until it does.
func startServer(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := launch(t, cmd)
	p.connect(p.await(listening)[1])
	return p
}

func nodeCommand(flags ...string) *exec.Cmd {
	return exec.Command("tatami", append([]string{"--port", "0"}, flags...)...)
}

// launch starts cmd and gathers its output. If it still runs when the test ends, it must stop cleanly.
func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	if cmd.Stderr = p; cmd.Stdout == nil {
		cmd.Stdout = p
	}
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.running() {
			p.stop(os.Interrupt)
		}
	})
	return p
}

func (p *process) connect(address string) {
	p.transport = new(http.Transport)
	client, err := rpc.DialOptions(p.t.Context(), "http://"+address, rpc.WithHTTPClient(&http.Client{Transport: p.transport}))
	must(p.t, err)
	p.t.Cleanup(p.transport.CloseIdleConnections)
	p.address, p.client = address, client
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.Write(data)
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.String()
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// await waits for output that matches, and returns the submatches.
func (p *process) await(pattern *regexp.Regexp) (match []string) {
	p.t.Helper()
	until(p.t, pattern.String(), func() bool {
		running := p.running()
		match = pattern.FindStringSubmatch(p.output())
		return match != nil || !running
	})
	if match == nil {
		p.t.Fatalf("tatami ended without printing %s:\n%s", pattern, p.output())
	}
	return match
}

// wait returns the exit code.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(deadline):
		_ = p.cmd.Process.Kill()
		p.t.Fatalf("tatami did not end:\n%s", p.output())
	}
	return p.cmd.ProcessState.ExitCode()
}

// stop sends a signal and waits for the end, which must be clean unless the signal is os.Kill.
func (p *process) stop(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
	if code := p.wait(); code != 0 && signal != os.Kill || strings.Contains(p.output(), "DATA RACE") {
		p.t.Fatalf("tatami ended with %d on %v:\n%s", code, signal, p.output())
	}
}

func (p *process) try(method string, params ...any) (result any, err error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), deadline)
	defer cancel()
	err = p.client.CallContext(ctx, &result, method, params...)
	return result, err
}

func (p *process) call(method string, params ...any) any {
	p.t.Helper()
	result, err := p.try(method, params...)
	if err != nil {
		p.t.Fatalf("%s: %v", method, err)
	}
	return result
}

// send sends from account 0, and returns the hash.
func (p *process) send(tx object) any {
	p.t.Helper()
	tx["from"] = account0
	return p.call("eth_sendTransaction", tx)
}

func (p *process) block(tag string) object {
	p.t.Helper()
	return p.call("eth_getBlockByNumber", tag, false).(object)
}

func (p *process) refuses(want, method string, params ...any) {
	p.t.Helper()
	if _, err := p.try(method, params...); err == nil || !strings.Contains(err.Error(), want) {
		p.t.Errorf("%s gave %v, want an error with %q", method, err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// equal compares two values as JSON, ignoring the letter case of hex.
func equal(t *testing.T, got, want any) {
	t.Helper()
	text := func(value any) string {
		data, err := json.Marshal(value)
		must(t, err)
		return string(data)
	}
	if !strings.EqualFold(text(got), text(want)) {
		t.Errorf("got  %s\nwant %s", text(got), text(want))
	}
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(deadline); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func quantity(n int) string { return fmt.Sprintf("%#x", n) }

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("the output lacks\n%s\nIt is:\n%s", want, text)
		}
	}
}
