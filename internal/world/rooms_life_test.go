package world_test

import (
	_ "embed"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
)

var (
	//go:embed testdata/Umpire.json
	umpireJSON []byte
	umpireCode = executor.NewArtifact(umpireJSON).Code()
)

const (
	joinRoom        = "joinRoom(uint256)"
	joinRoomWith    = "joinRoomWith(uint256,bytes)"
	sendMessageWith = "sendMessageWith(uint256,uint256[],bytes,uint8[],bytes)"
	leaveRoom       = "leaveRoom(uint256)"
	removeMember    = "removeMember(uint256,uint256)"
	closeRoom       = "closeRoom(uint256)"
	hasMember       = "hasMember(uint256,address)"

	memberLeft      = "MemberLeft(uint256,address,uint256,bool)"
	leaveHookFailed = "LeaveHookFailed(uint256,uint256,bytes)"
	roomClosed      = "RoomClosed(uint256,address)"

	// Of Umpire.sol.
	configure    = "configure(uint256,uint8,bool)"
	instructHook = "instructHook(bytes32,address,bytes)"
)

// The Umpire's moods.
const (
	calm = iota
	refusing
	failing
	burning
	hungry
)

// umpired is a game whose room 0, created by alice, has the Umpire for rules.
type umpired struct {
	game
	umpire common.Address
}

func newUmpired(t *testing.T) umpired {
	g := newGame(t)
	umpire := g.deploy(owner, "umpire", umpireCode)
	g.do(alice, rooms, "createRoomWithRules(address)", umpire)
	return umpired{g, umpire}
}

// saw checks what the one hook that ran was told.
func (g umpired) saw(r result, hook string, seen ...any) {
	g.t.Helper()
	const emitted = "EventEmitted(address,bytes32,bytes,bytes)"
	g.emitted(only(r, emitted), event(theWorld, emitted, encode("", encode(seen...)), g.umpire, name(hook)))
}

// pay sends ether to Rooms, and checks that the call reverts with refusal, or succeeds if that is nil.
func (g game) pay(from common.Address, wei uint64, input, refusal []byte) result {
	g.t.Helper()
	r, err := g.step(message{from: from, to: rooms, input: input, value: wei})
	if err != nil || r.ok != (refusal == nil) || !r.ok && string(r.output) != string(refusal) {
		g.t.Fatalf("paying %d with %x gave %s, %v\nwant the refusal %x", wei, input, r, err, refusal)
	}
	return r
}

func (g game) leaveCleanly(player common.Address, room int) {
	g.t.Helper()
	if r := only(g.do(player, rooms, leaveRoom, room), leaveHookFailed); len(r.logs) > 0 {
		g.t.Fatalf("the hook failed: %s", r)
	}
}

func (g game) holds(account common.Address, want uint64) {
	g.t.Helper()
	if got := g.native.state.GetBalance(account).Uint64(); got != want {
		g.t.Fatalf("%s holds %d wei, want %d", account, got, want)
	}
}

func TestWhatTheERCSaysOfOneWhoLeft(t *testing.T) {
	g := newGame(t)
	g.do(alice, rooms, "createRoom()")
	g.do(alice, rooms, joinRoom, 0)
	g.do(bob, rooms, joinRoom, 0)
	g.do(bob, rooms, sendMessage, 0, words(0, 1), "bye", words())
	sentAt := g.count
	g.emitted(only(g.do(bob, rooms, leaveRoom, 0), memberLeft), event(rooms, memberLeft, encode(1, false), 0, bob))

	g.expect(rooms, data(hasMember, 0, bob), encode(false))
	g.expect(rooms, data("getMemberId(uint256,address)", 0, bob), encode(1))
	g.expect(rooms, data("getMemberCount(uint256)", 0), encode(2))
	g.expect(rooms, data("getRoomIds(address)", bob), encode(words(0)))
	g.expect(rooms, data("getMember(uint256,uint256)", 0, 1), encode(bob, sentAt))
	g.expect(rooms, data("getMessage(uint256,uint256)", 0, 0), encode("bye", words(), 1, words(0, 1)))
	g.expect(rooms, data("getRoom(uint256)", 0), encode(0, 0, alice, 2, 1, 1, false))
	g.refuse(bob, rooms, data(sendMessage, 0, words(), "", words()), data("NotMember(uint256,address)", 0, bob))
	g.refuse(bob, rooms, data(leaveRoom, 0), data("NotMember(uint256,address)", 0, bob))
	g.refuse(stranger, rooms, data(leaveRoom, 0), data("NotMember(uint256,address)", 0, stranger))

	// A message that was on its way still arrives.
	g.do(alice, rooms, sendMessage, 0, words(1), "wait", words())
	g.expect(rooms, data("getMessageIds(uint256,uint256)", 0, 1), encode(words(0, 1)))

	// The id is not given to another, and is there on a return.
	g.expect(rooms, data(joinRoom, 0), encode(2))
	if r := g.do(bob, rooms, joinRoom, 0); string(r.output) != string(encode(1)) {
		t.Errorf("bob came back as member %x", r.output)
	}
	g.expect(rooms, data("getRoomIds(address)", bob), encode(words(0)))
	g.expect(rooms, data("getRoom(uint256)", 0), encode(0, 0, alice, 3, 3, 2, false))
}

func TestACreatorClosesARoom(t *testing.T) {
	g := newGame(t)
	g.do(alice, rooms, "createRoom()")
	g.do(bob, rooms, joinRoom, 0)
	for _, other := range []common.Address{bob, owner, {}} {
		g.refuse(other, rooms, data(closeRoom, 0), data("NotCreator(uint256,address)", 0, other))
		g.refuse(other, rooms, data(removeMember, 0, 0), data("NotRules(uint256,address)", 0, other))
	}
	g.emitted(only(g.do(alice, rooms, closeRoom, 0), roomClosed), event(rooms, roomClosed, encode(), 0, alice))

	closed := data("RoomIsClosed(uint256)", 0)
	g.refuse(alice, rooms, data(closeRoom, 0), closed)
	g.refuse(alice, rooms, data(joinRoom, 0), closed)
	g.refuse(bob, rooms, data(sendMessage, 0, words(), "", words()), closed)
	g.expect(rooms, data(hasMember, 0, bob), encode(true))
	g.do(bob, rooms, leaveRoom, 0)
	g.expect(rooms, data("getRoom(uint256)", 0), encode(0, 0, alice, 1, 0, 0, true))
}

func TestACreatorCannotEndAGameUnlessTheRulesAgree(t *testing.T) {
	g := newUmpired(t)
	g.do(bob, rooms, joinRoom, 0)
	g.refuse(alice, rooms, data(closeRoom, 0), data("RoomNotEmpty(uint256)", 0))
	g.do(owner, g.umpire, configure, 0, calm, true)
	g.refuse(bob, rooms, data(closeRoom, 0), data("NotCreator(uint256,address)", 0, bob))
	g.saw(g.do(alice, rooms, closeRoom, 0), "close", 0, alice, true)

	g.do(owner, g.umpire, configure, 0, calm, false)
	g.do(alice, rooms, "createRoomWithRules(address)", g.umpire)
	g.do(bob, rooms, joinRoom, 1)
	g.do(bob, rooms, leaveRoom, 1)
	g.saw(g.do(alice, rooms, closeRoom, 1), "close", 1, alice, true)
}

func TestRulesRemoveAndClose(t *testing.T) {
	g := newUmpired(t)
	for _, player := range people {
		g.do(player, rooms, joinRoom, 0)
	}
	r := g.do(stranger, g.umpire, "call(address,bytes)", rooms, data(removeMember, 0, 1))
	g.saw(r, "leave", 0, 1, alice, true, false)
	g.refuse(stranger, g.umpire, data("call(address,bytes)", rooms, data(removeMember, 0, 1)), data("NotMember(uint256,address)", 0, alice))
	g.refuse(stranger, g.umpire, data("call(address,bytes)", rooms, data(removeMember, 0, 4)), data("MemberNotFound(uint256,uint256)", 0, 4))
	g.refuse(alice, rooms, data(removeMember, 0, 2), data("NotRules(uint256,address)", 0, alice))

	// A message removes bob, and his leaving closes the room.
	g.do(owner, g.umpire, instructHook, name("message"), rooms, data(removeMember, 0, 2))
	g.do(owner, g.umpire, instructHook, name("leave"), rooms, data(closeRoom, 0))
	r = g.do(owner, rooms, sendMessage, 0, words(), "", words())
	g.emitted(only(r, memberLeft), event(rooms, memberLeft, encode(2, true), 0, bob))
	g.expect(rooms, data("getRoom(uint256)", 0), encode(0, g.umpire, alice, 4, 2, 1, true))

	// Closing it again from a hook is no fault.
	g.leaveCleanly(owner, 0)
}

func TestAHookStaysGuardedAfterANestedOne(t *testing.T) {
	g := newUmpired(t)
	g.do(bob, rooms, joinRoom, 0)
	g.do(alice, rooms, joinRoom, 0)
	g.do(g.umpire, rooms, "createRoom()")
	puppet := g.place(puppetCode)
	g.do(puppet, rooms, "createRoom()")
	for _, input := range [][]byte{data(closeRoom, 2), data(leaveRoom, 0), data(joinRoomWith, 1, "")} {
		g.do(owner, g.umpire, instructHook, name("message"), puppet, data("call(address,bytes)", rooms, input))
		g.refuse(bob, rooms, data(sendMessage, 0, words(), "", words()), data("ReentrantCall()"))
	}

	// The hook of a message removes a member, and only when that has returned tries to create a room.
	twice := g.place(callingInTurn(g.umpire, data("call(address,bytes)", rooms, data(removeMember, 0, 1)), data("call(address,bytes)", rooms, data("createRoom()"))))
	g.do(owner, g.umpire, instructHook, name("message"), twice, "")
	g.refuse(bob, rooms, data(sendMessage, 0, words(), "", words()), data("ReentrantCall()"))
}

// callingInTurn is code that makes each call, and then reverts with the reply to the last.
func callingInTurn(to common.Address, inputs ...[]byte) []byte {
	code := program.New()
	for _, input := range inputs {
		code.Mstore(input, 0).Call(nil, to, 0, 0, len(input), 0, 0)
	}
	return code.Op(vm.RETURNDATASIZE, vm.PUSH0, vm.PUSH0, vm.RETURNDATACOPY, vm.RETURNDATASIZE, vm.PUSH0, vm.REVERT).Bytes()
}

func TestDataAndEtherReachTheRules(t *testing.T) {
	g := newUmpired(t)
	g.do(owner, g.umpire, configure, 5, calm, false)
	g.refuse(bob, rooms, data(joinRoom, 0), data("WrongFee(uint256,uint256)", 5, 0))
	g.pay(bob, 6, data(joinRoomWith, 0, ""), data("WrongFee(uint256,uint256)", 5, 6))
	g.saw(g.pay(bob, 5, data(joinRoomWith, 0, "red"), nil), "join", 0, 0, bob, false, "red", 5)
	g.saw(g.pay(bob, 2, data(sendMessageWith, 0, words(), "", words(), "raise"), nil), "message", 0, 0, 0, "raise", 2)
	g.holds(g.umpire, 7)
	g.holds(rooms, 0)

	g.saw(g.do(bob, rooms, leaveRoom, 0), "leave", 0, 0, bob, false, false)
	g.holds(bob, params.Ether)
	g.saw(g.pay(bob, 5, data(joinRoomWith, 0, ""), nil), "join", 0, 0, bob, true, "", 5)
}

func TestEtherGoesOnlyWhereItIsAskedFor(t *testing.T) {
	g := newGame(t)
	plain, old, greedy := g.deploy(owner, "plain", refereeCode), g.deploy(owner, "old", oldRefereeCode()), g.deploy(owner, "greedy", []byte{byte(vm.STOP)})
	g.do(alice, rooms, "createRoom()")
	for _, rules := range []common.Address{plain, old, greedy} {
		g.do(alice, rooms, "createRoomWithRules(address)", rules)
	}
	for room, want := range []struct{ ether, data, rejoin []byte }{
		{data("NoRules(uint256)", 0), data("NoRules(uint256)", 0), nil},
		{data("WrongFee(uint256,uint256)", 0, 1), data("UnexpectedData()"), data("CannotRejoin(uint256,address)", 1, bob)},
		{data("RulesOutdated(address)", old), data("RulesOutdated(address)", old), data("RulesOutdated(address)", old)},
		{data("RulesOutdated(address)", greedy), data("RulesOutdated(address)", greedy), data("RulesOutdated(address)", greedy)},
	} {
		g.pay(bob, 1, data(joinRoomWith, room, ""), want.ether)
		g.pay(bob, 0, data(joinRoomWith, room, "x"), want.data)
		g.pay(bob, 0, data(joinRoomWith, room, ""), nil)
		g.pay(bob, 1, data(sendMessageWith, room, words(), "hi", words(), ""), want.ether)
		g.pay(bob, 0, data(sendMessageWith, room, words(), "hi", words(), "x"), want.data)
		g.pay(bob, 0, data(sendMessageWith, room, words(), "hi", words(), ""), nil)
		g.leaveCleanly(bob, room)
		g.pay(bob, 0, data(joinRoom, room), want.rejoin)
	}
	for _, input := range [][]byte{nil, data(joinRoom, 0), data(leaveRoom, 0), data("createRoom()")} {
		g.pay(alice, 1, input, []byte{})
	}
	g.holds(bob, params.Ether)
}

func TestRulesKeepAMemberOnlyOnPurpose(t *testing.T) {
	g := newUmpired(t)
	g.pay(bob, 9, data(joinRoomWith, 0, ""), nil)
	g.do(alice, rooms, joinRoom, 0)
	g.do(owner, g.umpire, configure, 0, refusing, false)
	refusal := data("LeaveRefused(string)", "play on")
	g.refuse(bob, rooms, data(leaveRoom, 0), refusal)

	for mood, reason := range map[int][]byte{failing: data("Error(string)", "a bug"), burning: nil} {
		g.do(owner, g.umpire, configure, 0, mood, false)
		g.emitted(only(g.do(bob, rooms, leaveRoom, 0), leaveHookFailed), event(rooms, leaveHookFailed, encode(0, reason), 0))
		g.expect(rooms, data(hasMember, 0, bob), encode(false))
		g.refuse(bob, rooms, data(joinRoom, 0), data("LeavePending(uint256,address)", 0, bob))
		g.refuse(bob, rooms, data(leaveRoom, 0), reason)
		g.holds(g.umpire, 9)

		// Once the rules are mended they hear of it, once, and the stake is not lost.
		g.do(owner, g.umpire, configure, 0, calm, false)
		if mood == failing {
			g.saw(g.do(bob, rooms, leaveRoom, 0), "leave", 0, 0, bob, false, false)
		} else {
			g.saw(g.do(g.umpire, rooms, removeMember, 0, 0), "leave", 0, 0, bob, false, false)
		}
		g.holds(bob, params.Ether)
		g.refuse(bob, rooms, data(leaveRoom, 0), data("NotMember(uint256,address)", 0, bob))
		g.expect(rooms, data("getRoom(uint256)", 0), encode(0, g.umpire, alice, 2, 1, 0, false))
		g.pay(bob, 9, data(joinRoomWith, 0, ""), nil)
	}

	g.do(owner, g.umpire, configure, 0, refusing, false)
	g.do(g.umpire, rooms, closeRoom, 0)
	g.emitted(only(g.do(alice, rooms, leaveRoom, 0), leaveHookFailed), event(rooms, leaveHookFailed, encode(1, refusal), 0))
}

// A loser would like to leave without the rules hearing of it.
func TestNoGasLimitSkipsAHook(t *testing.T) {
	g := newUmpired(t)
	g.do(alice, rooms, joinRoom, 0)
	sweep := func(input []byte, from, to, step uint64) {
		for _, s := range []*side{&g.native, &g.twin} {
			var r result
			for gas := from; gas < to; gas += step {
				before := s.state.Snapshot()
				r = s.run(message{from: alice, to: rooms, input: input, gas: gas}, g.count+1)
				s.state.RevertToSnapshot(before)
				if r.ok && len(only(r, "EventEmitted(address,bytes32,bytes,bytes)").logs) != 1 {
					t.Fatalf("with %d gas the rules did not hear of %x", gas, input)
				}
			}
			if !r.ok {
				t.Errorf("%d gas are too little for %x", to, input)
			}
		}
	}
	g.do(owner, g.umpire, configure, 0, calm, true)
	sweep(data(leaveRoom, 0), 40_000, 250_000, 1_499)
	sweep(data(closeRoom, 0), 40_000, 250_000, 1_499)
	g.do(owner, g.umpire, configure, 0, hungry, true)
	sweep(data(leaveRoom, 0), 200_000, 3_400_000, 149_999)
}

func TestRoomsHonoursPlayKeys(t *testing.T) {
	g := newUmpired(t)
	key := testKeys[0]
	g.cheat(func(db *state.StateDB) {
		db.SetBalance(key.address, uint256.NewInt(5), tracing.BalanceChangeUnspecified)
	})
	granted := termsOf(bob, g.count+20, rooms)
	g.do(bob, theWorld, grantPlayKey, grantArgs(key.address, granted, key.consent(granted))...)

	g.saw(g.pay(key.address, 5, data(joinRoomWith, 0, ""), nil), "join", 0, 0, bob, false, "", 5)
	g.expect(rooms, data(hasMember, 0, key.address), encode(false))
	g.refuse(bob, rooms, data(joinRoom, 0), data("AlreadyMember(uint256,address)", 0, bob))
	g.saw(g.do(key.address, rooms, sendMessage, 0, words(), "", words()), "message", 0, 0, 0, "", 0)
	g.saw(g.do(key.address, rooms, leaveRoom, 0), "leave", 0, 0, bob, false, false)
	g.holds(bob, params.Ether+5)
	g.do(key.address, rooms, "createRoom()")
	g.emitted(only(g.do(key.address, rooms, closeRoom, 1), roomClosed), event(rooms, roomClosed, encode(), 1, bob))

	g.do(bob, rooms, joinRoom, 0)
	g.do(bob, rooms, "createRoom()")
	g.count += 20
	for _, input := range [][]byte{data("createRoom()"), data(joinRoom, 2), data(sendMessage, 0, words(), "", words()), data(leaveRoom, 0), data(closeRoom, 2)} {
		g.refuse(key.address, rooms, input, data("PlayKeyExpired(address)", key.address))
	}
}
