package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
)

// lengths are the two chains that the rows on growth compare, in turns of the game.
var lengths = [2]int{10_000, 100_000}

// growth compares a short chain with a long one, each on a node of its own. The nodes take turns at each kind of
// work, so that a change in the machine's speed falls on both.
type growth struct {
	*bench
	stored bool // the nodes have --db
	chains [2]*gameChain
}

func growthInMemory(b *bench) error { return (&growth{bench: b}).run() }
func growthWithDB(b *bench) error   { return (&growth{bench: b, stored: true}).run() }

func (g *growth) run() (err error) {
	dir, err := os.MkdirTemp("", "tatami-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	stores := [2]string{filepath.Join(dir, "short"), filepath.Join(dir, "long")}
	game := signLongGame(g.size(lengths[1]))
	err = g.with(g.peerOn(stores[0]), func(short *process) error {
		return g.with(g.peerOn(stores[1]), func(long *process) error {
			for i, n := range []*process{short, long} {
				g.chains[i] = &gameChain{process: n, game: game, length: g.size(lengths[i]), old: g.size(lengths[i] - timedTurns)}
			}
			played := make(chan error) // these turns are not timed, so the nodes play them at once
			go func() { played <- g.chains[0].playOldTurns() }()
			if err := errors.Join(g.chains[1].playOldTurns(), <-played); err != nil {
				return err
			}
			return g.compareLiveNodes()
		})
	})
	if err != nil || !g.stored {
		return err
	}
	return g.compare("Restart after a kill, to first reply", duration, 1.5, g.rounds, func(i int) (float64, error) {
		return g.restart(stores[i], g.chains[i])
	})
}

func (g *growth) peerOn(store string) peer {
	p := g.peers[tatamiPeer]
	if g.stored {
		p.flags = []string{"--db", store}
	}
	if g.quick { // or else the short chain would have no old blocks on disk
		p.flags = append(p.flags, "--history-window", strconv.Itoa(g.size(node.DefaultHistoryWindow)))
	}
	return p
}

func (g *growth) compareLiveNodes() error {
	// Sends are compared by their mean, since a median would leave out the stretches that pay for a compaction.
	const stretches = 5
	var send [2]float64
	for range stretches {
		for i, c := range g.chains {
			mean, err := c.playTimed(g.size(timedTurns) / stretches)
			if err != nil {
				return err
			}
			send[i] += mean / stretches
		}
	}
	g.addLine("A turn of the game, and its receipt", duration, 1.3, send[:])
	reads := 3 * g.rounds // they are short, and vary much
	return cmp.Or(
		g.compare("`eth_call` at an old block", duration, 1.3, reads, func(i int) (float64, error) { return g.chains[i].readOldState(g.size(1000)) }),
		g.compare("`eth_getLogs` by address, 100 old logs", duration, 1.3, reads, func(i int) (float64, error) { return g.chains[i].searchLogs(g.size(100)) }),
		g.compare("Peak memory", mebibytes, 1.3, 1, func(i int) (float64, error) { return g.chains[i].peakMemory() }),
		g.chains[0].checkHead(g.chains[0].connection), g.chains[1].checkHead(g.chains[1].connection),
	)
}

func (g *growth) compare(work string, unit func(float64) string, limit float64, rounds int, measure func(chain int) (float64, error)) error {
	figures, err := medians(rounds, len(g.chains), measure)
	if err == nil {
		g.addLine(work, unit, limit, figures)
	}
	return err
}

func (g *growth) addLine(work string, unit func(float64) string, limit float64, figures []float64) {
	if g.stored {
		work += ", with `--db`"
	}
	ratio := figures[1] / figures[0]
	g.report.growth.add(work, unit(figures[0]), unit(figures[1]), times(ratio))
	g.report.atMost(work+", on a longer chain", ratio, limit)
}

// restart times a start on a copy of a store, so that each round finds it as the kill left it.
func (g *growth) restart(store string, c *gameChain) (startup float64, err error) {
	copied := store + "-copy"
	defer func() { err = errors.Join(err, os.RemoveAll(copied)) }()
	if err := copyStore(copied, store); err != nil {
		return 0, err
	}
	err = g.with(g.peerOn(copied), func(n *process) error {
		startup = n.startup
		return errors.Join(c.checkHead(n.connection), n.expect(quoted(hexutil.Bytes(positionAfter(0))), "eth_call", readPosition(0), c.blockOf[0]))
	})
	return startup, err
}

// copyStore links Pebble's tables, which never change, and copies the other files. To copy the tables would keep the
// disk busy while the start is timed.
func copyStore(to, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o755)
		case filepath.Ext(name) == ".sst":
			return os.Link(source, target)
		}
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return os.WriteFile(target, data, 0o644)
	})
}
