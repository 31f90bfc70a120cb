package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
)

// In version 1 of Rooms nobody leaves, no room closes, and there are only the ERC's getters, getRules and getMember.

// isVersion1 goes by the ABI that Rooms was described with. An upgrade changes that last, and until then the
// functions of version 1 still answer.
func isVersion1(system System) bool {
	return len(system.ABI.Functions) > 0 && !slices.ContainsFunc(system.ABI.Functions, func(f abitype.Entry) bool { return f.Name == "leaveRoom" })
}

func (r *Rooms) requireVersion2(feature string) error {
	if r.version1 {
		return fmt.Errorf("%s needs version 2 of Rooms, and the world at %s has version 1: %w", feature, r.world.Address, ErrOldWorld)
	}
	return nil
}

func (r *Rooms) roomOfVersion1(ctx context.Context, id uint64) (Room, error) {
	// Rooms refuses a room that does not exist, where its model would read as zeros.
	members, err := r.MemberCount(ctx, id)
	if err != nil {
		return Room{}, err
	}
	model, err := r.world.Model(ctx, "Room")
	if err != nil {
		return Room{}, err
	}
	record, err := r.world.Entity(ctx, model.Model, id)
	if err != nil {
		return Room{}, err
	}
	fields := abitype.Tuple(model.Fields)
	if len(fields.Members) < 5 || abitype.Tuple(fields.Members[2:5]).ABI() != "(uint32,address,address)" {
		return Room{}, fmt.Errorf("the world's model Room is not that of Rooms: it has the fields %s", fields)
	}
	return Room{
		ID: id, Members: members, Present: members,
		Messages: number(record.Fields[2]), Rules: record.Fields[3].(common.Address), Creator: record.Fields[4].(common.Address),
	}, nil
}

func (r *Rooms) openOfVersion1(ctx context.Context) ([]Room, error) {
	count, err := r.Count(ctx)
	open := []Room{}
	for id := uint64(0); id < count && err == nil; id++ {
		var room Room
		room, err = r.Room(ctx, id)
		open = append(open, room)
	}
	return open, err
}

func (r *Rooms) membersOfVersion1(ctx context.Context, room uint64) ([]Member, error) {
	count, err := r.MemberCount(ctx, room)
	members := []Member{}
	for id := uint64(0); id < count && err == nil; id++ {
		member := Member{ID: id, Present: true}
		member.Player, member.LastActive, err = r.Member(ctx, room, id)
		members = append(members, member)
	}
	return members, err
}

// wholeList calls one of the ERC's getters that have no pages.
func (r *Rooms) wholeList(ctx context.Context, function string, args ...any) ([]uint64, error) {
	ids, err := callOne[[]abitype.Value](ctx, r.Contract, function, args...)
	return numbers(ids), err
}
