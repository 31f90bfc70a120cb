// Package nodecmd runs the node from the command line: its flags, its banner, and a line for each transaction.
package nodecmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/world/system"
)

// Game is what a game's own binary adds to the node. Its fields are those of command.Options.
type Game struct {
	Name    string
	Systems []*system.System
	Classes []*executor.Class
	Setup   func(context.Context, *tatami.Devnet) error
}

// Node is a devnet that the command line has started.
type Node struct {
	*tatami.Devnet
	config     tatami.Config
	printer    *printer
	addresses  []string // HOST:PORT, one for each --host
	ipc        string
	dev        bool // whether it is the node of tatami dev
	brief      bool // whether the banner lists only the first account
	asAnvil    bool
	threadsSet bool
}

func (n *Node) URL() string { return "http://" + n.addresses[0] }

// Config returns the configuration that the flags gave.
func (n *Node) Config() tatami.Config { return n.config }

// SetLogging turns the lines for transactions on or off.
func (n *Node) SetLogging(enabled bool) { n.printer.setEnabled(enabled) }

// Omit leaves out the line of a transaction that is about to be sent, unless it fails, logs to the console or is traced.
// JSON output has every transaction.
func (n *Node) Omit(tx common.Hash) { n.printer.omit(tx) }

// Run starts the node that the Flags of c describe, and runs it until a signal. Work, which only tatami dev gives,
// runs once the node listens, and the node stops when it returns.
func Run(c *cli.Context, game Game, work func(context.Context, *Node) error) error {
	// A broken pipe must not kill the process, or a launcher that closes its output would lose the state saved on exit.
	signal.Ignore(syscall.SIGPIPE)

	cfg, err := Config(c)
	if err != nil {
		return err
	}
	f := flags.NewReader(c)
	printer := newPrinter(readOutputStyle(f))
	printer.artifacts = rpc.NewArtifacts(artifactsDir(f), func(err error) { printer.print(printer.style.notice(err.Error())) })
	if f.Err != nil {
		return f.Err
	}
	threads := flags.Given[uint64](f, "threads")
	runtime.GOMAXPROCS(int(threads)) // 0 changes nothing
	if printer.style.traceCalls {
		cfg.Chain.TraceCall = printer.traceCall
	}
	cfg.Systems, cfg.Classes = game.Systems, game.Classes
	cfg.RPC.SetLogging, cfg.RPC.OnFailedCall, cfg.RPC.Artifacts = printer.setEnabled, printer.failedCall, printer.artifacts
	cfg.Chain.OnConsoleLog = printer.console
	cfg.Chain.OnError = func(err error) {
		label := "Error:"
		if errors.Is(err, node.ErrLeftOut) || errors.As(err, new(node.ForkWarning)) {
			label = "Warning:"
		}
		fmt.Fprintln(c.App.ErrWriter, label, display.PrintableLines(err.Error(), ""))
	}
	devnet, err := tatami.New(cfg)
	if err != nil {
		return errors.New(input.ShortenURLs(err.Error())) // it may quote --allow-origin
	}
	printer.devnet = devnet
	printer.setEnabled(!c.Bool("quiet"))

	n := &Node{Devnet: devnet, config: cfg, printer: printer, dev: work != nil, asAnvil: c.App.Name == AnvilName, threadsSet: threads > 0}
	n.brief = n.dev && !c.IsSet("verbosity")
	if err := n.open(c, game); err != nil {
		// Close alone would replace the file of --dump-state with the state of a node that never ran.
		return errors.Join(err, devnet.Server().Close(), devnet.Node.Abandon())
	}
	printer.start(c.App.Writer)
	if work != nil {
		err = work(c.Context, n)
	} else {
		<-c.Done()
	}
	printer.close()
	return errors.Join(err, devnet.Close())
}

// artifactsDir returns the folder of --artifacts, or the one in which the node starts.
func artifactsDir(f *flags.Reader) string {
	dir, err := filepath.Abs(f.Text("artifacts"))
	if err == nil && f.IsSet("artifacts") {
		_, err = os.ReadDir(dir)
	}
	if err != nil && f.IsSet("artifacts") {
		f.Fail("artifacts", err)
	}
	return dir
}

// open deploys the game, if there is one, then listens and says so.
func (n *Node) open(c *cli.Context, game Game) error {
	if c.Bool("example") {
		if err := n.DeployExample(c.Context); err != nil {
			return err
		}
	}
	if game.Setup != nil {
		if err := game.Setup(c.Context, n.Devnet); err != nil {
			return fmt.Errorf("setting up the game: %w", err)
		}
	}
	if err := n.listen(c); err != nil {
		return err
	}
	if c.IsSet("config-out") {
		if err := writeConfigOut(c.String("config-out"), n); err != nil {
			return fmt.Errorf("--config-out: %w", err)
		}
	}
	if c.Bool("quiet") {
		return nil
	}
	text, err := banner(c.Context, n)
	fmt.Fprint(c.App.Writer, text)
	return err
}

func (n *Node) listen(c *cli.Context) error {
	for _, host := range c.StringSlice("host") {
		bound, err := n.Server().Listen(net.JoinHostPort(host, flags.ListenPort(c)))
		if err != nil {
			return fmt.Errorf("%w (choose another with --host or --port)", err)
		}
		address := bound.(*net.TCPAddr)
		n.addresses = append(n.addresses, net.JoinHostPort(host, strconv.Itoa(address.Port)))
		warnIfExposed(c.App.ErrWriter, host, address.IP)
	}
	if n.ipc = c.String("ipc"); c.IsSet("ipc") {
		if err := n.Server().ListenIPC(n.ipc); err != nil {
			return fmt.Errorf("--ipc: %w", err)
		}
	}
	return nil
}

func warnIfExposed(out io.Writer, host string, ip net.IP) {
	if !ip.IsLoopback() {
		fmt.Fprintf(out, "Warning: %s is open to other machines. The dev keys are public: "+
			"whoever reaches this port controls the chain and its accounts.\n", display.Printable(host))
	}
}
