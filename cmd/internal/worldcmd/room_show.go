package worldcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

func listRooms(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToRead(ctx)
	if err != nil {
		return err
	}
	only, err := rulesFlag(ctx, conn.CLI, world)
	if err != nil {
		return err
	}
	rooms, err := world.Rooms(ctx)
	if err != nil {
		return err
	}
	open, err := rooms.Open(ctx)
	if err != nil {
		return err
	}
	list, lines := []display.Object{}, []string{}
	names := map[common.Address]string{{}: "none"}
	for _, room := range open {
		if conn.CLI.IsSet("rules") && room.Rules != only {
			continue
		}
		if _, known := names[room.Rules]; !known {
			system, err := world.SystemAt(ctx, room.Rules)
			if err != nil {
				return err
			}
			names[room.Rules] = cmp.Or(system.Name, room.Rules.Hex())
		}
		list = append(list, display.Object{
			"room": idText(room.ID), "rules": room.Rules.Hex(), "creator": room.Creator.Hex(),
			"members": room.Members, "present": room.Present, "messages": room.Messages,
		})
		lines = append(lines, fmt.Sprintf("room %d  present %d  messages %d  rules %s  creator %s", room.ID, room.Present, room.Messages, names[room.Rules], room.Creator))
	}
	return conn.PrintList(list, lines, "no open rooms")
}

func showMembers(ctx context.Context, conn *connect.Conn, rooms *client.Rooms, room uint64) error {
	members, err := rooms.Members(ctx, room)
	if err != nil {
		return err
	}
	list, lines := []display.Object{}, []string{}
	for _, m := range members {
		list = append(list, display.Object{"member": idText(m.ID), "player": m.Player.Hex(), "present": m.Present, "lastActive": m.LastActive})
		line := fmt.Sprintf("member %d  %s  last active %s", m.ID, m.Player, formatTime(m.LastActive))
		if !m.Present {
			line += "  left"
		}
		lines = append(lines, line)
	}
	return conn.PrintList(list, lines, fmt.Sprintf("nobody has joined room %d", room))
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
	return conn.PrintList(list, lines, fmt.Sprintf("no messages in room %d", room))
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
