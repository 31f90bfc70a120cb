package worldcmd

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

func roomCommand() *cli.Command {
	return &cli.Command{
		Name: "room", Usage: "play in ERC-7566 rooms", Description: "Example: tatami room join 0 --dev-account 1",
		Subcommands: []*cli.Command{{
			Name: "create", Usage: "create a room, without joining it",
			Description: "Example: tatami room create",
			Flags:       connect.SendFlags(flags.Text("", "let this `SYSTEM` hear of, and refuse, what happens in the room", "", "rules")),
			Before:      flags.Arguments(0, 0), Action: connect.Action(createRoom),
		}, {
			Name: "join", Usage: "join a room", ArgsUsage: "ROOM",
			Description: "Example: tatami room join 0 --dev-account 1",
			Flags:       connect.SendFlags(), Before: flags.Arguments(1, 1), Action: roomAction((*connect.Conn).WorldToSend, joinRoom),
		}, {
			Name: "send", Usage: "send a message to members of a room", ArgsUsage: "ROOM [TYPE:VALUE...]",
			Description: "Example: tatami room send 0 --to 1 string:attack 'uint8[]:[3,4]'",
			Flags:       connect.SendFlags(flags.Text("", "the receivers' member `IDS`, with commas between (else all but the sender)", "", "to")),
			Before:      flags.Arguments(1, flags.AnyNumber), Action: roomAction((*connect.Conn).WorldToSend, sendMessage),
		}, {
			Name: "messages", Usage: "show a room's messages, oldest first", ArgsUsage: "ROOM",
			Description: "Example: tatami room messages 0 --member 1",
			Flags:       connect.ReadFlags(flags.Text("", "show only what this `MEMBER` received: an id or an address", "", "member")),
			Before:      flags.Arguments(1, 1), Action: roomAction((*connect.Conn).WorldToRead, showMessages),
		}},
	}
}

// roomAction makes the action of a command whose first argument is a room.
func roomAction(
	open func(*connect.Conn, context.Context) (*client.World, error),
	run func(context.Context, *connect.Conn, *client.Rooms, uint64) error,
) cli.ActionFunc {
	return connect.Action(func(ctx context.Context, conn *connect.Conn) error {
		room, err := parseID(conn.CLI.Args().First())
		if err != nil {
			return fmt.Errorf("the room: %w", err)
		}
		world, err := open(conn, ctx)
		if err != nil {
			return err
		}
		rooms, err := world.Rooms(ctx)
		if err != nil {
			return err
		}
		return run(ctx, conn, rooms, room)
	})
}

func parseID(text string) (uint64, error) {
	id, err := abitype.Type{Kind: abitype.Uint, Size: 8}.Parse(text)
	if err != nil {
		return 0, err
	}
	return id.(*big.Int).Uint64(), nil
}

// idText spells an id for JSON, where it is a string like any other uint256.
func idText(id uint64) string { return strconv.FormatUint(id, 10) }

func createRoom(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToSend(ctx)
	if err != nil {
		return err
	}
	var rules common.Address
	if conn.CLI.IsSet("rules") {
		system, err := findSystem(ctx, world, conn.CLI.String("rules"))
		if err != nil {
			return fmt.Errorf("--rules: %w", err)
		}
		rules = system.Address
	}
	rooms, err := world.Rooms(ctx)
	if err != nil {
		return err
	}
	room, receipt, err := rooms.Create(ctx, rules)
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, display.Object{"room": idText(room)}, fmt.Sprint("created room ", room))
}

func joinRoom(ctx context.Context, conn *connect.Conn, rooms *client.Rooms, room uint64) error {
	member, receipt, err := rooms.Join(ctx, room)
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, display.Object{"room": idText(room), "member": idText(member)}, fmt.Sprintf("joined room %d as member %d", room, member))
}

func sendMessage(ctx context.Context, conn *connect.Conn, rooms *client.Rooms, room uint64) error {
	data, codes, err := parseMessage(conn.CLI.Args().Tail())
	if err != nil {
		return err
	}
	to, err := receivers(ctx, conn.CLI, rooms, room)
	if err != nil {
		return err
	}
	id, receipt, err := rooms.SendMessage(ctx, room, to, data, codes)
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, display.Object{"room": idText(room), "message": idText(id)}, fmt.Sprintf("sent message %d in room %d", id, room))
}

// parseMessage encodes arguments such as uint8:3 and string:hello.
func parseMessage(args []string) (data []byte, codes []uint8, err error) {
	types, values := make([]abitype.Type, len(args)), make([]any, len(args))
	for i, arg := range args {
		name, value, ok := strings.Cut(arg, ":")
		if !ok {
			return nil, nil, fmt.Errorf("%.100q has no type: write TYPE:VALUE, as in uint8:3 or string:hello", arg)
		}
		if types[i], err = abitype.ParseType(name, nil); err != nil {
			return nil, nil, err
		}
		values[i] = value
	}
	return schema.EncodeMessage(types, values)
}

func receivers(ctx context.Context, c *cli.Context, rooms *client.Rooms, room uint64) (to []uint64, err error) {
	if c.IsSet("to") {
		items, err := abitype.SplitList(c.String("to"))
		to = make([]uint64, len(items))
		for i := 0; err == nil && i < len(items); i++ {
			to[i], err = parseID(items[i])
		}
		if err != nil {
			return nil, fmt.Errorf("--to: %w", err)
		}
		return to, nil
	}
	sender, err := rooms.MemberID(ctx, room, rooms.Client().From())
	if err != nil {
		return nil, err
	}
	count, err := rooms.MemberCount(ctx, room)
	for member := range count {
		if member != sender {
			to = append(to, member)
		}
	}
	return to, err
}

func showMessages(ctx context.Context, conn *connect.Conn, rooms *client.Rooms, room uint64) error {
	ids, err := messageIDs(ctx, conn.CLI, rooms, room)
	if err != nil {
		return err
	}
	list, lines := []display.Object{}, []string{}
	for _, id := range ids {
		message, err := rooms.Message(ctx, room, id)
		if err != nil {
			return err
		}
		value, line := presentMessage(message)
		list, lines = append(list, value), append(lines, line)
	}
	return conn.Print(list, lines...)
}

func messageIDs(ctx context.Context, c *cli.Context, rooms *client.Rooms, room uint64) (ids []uint64, err error) {
	if !c.IsSet("member") {
		count, err := rooms.MessageCount(ctx, room)
		for id := range count {
			ids = append(ids, id)
		}
		return ids, err
	}
	var member uint64
	if text := c.String("member"); !common.IsHexAddress(text) {
		member, err = parseID(text)
	} else if player, invalid := connect.ParseAddress(text); invalid != nil {
		err = invalid
	} else {
		member, err = rooms.MemberID(ctx, room, player)
	}
	if err != nil {
		return nil, fmt.Errorf("--member: %w", err)
	}
	return rooms.Inbox(ctx, room, member)
}

func presentMessage(message client.Message) (value display.Object, line string) {
	to, names := []string{}, []string{}
	for _, member := range message.To {
		to = append(to, idText(member))
	}
	for _, code := range message.Codes {
		t, _ := abitype.TypeOfCode(code) // Rooms refuses a code that has no type
		names = append(names, t.String())
	}
	value = display.Object{"id": idText(message.ID), "from": idText(message.From), "to": to, "types": names, "data": hexutil.Bytes(message.Data), "values": nil}
	line = fmt.Sprintf("message %d from %d to [%s]: ", message.ID, message.From, strings.Join(to, ", "))

	members, values, fits := schema.DecodeMessage(message.Data, message.Codes)
	if !fits {
		return value, fmt.Sprintf("%s%s, which does not fit its types (%s)", line, hexutil.Bytes(message.Data), strings.Join(names, ", "))
	}
	encoded := make([]json.RawMessage, len(values))
	for i, member := range members {
		encoded[i] = member.Type.JSON(values[i])
	}
	value["values"] = encoded
	return value, line + "(" + abitype.FormatList(members, values) + ")"
}
