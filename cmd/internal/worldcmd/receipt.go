package worldcmd

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

// event is a log as the commands show it.
type event struct {
	log     *types.Log
	decoded client.Decoded // with no Name if the log is of an unknown contract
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
	return strings.HasPrefix(e.decoded.Name, "Store") && rooms.HasModel(e.model())
}

func (e event) MarshalJSON() ([]byte, error) {
	out := display.Object{"blockNumber": e.log.BlockNumber, "transactionHash": e.log.TxHash, "logIndex": e.log.Index}
	if d := e.decoded; d.Name != "" {
		out["address"], out["contract"], out["name"], out["args"] = d.Address.Hex(), d.Contract, d.Name, abitype.Tuple(d.Args).JSON(d.Values)
	} else {
		out["address"], out["topics"], out["data"] = e.log.Address.Hex(), append([]common.Hash{}, e.log.Topics...), hexutil.Bytes(e.log.Data)
	}
	return json.Marshal(out)
}

// printReceipt reports a transaction that succeeded, with its events. Result joins the JSON, and summary the text.
func printReceipt(ctx context.Context, conn *connect.Conn, receipt *types.Receipt, result display.Object, summary ...string) error {
	decoder, events := client.NewDecoder(conn.Eth), []event{}
	lines := []string{fmt.Sprintf("ok  block %d  gas %d  tx %s", receipt.BlockNumber, receipt.GasUsed, receipt.TxHash)}
	for _, log := range receipt.Logs {
		e := decodeEvent(ctx, decoder, log)
		if e.decoded.Name == "" {
			e.decoded = conn.ContractLog(log)
		}
		events = append(events, e)
	}
	inRoom := slices.ContainsFunc(events, func(e event) bool { return e.decoded.Contract == rooms.Name })
	for _, e := range events {
		if !inRoom || !e.isRoomBookkeeping() {
			lines = append(lines, "  "+e.String())
		}
	}
	if result == nil {
		result = display.Object{}
	}
	result["transactionHash"], result["blockNumber"], result["gasUsed"], result["events"] = receipt.TxHash, receipt.BlockNumber, receipt.GasUsed, events
	return conn.Print(result, append(lines, summary...)...)
}
