package worldcmd

import (
	"context"
	"fmt"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

const (
	examplePlayer = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"
	getExample    = "Example: tatami model get Position " + examplePlayer
)

func modelCommand() *cli.Command {
	return &cli.Command{
		Name: "model", Usage: "read and write a world's models", Description: getExample,
		Subcommands: append([]*cli.Command{{
			Name: "list", Usage: "list the models",
			Description: "Example: tatami model list",
			Flags:       connect.ReadFlags(), Before: flags.Arguments(0, 0), Action: connect.Action(listModels),
		}, {
			Name: "schema", Usage: "show a model's keys and fields", ArgsUsage: "MODEL",
			Description: "Example: tatami model schema Moves",
			Flags:       connect.ReadFlags(), Before: flags.Arguments(1, 1), Action: modelAction((*connect.Conn).WorldToRead, showSchema),
		}, {
			Name: "class-hash", Usage: "show the code hash of a model's class", ArgsUsage: "MODEL",
			Description: "Example: tatami model class-hash Position",
			Flags:       connect.ReadFlags(), Before: flags.Arguments(1, 1), Action: modelAction((*connect.Conn).WorldToRead, showClassHash),
		}, {
			Name: "get", Usage: "read a record; with no keys, all those of an indexed model", ArgsUsage: "MODEL [KEY...]",
			Description: "A record that was never set reads as zeros.\n\n" + getExample,
			Flags:       connect.ReadFlags(fieldFlag(), indexFlag()), Before: flags.Arguments(1, flags.AnyNumber), Action: modelAction((*connect.Conn).WorldToRead, getRecord),
		}, {
			Name: "has", Usage: "tell whether there is a record, even one of zeros", ArgsUsage: "MODEL KEY...",
			Description: "Example: tatami model has Position " + examplePlayer,
			Flags:       connect.ReadFlags(), Before: flags.Arguments(1, flags.AnyNumber), Action: modelAction((*connect.Conn).WorldToRead, hasRecord),
		}, {
			Name: "set", Usage: "write a record, as a writer or an owner of its model", ArgsUsage: "MODEL KEY... FIELD...",
			Description: "With --field, give the keys and then one value.\n\nExample: tatami model set Moves " + examplePlayer + " 99 Left",
			Flags:       connect.SendFlags(fieldFlag(), indexFlag()), Before: flags.Arguments(1, flags.AnyNumber), Action: modelAction((*connect.Conn).WorldToSend, setRecord),
		}, {
			Name: "delete", Usage: "delete a record, as a writer or an owner of its model", ArgsUsage: "MODEL KEY...",
			Description: "Example: tatami model delete Moves " + examplePlayer,
			Flags:       connect.SendFlags(), Before: flags.Arguments(1, flags.AnyNumber), Action: modelAction((*connect.Conn).WorldToSend, deleteRecord),
		}}, arrayCommands()...),
	}
}

type modelRun = func(context.Context, *connect.Conn, *client.World, client.Model) error

// modelAction makes the action of a command whose first argument is a model.
func modelAction(open func(*connect.Conn, context.Context) (*client.World, error), run modelRun) cli.ActionFunc {
	return connect.Action(func(ctx context.Context, conn *connect.Conn) error {
		world, err := open(conn, ctx)
		if err != nil {
			return err
		}
		model, err := findModel(ctx, world, conn.CLI.Args().First())
		if err != nil {
			return err
		}
		return run(ctx, conn, world, model)
	})
}

func listModels(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToRead(ctx)
	if err != nil {
		return err
	}
	models, err := world.Models(ctx)
	if err != nil {
		return err
	}
	list, lines, width := []display.Object{}, []string{}, 0
	for _, model := range models {
		width = max(width, len(model.Name))
	}
	for _, model := range models {
		list = append(list, modelJSON(model))
		lines = append(lines, fmt.Sprintf("%-*s  %s: %s", width, model.Name, abitype.Tuple(model.Keys), abitype.Tuple(model.Fields)))
	}
	return conn.PrintList(list, lines, "the world has no models")
}

func showSchema(_ context.Context, conn *connect.Conn, _ *client.World, model client.Model) error {
	title := model.Name
	if len(model.Keys) == 0 {
		title += " (singleton)"
	}
	if len(model.Fields) == 0 {
		title += " (tag)"
	}
	if model.Indexed {
		title += " (indexed)"
	}
	lines := appendOutline([]string{title}, model.Keys, "  ", " (key)")
	return conn.Print(modelJSON(model), appendOutline(lines, model.Fields, "  ", "")...)
}

func appendOutline(lines []string, members []abitype.Member, indent, note string) []string {
	for _, m := range members {
		line := indent + m.Type.String() + " " + m.Name + note
		inner := m.Type.Innermost()
		if inner.Variants != nil {
			line += ": " + strings.Join(inner.Variants, ", ")
		}
		lines = appendOutline(append(lines, line), inner.Members, indent+"  ", "")
	}
	return lines
}

func modelJSON(model client.Model) display.Object {
	return display.Object{
		"name": model.Name, "class": model.Class.Hex(), "indexed": model.Indexed,
		"keys": membersJSON(model.Keys), "fields": membersJSON(model.Fields),
	}
}

type memberJSON struct {
	Name     string       `json:"name"`
	Type     string       `json:"type"`
	Variants []string     `json:"variants,omitempty"`
	Members  []memberJSON `json:"members,omitempty"`
}

func membersJSON(members []abitype.Member) []memberJSON {
	out := []memberJSON{}
	for _, m := range members {
		inner := m.Type.Innermost()
		out = append(out, memberJSON{m.Name, m.Type.String(), inner.Variants, membersJSON(inner.Members)})
	}
	return out
}

func showClassHash(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
	code, err := world.Client().Code(ctx, model.Class)
	if err != nil {
		return err
	}
	hash := crypto.Keccak256Hash(code)
	return conn.Print(display.Object{"class": model.Class.Hex(), "classHash": hash}, hash.Hex())
}

// recordArgs reads the arguments that follow the model's name.
func recordArgs(c *cli.Context, model client.Model, members []abitype.Member) ([]abitype.Value, error) {
	values, err := abitype.ParseArgs(members, c.Args().Tail())
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", model.Name, err)
	}
	return values, nil
}

func getRecord(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
	if namesPart(conn.CLI) {
		return getPart(ctx, conn, world, model)
	}
	keysLeftOut := conn.CLI.NArg() == 1 && len(model.Keys) > 0
	if keysLeftOut && model.Indexed {
		return getAllRecords(ctx, conn, world, model)
	}
	if len(model.Fields) == 0 && !keysLeftOut {
		return fmt.Errorf("model %s is a tag, with no field to read: ask tatami model has", model.Name)
	}
	keys, err := recordArgs(conn.CLI, model, model.Keys)
	if keysLeftOut {
		return fmt.Errorf("%w; the world lists only an indexed model's records, and /graphql any model's", err)
	} else if err != nil {
		return err
	}
	record, err := world.Entity(ctx, model.Model, keys...)
	if err != nil {
		return err
	}
	return conn.Print(record, record.String())
}

func hasRecord(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
	keys, err := recordArgs(conn.CLI, model, model.Keys)
	if err != nil {
		return err
	}
	has, err := world.Has(ctx, model.Model, keys...)
	if err != nil {
		return err
	}
	return conn.Print(has, fmt.Sprint(has))
}

func getAllRecords(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
	if !conn.CLI.IsSet("block") { // many reads must see one state
		head, err := conn.Eth.BlockNumber(ctx)
		if err != nil {
			return err
		}
		world = world.Client().At(new(big.Int).SetUint64(head)).World(world.Address)
	}
	entities, err := world.Entities(ctx, model.Model)
	if err != nil {
		return err
	}
	records, lines := []client.Record{}, []string{}
	for _, keys := range entities {
		record, err := world.Entity(ctx, model.Model, keys...)
		if err != nil {
			return err
		}
		records, lines = append(records, record), append(lines, record.String())
	}
	return conn.PrintList(records, lines, "no records of "+model.Name)
}

func setRecord(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
	if namesPart(conn.CLI) {
		return setPart(ctx, conn, world, model)
	}
	values, err := recordArgs(conn.CLI, model, model.Members())
	if err != nil {
		return err
	}
	receipt, err := world.SetEntity(ctx, model.Model, values[:len(model.Keys)], values[len(model.Keys):])
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, nil)
}

func deleteRecord(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
	keys, err := recordArgs(conn.CLI, model, model.Keys)
	if err != nil {
		return err
	}
	receipt, err := world.DeleteEntity(ctx, model.Model, keys...)
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, nil)
}
