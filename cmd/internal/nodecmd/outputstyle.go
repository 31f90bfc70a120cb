package nodecmd

import (
	"errors"
	"io"
	"os"

	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
)

// The levels of -v that add to the node's output. They are forge's, which anvil's help gives.
const (
	traceFailures = 3
	traceAll      = 4
	traceStorage  = 5
)

// outputStyle is what the flags say about the lines that a running node prints.
type outputStyle struct {
	json, color, consoleLog bool
	verbosity               int
	traceCalls              bool // also trace each eth_call
}

func readOutputStyle(f *flags.Reader) outputStyle {
	style := outputStyle{
		json: f.On("json"), consoleLog: !f.On("disable-console-log"), traceCalls: f.On("print-traces"),
	}
	if f.On("verbosity") {
		style.verbosity = f.Context.Count("verbosity")
	}
	if style.traceCalls {
		style.verbosity = max(style.verbosity, traceAll)
	}
	switch choice := f.Text("color"); choice {
	case "", "auto":
		style.color = showsColor(f.App.Writer)
	case "always":
		style.color = true
	case "never":
	default:
		f.Fail("color", errors.New("use auto, always or never"))
	}
	return style
}

// showsColor reports whether out is a terminal whose user wants colour.
func showsColor(out io.Writer) bool {
	file, ok := out.(*os.File)
	if term := os.Getenv("TERM"); !ok || term == "" || term == "dumb" || os.Getenv("NO_COLOR") != "" {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

const green, red = "32", "31"

func (s outputStyle) paint(color, text string) string {
	if !s.color {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

// notice formats a remark of the node's own.
func (s outputStyle) notice(text string) string {
	if s.json {
		return display.JSONLine(display.Object{"type": "notice", "message": text})
	}
	return "(" + display.Printable(text) + ")"
}
