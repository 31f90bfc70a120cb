package world_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"
)

// expectedRoom is a room as docs/rooms.md describes it. It shares nothing with either engine.
type expectedRoom struct {
	creator, rules common.Address
	closed         bool
	members        []*expectedMember
	messages       int
}

type expectedMember struct {
	player           common.Address
	present, pending bool
	stake            uint64
	inbox            []common.Hash
}

func (r *expectedRoom) present() (count int) {
	for _, m := range r.members {
		if m.present {
			count++
		}
	}
	return count
}

// bookkeeper makes random moves, and knows beforehand whether each must succeed and where its ether must go.
type bookkeeper struct {
	umpired
	dice
	rooms   []*expectedRoom
	joined  map[common.Address][]common.Hash
	wallets map[common.Address]uint64
	mood    int
	done    map[string]int
}

func TestRoomsKeepTheirMembersAndNoEther(t *testing.T) {
	g := newUmpired(t)
	b := &bookkeeper{
		umpired: g, dice: dice{rand.New(rand.NewPCG(*seed, 7566))}, rooms: []*expectedRoom{{creator: alice, rules: g.umpire}},
		joined: map[common.Address][]common.Hash{}, wallets: map[common.Address]uint64{}, done: map[string]int{},
	}
	for _, person := range people {
		b.wallets[person] = params.Ether
	}
	key, granted := testKeys[0], termsOf(bob, 1<<30, rooms)
	if r, err := g.step(message{from: bob, to: theWorld, input: data(grantPlayKey, grantArgs(key.address, granted, key.consent(granted))...), value: 1 << 30}); err != nil || !r.ok {
		t.Fatal(r, err)
	}
	b.wallets[bob], b.wallets[key.address] = params.Ether-1<<30, 1<<30

	for step := range *steps / 20 {
		id, player := len(b.rooms)-1-b.IntN(min(2, len(b.rooms))), pick(b.dice, people...)
		if members := b.rooms[id].members; len(members) > 0 && b.oneIn(2) {
			player = pick(b.dice, members...).player
		}
		sender := player
		if player == bob && b.oneIn(2) {
			sender = key.address
		}
		b.move(sender, player, id)
		b.checkEther()
		if step%10 == 0 {
			b.checkRoom(id, player)
		}
	}
	for _, move := range []string{"join", "rejoin", "send", "leave", "failed leave", "late leave", "remove", "close"} {
		if b.done[move] == 0 {
			t.Errorf("no %s succeeded", move)
		}
	}
}

func (b *bookkeeper) try(move string, allowed bool, from common.Address, wei uint64, signature string, args ...any) bool {
	b.t.Helper()
	r, err := b.step(message{from: from, to: rooms, input: data(signature, args...), value: wei})
	if err != nil || r.ok != allowed {
		b.t.Fatalf("step %d, %s of %v by %s: want success %t, got %s, %v", b.count, move, args, from, allowed, r, err)
	}
	if allowed {
		b.done[move]++
		if wei > 0 {
			b.wallets[from] -= wei
		}
	}
	return allowed
}

func (b *bookkeeper) move(sender, player common.Address, id int) {
	room, wei := b.rooms[id], pick[uint64](b.dice, 0, 0, 1+b.Uint64N(99))
	hasRules := room.rules != common.Address{}
	takes := !room.closed && (hasRules || wei == 0)
	memberID := slices.IndexFunc(room.members, func(m *expectedMember) bool { return m.player == player })
	member := &expectedMember{player: player}
	if memberID >= 0 {
		member = room.members[memberID]
	}
	refund := func() {
		b.wallets[player] += member.stake
		member.present, member.pending, member.stake = false, false, 0
	}
	switch b.IntN(20) {
	case 0:
		if b.oneIn(2) {
			return
		}
		created := &expectedRoom{creator: player}
		if b.oneIn(4) {
			b.try("create", true, sender, 0, "createRoom()")
		} else {
			created.rules = b.umpire
			b.try("create", true, sender, 0, "createRoomWithRules(address)", b.umpire)
		}
		b.rooms = append(b.rooms, created)
	case 1:
		if b.try("close", !room.closed && player == room.creator && (!hasRules || room.present() == 0), sender, 0, closeRoom, id) {
			room.closed = true
		} else if b.oneIn(4) && b.try("close", hasRules, b.umpire, 0, closeRoom, id) {
			room.closed = true
		}
	case 2, 3:
		b.mood = pick(b.dice, calm, calm, refusing, failing, burning)
		b.do(owner, b.umpire, configure, 0, b.mood, false)
	case 4:
		if b.try("remove", hasRules && b.mood == calm && (member.present || member.pending), b.umpire, 0, removeMember, id, memberID) {
			refund()
		}
	case 5, 6, 7, 8, 9:
		switch {
		case member.pending:
			if b.try("late leave", b.mood == calm, sender, 0, leaveRoom, id) {
				refund()
			}
		case !hasRules || b.mood == calm:
			if b.try("leave", member.present, sender, 0, leaveRoom, id) {
				refund()
			}
		case b.try("failed leave", member.present && (b.mood != refusing || room.closed), sender, 0, leaveRoom, id):
			member.present, member.pending = false, true
		}
	case 10, 11, 12, 13:
		to := b.IntN(max(1, len(room.members)))
		if b.try("send", takes && member.present, sender, wei, sendMessageWith, id, words(to), "", words(), "") {
			room.members[to].inbox = append(room.members[to].inbox, word(room.messages))
			room.messages, member.stake = room.messages+1, member.stake+wei
		}
	default:
		move := map[bool]string{true: "join", false: "rejoin"}[memberID < 0]
		if b.try(move, takes && !member.present && !member.pending, sender, wei, joinRoomWith, id, "") {
			member.present, member.stake = true, wei
			if memberID < 0 {
				room.members, b.joined[player] = append(room.members, member), append(b.joined[player], word(id))
			}
		}
	}
}

// checkEther finds every wei in its owner's wallet, or with the rules as the stake of one who can still get it back.
func (b *bookkeeper) checkEther() {
	b.t.Helper()
	var staked uint64
	for _, room := range b.rooms {
		for _, member := range room.members {
			staked += member.stake
		}
	}
	b.holds(b.umpire, staked)
	b.holds(rooms, 0)
	for account, wei := range b.wallets {
		b.holds(account, wei)
	}
}

func (b *bookkeeper) checkRoom(id int, player common.Address) {
	b.t.Helper()
	for i, member := range b.rooms[id].members {
		b.expect(rooms, data("getMemberId(uint256,address)", id, member.player), encode(i))
		b.expect(rooms, data(hasMember, id, member.player), encode(member.present))
		b.expect(rooms, data("getMessageIds(uint256,uint256)", id, i), encode(member.inbox))
	}
	b.expect(rooms, data("getRoomIds(address)", player), encode(b.joined[player]))

	var open []any
	first := max(0, id-8)
	for i, r := range b.rooms[first:] {
		if !r.closed {
			open = append(open, first+i, r.rules, r.creator, len(r.members), r.present(), r.messages, false)
		}
	}
	b.expect(rooms, data("getOpenRooms(uint256,uint256)", first, common.MaxHash), encode(append([]any{64, 0, len(open) / 7}, open...)...))
}
