package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/rooms"
	"github.com/tatami/tatami/world/schema"
)

// object is a JSON object of a command's output. docs/commands.md gives the shapes.
type object = map[string]any

// print writes a command's result: value with --json, and lines without.
func (conn *connection) print(value any, lines ...string) error {
	if conn.cli.Bool("json") {
		return printJSON(conn.cli.App.Writer, value)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(conn.cli.App.Writer, printable(line)); err != nil {
			return err
		}
	}
	return nil
}

// printJSON writes one line.
func printJSON(out io.Writer, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintln(out, printableJSON(data))
	}
	return err
}

// jsonLine is what printJSON writes, for an object of plain values, which cannot fail to encode.
func jsonLine(value object) string {
	data, _ := json.Marshal(value)
	return printableJSON(data)
}

// printableJSON escapes the characters that JSON lets through and a terminal obeys.
func printableJSON(data []byte) string {
	var line strings.Builder
	for _, r := range string(data) {
		if strconv.IsGraphic(r) {
			line.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&line, `\u%04x`, unit)
		}
	}
	return line.String()
}

func errorJSON(message string, err error) object {
	failure := object{"message": message}
	if revert, ok := errors.AsType[*client.RevertError](err); ok {
		details := object{"reason": revert.Reason, "data": hexutil.Bytes(revert.Data)}
		if custom := revert.Custom; custom.Name != "" {
			details["name"], details["args"] = custom.Name, abitype.Tuple(custom.Args).JSON(custom.Values)
		}
		failure["revert"] = details
	}
	return object{"error": failure}
}

// event is a log as the commands show it.
type event struct {
	log     *types.Log
	decoded client.Decoded // with no Name if the log is of no world or system
}

func decodeEvent(ctx context.Context, decoder *client.Decoder, log *types.Log) event {
	if decoded, ok := decoder.Log(ctx, log); ok {
		return event{log, decoded}
	}
	return event{log: log}
}

func (e event) String() string {
	if e.decoded.Name == "" {
		return fmt.Sprintf("log of %s: topics %v, data %s", e.log.Address, e.log.Topics, hexutil.Bytes(e.log.Data))
	}
	return e.decoded.String()
}

// model returns the name of the model that an event of the world is about, or "".
func (e event) model() string {
	if e.decoded.Contract != "world" {
		return ""
	}
	arg := "model"
	if e.decoded.Name == "ModelRegistered" {
		arg = "name"
	}
	name, _ := e.decoded.Value(arg).(string)
	return name
}

// isRoomBookkeeping reports whether the event is one of the many writes that an event of the rooms sums up.
func (e event) isRoomBookkeeping() bool {
	return strings.HasPrefix(e.decoded.Name, "Store") && slices.ContainsFunc(rooms.Models(), func(m schema.Model) bool { return m.Name == e.model() })
}

func (e event) MarshalJSON() ([]byte, error) {
	out := object{"blockNumber": e.log.BlockNumber, "transactionHash": e.log.TxHash, "logIndex": e.log.Index}
	if d := e.decoded; d.Name != "" {
		out["address"], out["contract"], out["name"], out["args"] = d.Address.Hex(), d.Contract, d.Name, abitype.Tuple(d.Args).JSON(d.Values)
	} else {
		out["address"], out["topics"], out["data"] = e.log.Address.Hex(), append([]common.Hash{}, e.log.Topics...), hexutil.Bytes(e.log.Data)
	}
	return json.Marshal(out)
}

// printReceipt reports a transaction that succeeded, with its events. Result joins the JSON, and summary the text.
func (conn *connection) printReceipt(ctx context.Context, receipt *types.Receipt, result object, summary ...string) error {
	decoder, events := client.NewDecoder(conn.eth), []event{}
	lines := []string{fmt.Sprintf("ok  block %d  gas %d  tx %s", receipt.BlockNumber, receipt.GasUsed, receipt.TxHash)}
	for _, log := range receipt.Logs {
		events = append(events, decodeEvent(ctx, decoder, log))
	}
	inRoom := slices.ContainsFunc(events, func(e event) bool { return e.decoded.Contract == rooms.Name })
	for _, e := range events {
		if !inRoom || !e.isRoomBookkeeping() {
			lines = append(lines, "  "+e.String())
		}
	}
	if result == nil {
		result = object{}
	}
	result["transactionHash"], result["blockNumber"], result["gasUsed"], result["events"] = receipt.TxHash, receipt.BlockNumber, receipt.GasUsed, events
	return conn.print(result, append(lines, summary...)...)
}
