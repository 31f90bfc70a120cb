package worldcmd

import (
	"context"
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
	"github.com/tatami/tatami/internal/input"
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
			Name: "list", Usage: "show the rooms that are open, oldest first",
			Description: "Example: tatami room list --rules duel",
			Flags:       connect.ReadFlags(flags.Text("", "show only those whose rules are this `SYSTEM`", "", "rules")),
			Before:      flags.Arguments(0, 0), Action: connect.Action(listRooms),
		}, {
			Name: "join", Usage: "join a room", ArgsUsage: "ROOM",
			Description: "Example: tatami room join 0 --value 0.01ether --data uint8:2",
			Flags:       connect.SendFlags(forRulesFlags()...), Before: flags.Arguments(1, 1), Action: roomAction((*connect.Conn).WorldToSend, joinRoom),
		}, {
			Name: "send", Usage: "send a message to members of a room", ArgsUsage: "ROOM [TYPE:VALUE...]",
			Description: "Example: tatami room send 0 --to 1 string:attack 'uint8[]:[3,4]'",
			Flags:       connect.SendFlags(append(forRulesFlags(), flags.Text("", "the receivers' member `IDS`, with commas between (else the others who have not left)", "", "to"))...),
			Before:      flags.Arguments(1, flags.AnyNumber), Action: roomAction((*connect.Conn).WorldToSend, sendMessage),
		}, {
			Name: "leave", Usage: "leave a room", ArgsUsage: "ROOM",
			Description: "Example: tatami room leave 0 --dev-account 1",
			Flags:       connect.SendFlags(), Before: flags.Arguments(1, 1), Action: roomAction((*connect.Conn).WorldToSend, leaveRoom),
		}, {
			Name: "close", Usage: "end the joins and messages of a room that you created", ArgsUsage: "ROOM",
			Description: "Example: tatami room close 0",
			Flags:       connect.SendFlags(), Before: flags.Arguments(1, 1), Action: roomAction((*connect.Conn).WorldToSend, closeRoom),
		}, {
			Name: "members", Usage: "show all who have joined a room, and who has left", ArgsUsage: "ROOM",
			Description: "Example: tatami room members 0",
			Flags:       connect.ReadFlags(), Before: flags.Arguments(1, 1), Action: roomAction((*connect.Conn).WorldToRead, showMembers),
		}, {
			Name: "messages", Usage: "show a room's messages, oldest first", ArgsUsage: "ROOM",
			Description: "Example: tatami room messages 0 --member 1",
			Flags:       connect.ReadFlags(flags.Text("", "show only what this `MEMBER` received: an id or an address", "", "member")),
			Before:      flags.Arguments(1, 1), Action: roomAction((*connect.Conn).WorldToRead, showMessages),
		}},
	}
}

func forRulesFlags() []cli.Flag {
	return []cli.Flag{
		flags.Amount("", "pay the room's rules this many `WEI`, or an amount such as 1.5ether", input.Wei, "", "value"),
		flags.Custom(parseRulesData, "", "give the room's rules this `DATA`: hex, or TYPE:VALUE with commas between", nil, "", "data"),
	}
}

func forRules(c *cli.Context) client.ForRules {
	return client.ForRules{Data: flags.Value[[]byte](c, "data"), Value: flags.Value[*big.Int](c, "value")}
}

// parseRulesData reads bytes in hex, or makes the ABI encoding of a list such as uint8:3,string:"a, b".
func parseRulesData(text string) ([]byte, error) {
	if strings.HasPrefix(text, "0x") {
		return hexutil.Decode(text)
	}
	items, err := abitype.SplitList(text)
	if err != nil {
		return nil, err
	}
	members, texts := make([]abitype.Member, len(items)), make([]string, len(items))
	for i, item := range items {
		if members[i].Type, texts[i], err = cutType(item); err != nil {
			return nil, err
		}
	}
	values, err := abitype.ParseList(members, strings.Join(texts, ","))
	if err != nil {
		return nil, err
	}
	return abitype.Pack(members, values)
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

// rulesFlag returns the system that --rules names, or zero.
func rulesFlag(ctx context.Context, c *cli.Context, world *client.World) (common.Address, error) {
	if !c.IsSet("rules") {
		return common.Address{}, nil
	}
	system, err := findSystem(ctx, world, c.String("rules"))
	if err != nil {
		return common.Address{}, fmt.Errorf("--rules: %w", err)
	}
	return system.Address, nil
}

func createRoom(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToSend(ctx)
	if err != nil {
		return err
	}
	rules, err := rulesFlag(ctx, conn.CLI, world)
	if err != nil {
		return err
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
	member, receipt, err := rooms.JoinWith(ctx, room, forRules(conn.CLI))
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, display.Object{"room": idText(room), "member": idText(member)}, fmt.Sprintf("joined room %d as member %d", room, member))
}

func leaveRoom(ctx context.Context, conn *connect.Conn, rooms *client.Rooms, room uint64) error {
	hookFailure, receipt, err := rooms.Leave(ctx, room)
	if err != nil {
		return err
	}
	result, summary := display.Object{"room": idText(room)}, []string{fmt.Sprint("left room ", room)}
	if hookFailure != nil {
		result["hookFailure"] = hookFailure.Reason
		summary = append(summary, "The room's rules failed to hear of it: "+hookFailure.Reason, "Once that is mended, leave again to tell them.")
	}
	return printReceipt(ctx, conn, receipt, result, summary...)
}

func closeRoom(ctx context.Context, conn *connect.Conn, rooms *client.Rooms, room uint64) error {
	receipt, err := rooms.Close(ctx, room)
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, display.Object{"room": idText(room)}, fmt.Sprint("closed room ", room))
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
	id, receipt, err := rooms.SendMessageWith(ctx, room, to, data, codes, forRules(conn.CLI))
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, display.Object{"room": idText(room), "message": idText(id)}, fmt.Sprintf("sent message %d in room %d", id, room))
}

// parseMessage encodes arguments such as uint8:3 and string:hello.
func parseMessage(args []string) (data []byte, codes []uint8, err error) {
	types, values := make([]abitype.Type, len(args)), make([]any, len(args))
	for i, arg := range args {
		if types[i], values[i], err = cutType(arg); err != nil {
			return nil, nil, err
		}
	}
	return schema.EncodeMessage(types, values)
}

func cutType(text string) (t abitype.Type, value string, err error) {
	name, value, ok := strings.Cut(text, ":")
	if !ok {
		return t, "", fmt.Errorf("%.100q has no type: write TYPE:VALUE, as in uint8:3 or string:hello", text)
	}
	t, err = abitype.ParseType(name, nil)
	return t, value, err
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
	sender, err := rooms.Player(ctx)
	if err != nil {
		return nil, err
	}
	members, err := rooms.Members(ctx, room)
	for _, member := range members {
		if member.Present && member.Player != sender {
			to = append(to, member.ID)
		}
	}
	return to, err
}
