// Command bench gives the same work to Tatami, anvil and Hardhat's node, checks their answers, and prints the medians
// and ratios as Markdown. Its progress and the targets that were missed go to standard error. docs/performance.md has
// the method. It runs on Linux, from the root of the repository.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench is one run's settings, and what it has measured.
type bench struct {
	ctx    context.Context
	peers  []peer
	rounds int
	quick  bool
	cpu    bool
	report report
}

// row is a named piece of the benchmark, which adds to the report.
type row struct {
	name string
	run  func(*bench) error
}

func rows() []row {
	var all []row
	for _, r := range races {
		all = append(all, row{r.name, r.run})
	}
	return append(all, row{"engines", engines}, row{"embedded", embedded},
		row{"growth", growthInMemory}, row{"growth-db", growthWithDB}, row{"million", million},
		row{"fork-cold", forkCold}, row{"fork-swap", forkSwap}, row{"fork-warm", forkWarm})
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	var names []string
	for _, r := range rows() {
		names = append(names, r.name)
	}
	b := new(bench)
	var paths programs
	flag.StringVar(&paths.tatami, "tatami", "bin/bench/tatami", "tatami as the archives have it, without cgo")
	flag.StringVar(&paths.cgo, "cgo", "bin/bench/tatami-cgo", "tatami built with cgo")
	flag.StringVar(&paths.node, "node", "node", "the Node.js that runs Hardhat, 22.13 or later")
	without := flag.String("without", "", "peers to leave out, of tuned, hardhat and cgo")
	flag.StringVar(&paths.anvil, "anvil", "testdata/node_modules/@foundry-rs/anvil-linux-"+runtime.GOARCH+"/bin/anvil", "the anvil program")
	flag.IntVar(&b.rounds, "rounds", 3, "the rounds to take each median of")
	flag.BoolVar(&b.quick, "quick", false, "do a tenth of the work, once: enough to check the answers, not to compare")
	flag.BoolVar(&b.cpu, "cpu", false, "count a node's processor time in place of the clock, which is steadier on a busy machine")
	chosen := flag.String("rows", strings.Join(names, ","), "the rows to measure")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q: choose rows with -rows", flag.Arg(0))
	case runtime.GOOS != "linux":
		return errors.New("it reads memory and processor time from /proc, so it runs only on Linux")
	case b.rounds < 1:
		return errors.New("-rounds must be at least 1")
	case b.quick:
		b.rounds = 1
	}
	selected := strings.Split(*chosen, ",")
	for _, name := range selected {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no row %q: choose from %s", name, strings.Join(names, ", "))
		}
	}
	var err error
	if b.peers, err = paths.peers(strings.FieldsFunc(*without, func(r rune) bool { return r == ',' })); err != nil {
		return err
	}
	b.report = newReport(b.peers)

	var stop context.CancelFunc
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	heading, err := b.heading()
	if err != nil {
		return err
	}
	var failures error
	for _, r := range rows() {
		if slices.Contains(selected, r.name) && b.ctx.Err() == nil {
			began := time.Now()
			if err := r.run(b); err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", r.name, err))
			}
			log.Printf("%s took %v", r.name, time.Since(began).Round(time.Second))
		}
	}
	fmt.Print(heading, b.report.markdown())
	log.Print(b.report.verdict())
	return errors.Join(failures, b.ctx.Err())
}

// size scales an amount of work.
func (b *bench) size(full int) int {
	if b.quick {
		return full / 10
	}
	return full
}

// medians measures each of count contestants once in each round, and returns the median for each.
func medians(rounds, count int, measure func(contestant int) (float64, error)) ([]float64, error) {
	figures, err := mediansOfEach(rounds, count, func(i int) ([]float64, error) {
		figure, err := measure(i)
		return []float64{figure}, err
	})
	if err != nil {
		return nil, err
	}
	return figures[0], nil
}

// mediansOfEach is medians for a measure that gives several figures. The result is by figure, and then by contestant.
// The contestant that goes first changes from round to round.
func mediansOfEach(rounds, count int, measure func(contestant int) ([]float64, error)) (result [][]float64, err error) {
	samples := make([][][]float64, count) // by contestant, round and figure
	for round := range rounds {
		for turn := range count {
			i := (round + turn) % count
			figures, err := measure(i)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], figures)
		}
	}
	for figure := range samples[0][0] {
		line := make([]float64, count)
		for i, s := range samples {
			slices.SortFunc(s, func(a, b []float64) int { return cmp.Compare(a[figure], b[figure]) })
			line[i] = (s[(rounds-1)/2][figure] + s[rounds/2][figure]) / 2
		}
		result = append(result, line)
	}
	return result, nil
}
