package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// process is a running node, with one connection to it.
type process struct {
	*connection
	address string
	pid     int
	cheats  string // see peer
	cpu     bool
	startup float64 // seconds from its launch to its first reply
}

// processLimit ends a node that hangs.
const processLimit = 10 * time.Minute

const noTelemetry = "HARDHAT_DISABLE_TELEMETRY=true"

// with starts a node on a free loopback port, gives it to work, and ends it. What it prints is thrown away. Its
// home is a scratch folder, since anvil keeps old states there.
func (b *bench) with(p peer, work func(*process) error) (err error) {
	home, err := os.MkdirTemp("", "tatami-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	port, err := freePort()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(b.ctx, processLimit)
	defer cancel()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, p.command[0], slices.Concat(p.command[1:], p.flags, []string{"--port", port})...)
	cmd.Dir, cmd.Env, cmd.Stderr = cmp.Or(p.dir, home), []string{"HOME=" + home, "TMPDIR=" + home, noTelemetry}, &complaints

	launched := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait(); cancel() }()
	n := &process{address: "127.0.0.1:" + port, pid: cmd.Process.Pid, cheats: p.cheats, cpu: b.cpu}
	if err = n.await(ctx, launched); err == nil {
		err = errors.Join(work(n), n.close())
	}
	cancel()
	if exit := <-ended; err != nil {
		return fmt.Errorf("%s: %w (it ended with %w) %s", p.title, err, exit, bytes.TrimSpace(complaints.Bytes()))
	}
	return nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// await connects as soon as the node listens, and times its first reply.
func (n *process) await(ctx context.Context, launched time.Time) (err error) {
	for n.connection, err = dial(n.address); err != nil; n.connection, err = dial(n.address) {
		if ctx.Err() != nil {
			return errors.New("it never listened")
		}
		time.Sleep(250 * time.Microsecond)
	}
	err = n.expect(`"0x7a69"`, "eth_chainId")
	if n.startup = time.Since(launched).Seconds(); n.cpu && err == nil {
		n.startup, err = n.processorTime()
	}
	return err
}

// each does count pieces of work, and returns the mean seconds that one took.
func (n *process) each(count int, work func(i int) error) (float64, error) {
	start, err := n.now()
	for i := 0; i < count && err == nil; i++ {
		err = work(i)
	}
	if err != nil {
		return 0, err
	}
	end, err := n.now()
	return (end - start) / float64(count), err
}

var epoch = time.Now()

func (n *process) now() (seconds float64, err error) {
	if n.cpu {
		return n.processorTime()
	}
	return time.Since(epoch).Seconds(), nil
}

// processorTime adds up the node's living threads.
func (n *process) processorTime() (seconds float64, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", n.pid))
	for _, thread := range threads {
		var nanoseconds float64
		if text, err := os.ReadFile(thread); err == nil { // or else the thread has just ended
			if _, err := fmt.Sscan(string(text), &nanoseconds); err != nil {
				return 0, err
			}
		}
		seconds += nanoseconds / 1e9
	}
	if seconds == 0 {
		return 0, errors.Join(err, errors.New("/proc has no processor time for it"))
	}
	return seconds, nil
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory returns the most bytes that the node has had resident.
func (n *process) peakMemory() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.pid))
	match := peakLine.FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(err, errors.New("/proc has no peak memory for it"))
	}
	kibibytes, err := strconv.ParseFloat(string(match[1]), 64)
	return kibibytes * 1024, err
}
