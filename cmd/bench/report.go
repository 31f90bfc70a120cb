package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"strings"
)

// report holds the tables of docs/performance.md, and apart from them the targets that were missed.
type report struct {
	races, growth, forks, others table
	targets                      int
	missed                       []string
}

type table struct {
	heading string
	columns []string
	lines   [][]string
}

func newReport(peers []peer) report {
	columns := []string{"Work"}
	for _, p := range peers {
		columns = append(columns, p.title)
	}
	compared := []string{"Work", "Tatami", "Compared with", "Ratio"}
	return report{
		races:  table{heading: "Against anvil and Hardhat", columns: append(columns, "Against anvil", "Against the best")},
		growth: table{heading: "A longer chain", columns: []string{"Work", thousands(lengths[0]) + " transactions", thousands(lengths[1]) + " transactions", "Ratio"}},
		forks:  table{heading: "Forks", columns: compared},
		others: table{heading: "Engines, embedding and empty blocks", columns: compared},
	}
}

func (t *table) add(cells ...string) { t.lines = append(t.lines, cells) }

// judge notes a target, and whether the figure for some work met it.
func (r *report) judge(met bool, work, figure, target string) {
	if r.targets++; !met {
		r.missed = append(r.missed, fmt.Sprintf("- %s: %s, and the target is %s\n", work, figure, target))
	}
}

func (r *report) atLeast(work string, ratio, least float64) {
	r.judge(ratio >= least, work, times(ratio), fmt.Sprintf("%gx", least))
}

func (r *report) atMost(work string, ratio, most float64) {
	r.judge(ratio <= most, work, times(ratio), fmt.Sprintf("at most %gx", most))
}

func (r *report) markdown() (text string) {
	for _, t := range []table{r.races, r.growth, r.forks, r.others} {
		if len(t.lines) == 0 {
			continue
		}
		text += "\n## " + t.heading + "\n\n| " + strings.Join(t.columns, " | ") + " |\n|---" + strings.Repeat("|--:", len(t.columns)-1) + "|\n"
		for _, cells := range t.lines {
			text += "| " + strings.Join(cells, " | ") + " |\n"
		}
	}
	return text
}

func (r *report) verdict() string {
	return fmt.Sprintf("\n%d of %d targets missed\n%s", len(r.missed), r.targets, strings.Join(r.missed, ""))
}

// heading says what is measured, and on what.
func (b *bench) heading() (string, error) {
	versions, err := b.versions()
	if err != nil {
		return "", err
	}
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return "", err
	}
	processor := runtime.GOARCH
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		processor = string(match[1])
	}
	method := fmt.Sprintf("Medians of %d rounds.", b.rounds)
	if b.quick {
		method = "A quick run, with a tenth of the work that each row names: the figures are not fit to compare."
	}
	if b.cpu {
		method += " A node's times are its processor time."
	}
	return fmt.Sprintf("%s, on %d cores of %s, with %s. %s\n", strings.Join(versions, ", "), runtime.NumCPU(), processor, runtime.Version(), method), nil
}

// significant writes a positive number with three digits, or with all those before its point.
func significant(x float64) string {
	return fmt.Sprintf("%.*f", min(max(2-int(math.Floor(math.Log10(x))), 0), 4), x)
}

// thousands writes a count with commas.
func thousands(count int) string {
	if count < 1000 {
		return fmt.Sprint(count)
	}
	return fmt.Sprintf("%s,%03d", thousands(count/1000), count%1000)
}

func duration(seconds float64) string {
	if seconds >= 1 {
		return significant(seconds) + " s"
	}
	return significant(seconds*1e3) + " ms"
}

func mebibytes(bytes float64) string { return significant(bytes/(1<<20)) + " MiB" }

func times(ratio float64) string { return significant(ratio) + "x" }
