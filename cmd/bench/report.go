package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
)

// report holds the lines of three tables: the races against anvil, a long chain beside a short one, and the rest.
type report struct{ races, growth, others [][]string }

func (r *report) addOther(work, figure, against, ratio, target string, met bool) {
	r.others = append(r.others, []string{work, figure, against, ratio, target, verdict(met)})
}

func (r *report) markdown() string {
	return table(r.races, "Work", "Tatami", "anvil", "anvil tuned", "Against anvil", "Against tuned", "Target", "Met") +
		table(r.growth, "Work", "10,000 transactions", "100,000 transactions", "Ratio", "Target", "Met") +
		table(r.others, "Work", "Tatami", "Compared with", "Ratio", "Target", "Met")
}

func table(lines [][]string, header ...string) string {
	if len(lines) == 0 {
		return ""
	}
	text := "\n| " + strings.Join(header, " | ") + " |\n" + strings.Repeat("|---", len(header)) + "|\n"
	for _, cells := range lines {
		text += "| " + strings.Join(cells, " | ") + " |\n"
	}
	return text
}

// heading says what is measured, and on what.
func (b *bench) heading() (string, error) {
	var versions []string
	for _, program := range []string{b.tatami, b.anvil} {
		out, err := exec.CommandContext(b.ctx, program, "--version").Output()
		if err != nil {
			return "", fmt.Errorf("%w (make bench builds tatami and installs anvil)", err)
		}
		first, _, _ := strings.Cut(string(out), "\n")
		versions = append(versions, strings.Replace(first, " Version:", "", 1))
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
	return fmt.Sprintf("%s, on %d cores of %s, with %s. %s\n", strings.Join(versions, " and "), runtime.NumCPU(), processor, runtime.Version(), method), nil
}

func verdict(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}

// significant writes a positive number with three digits, or with all those before its point.
func significant(x float64) string {
	return fmt.Sprintf("%.*f", min(max(2-int(math.Floor(math.Log10(x))), 0), 4), x)
}

func duration(seconds float64) string {
	if seconds >= 1 {
		return significant(seconds) + " s"
	}
	return significant(seconds*1e3) + " ms"
}

func mebibytes(bytes float64) string { return significant(bytes/(1<<20)) + " MiB" }

func times(ratio float64) string { return significant(ratio) + "x" }
