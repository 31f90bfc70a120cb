package connect

import (
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

// Print writes a command's result: value with --json, and lines without.
func (conn *Conn) Print(value any, lines ...string) error {
	if conn.CLI.Bool("json") {
		return display.PrintJSON(conn.CLI.App.Writer, value)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(conn.CLI.App.Writer, display.Printable(line)); err != nil {
			return err
		}
	}
	return nil
}

// PrintList is [Conn.Print] for a line for each item. If there is none, it says so on standard error, where a script
// does not take that for an item.
func (conn *Conn) PrintList(value any, lines []string, none string) error {
	if len(lines) == 0 && !conn.CLI.Bool("json") {
		fmt.Fprintln(conn.CLI.App.ErrWriter, display.Printable(none))
	}
	return conn.Print(value, lines...)
}

func errorJSON(message string, err error) display.Object {
	failure := display.Object{"message": message}
	if revert, ok := errors.AsType[*client.RevertError](err); ok {
		details := display.Object{"reason": revert.Reason, "data": hexutil.Bytes(revert.Data)}
		if custom := revert.Custom; custom.Name != "" {
			details["name"], details["args"] = custom.Name, abitype.Tuple(custom.Args).JSON(custom.Values)
		}
		failure["revert"] = details
	}
	return display.Object{"error": failure}
}
