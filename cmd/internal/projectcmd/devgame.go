package projectcmd

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/nodecmd"
)

const gameNodeName = "dev-node"

// gameProcess is a game's own binary, running as the node of tatami dev. Go code cannot be replaced in a process,
// so each new build is started in place of the last, on the same store and port.
type gameProcess struct {
	c *cli.Context
	// flags holds the node's flags by name.
	flags   map[string][]string
	scratch string
	// fail ends the session, if the node cannot start or ends by itself.
	fail func(error)

	binary []byte // that is running
	url    string
	stdin  io.WriteCloser
	// stopping is closed before the process is asked to end. Exited then gives its result.
	stopping chan struct{}
	exited   chan error
}

// newGameProcess starts nothing yet. It keeps its files below dir.
func newGameProcess(c *cli.Context, cfg tatami.Config, dir string, fail func(error)) (*gameProcess, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(dir, "dev-")
	if err != nil {
		return nil, err
	}
	flags := map[string][]string{"db": {filepath.Join(scratch, "chain")}}
	for _, flag := range nodecmd.Flags() {
		name := flag.Names()[0]
		repeated, _ := c.Value(name).([]string)
		switch _, isList := flag.(*cli.StringSliceFlag); {
		case !c.IsSet(name):
		case name == "mnemonic-random": // every process must have the same accounts
			flags["mnemonic"] = []string{cfg.Mnemonic}
		case name == "verbosity":
			flags[name] = slices.Repeat([]string{c.String(name)}, c.Count(name))
		case repeated != nil:
			flags[name] = repeated
		case isList:
			flags[name] = c.StringSlice(name)
		default:
			flags[name] = []string{c.String(name)}
		}
	}
	return &gameProcess{c: c, flags: flags, scratch: scratch, fail: fail}, nil
}

// handover is what the node in this process leaves for a game's node that takes its place.
type handover struct {
	url string
	// state is the chain as a state file. It is nil if the node's own store or state file has it.
	state []byte
}

// handOver stops a node from serving, so that its chain changes no more.
func handOver(n *nodecmd.Node) (*handover, error) {
	h := &handover{url: n.URL()}
	err := n.Server().Close()
	if chain := n.Config().Chain; err == nil && chain.Dir == "" && chain.State == "" {
		h.state, err = n.Node.DumpState(true)
	}
	if err != nil {
		return nil, fmt.Errorf("moving the chain to the game's node: %w", err)
	}
	return h, nil
}

// takeOver makes the first start go on with another node's chain, on its port.
func (g *gameProcess) takeOver(h *handover) error {
	if err := g.keepURL(h.url); err != nil || h.state == nil {
		return err
	}
	file := filepath.Join(g.scratch, "state.json.gz")
	g.flags["load-state"] = []string{file} // later starts find the chain in the store, and load nothing
	return os.WriteFile(file, h.state, 0o600)
}

// keepURL makes later starts listen where a node has.
func (g *gameProcess) keepURL(text string) error {
	address, err := url.Parse(text)
	if err == nil {
		g.url, g.flags["port"] = text, []string{address.Port()}
	}
	return err
}

// run starts the binary at path in place of the one that is running, unless they are the same.
func (g *gameProcess) run(ctx context.Context, path string) (started bool, err error) {
	binary, err := os.ReadFile(path)
	if err != nil || bytes.Equal(binary, g.binary) {
		return false, err
	}
	if err = g.stop(); err == nil {
		err = g.start(ctx, binary)
	}
	if err != nil {
		g.fail(err)
	}
	return err == nil, err
}

func (g *gameProcess) start(ctx context.Context, binary []byte) error {
	// It runs from a copy, since some systems let no build replace a running program.
	program, urlFile := filepath.Join(g.scratch, "game"), filepath.Join(g.scratch, "url")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if err := errors.Join(os.WriteFile(program, binary, 0o700), os.WriteFile(urlFile, nil, 0o600)); err != nil {
		return err
	}
	cmd := exec.Command(program, gameNodeName, "--url-file="+urlFile, fmt.Sprint("--restarted=", g.url != ""))
	for name, values := range g.flags {
		for _, value := range values {
			cmd.Args = append(cmd.Args, "--"+name+"="+value)
		}
	}
	cmd.Stdout, cmd.Stderr = g.c.App.Writer, g.c.App.ErrWriter
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("starting the game's node: %w", err)
	}
	stopping, exited := make(chan struct{}), make(chan error, 1)
	g.binary, g.stdin, g.stopping, g.exited = binary, stdin, stopping, exited
	go func() {
		err := cmd.Wait()
		select {
		case <-stopping:
		default:
			g.fail(fmt.Errorf("the game's node has ended: %s", cmd.ProcessState))
			err = nil // reported once
		}
		exited <- err
	}()
	return g.awaitURL(ctx, urlFile)
}

func (g *gameProcess) awaitURL(ctx context.Context, file string) error {
	for tick := time.Tick(10 * time.Millisecond); ; {
		text, err := os.ReadFile(file)
		if line, whole := bytes.CutSuffix(text, []byte("\n")); whole {
			return g.keepURL(string(line))
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick:
		}
	}
}

// omit is nodecmd.Node.Omit for the game's node. A hash that is late or lost only lets one more line be printed.
func (g *gameProcess) omit(tx common.Hash) { fmt.Fprintln(g.stdin, tx) }

func (g *gameProcess) stop() error {
	if g.binary == nil {
		return nil
	}
	g.binary = nil
	close(g.stopping)
	_ = g.stdin.Close() // it is closed already if the process has ended
	if err := <-g.exited; err != nil {
		return fmt.Errorf("stopping the game's node: %w", err)
	}
	return nil
}

func (g *gameProcess) close() error { return errors.Join(g.stop(), os.RemoveAll(g.scratch)) }

// gameNodeCommand is the other side of a gameProcess. Its standard input has the hashes of the transactions to omit,
// one a line. It runs until that ends, so it does not outlive a tatami dev that is killed.
func gameNodeCommand(game nodecmd.Game) *cli.Command {
	return &cli.Command{
		Name: gameNodeName, Hidden: true,
		Flags: append(nodecmd.Flags(), &cli.StringFlag{Name: "url-file", Required: true}, &cli.BoolFlag{Name: "restarted"}),
		Action: func(c *cli.Context) error {
			quiet := c.Bool("quiet")
			if err := c.Set("quiet", fmt.Sprint(quiet || c.Bool("restarted"))); err != nil { // one banner is enough
				return err
			}
			if game.Setup != nil && !c.Bool("restarted") {
				fmt.Fprintln(c.App.ErrWriter, "Warning: the game's Setup is for the genesis world, and tatami dev does not run it.")
			}
			return nodecmd.Run(c, withoutInstall(game), func(_ context.Context, n *nodecmd.Node) error {
				n.SetLogging(!quiet)
				if err := os.WriteFile(c.String("url-file"), []byte(n.URL()+"\n"), 0o600); err != nil {
					return err
				}
				lines := bufio.NewScanner(os.Stdin)
				for lines.Scan() {
					n.Omit(common.HexToHash(lines.Text()))
				}
				return lines.Err()
			})
		},
	}
}

// withoutInstall lets a node run the game's systems, and leaves deploying them to the migration.
func withoutInstall(game nodecmd.Game) nodecmd.Game {
	for _, system := range game.Systems {
		game.Classes = append(game.Classes, system.Class())
	}
	game.Systems, game.Setup = nil, nil
	return game
}
