package world_test

import (
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
)

const sendMessage = "sendMessage(uint256,uint256[],bytes,uint8[])"

// only keeps the logs of one event.
func only(r result, signature string) result {
	r.logs = slices.DeleteFunc(r.logs, func(log types.Log) bool { return log.Topics[0] != executor.Sig(signature).Topic() })
	return r
}

func TestRooms(t *testing.T) {
	g := newGame(t)
	const created, joined, sent = "RoomCreated(uint256,address,address)", "MemberJoined(uint256,address,uint256)",
		"MessageSent(uint256,uint256,uint256,uint256[],bytes,uint8[])"
	g.expect(rooms, data("createRoom()"), encode(0))
	g.emitted(only(g.do(alice, rooms, "createRoom()"), created), event(rooms, created, encode(0), 1, alice))
	g.expect(rooms, data("getRoomCount()"), encode(2))
	g.expect(rooms, data("hasMember(uint256,address)", 1, alice), encode(false))

	g.do(bob, rooms, "joinRoom(uint256)", 1)
	g.emitted(only(g.do(alice, rooms, "joinRoom(uint256)", 1), joined), event(rooms, joined, encode(1), 1, alice))
	g.do(alice, rooms, "joinRoom(uint256)", 0)
	g.expect(rooms, data("getRoomIds(address)", alice), encode(words(1, 0)))
	g.expect(rooms, data("getMemberId(uint256,address)", 0, alice), encode(0))
	g.expect(rooms, data("getMemberCount(uint256)", 1), encode(2))

	text := encode("hello")
	g.do(bob, rooms, sendMessage, 1, words(1), "", words())
	g.emitted(only(g.do(alice, rooms, sendMessage, 1, words(0, 1, 0), text, words(99)), sent), event(rooms, sent, encode(1, words(0, 1, 0), text, words(99)), 1, 1))
	sentAt := g.count
	g.expect(rooms, data("getMessage(uint256,uint256)", 1, 1), encode(text, words(99), 1, words(0, 1, 0)))
	g.expect(rooms, data("getMessageIds(uint256,uint256)", 1, 0), encode(words(1)))
	g.expect(rooms, data("getMessageIds(uint256,uint256)", 1, 1), encode(words(0, 1)))
	g.expect(rooms, data("getMember(uint256,uint256)", 1, 1), encode(alice, sentAt))

	g.refuse(alice, rooms, data("joinRoom(uint256)", 1), data("AlreadyMember(uint256,address)", 1, alice))
	g.refuse(alice, rooms, data("joinRoom(uint256)", 2), data("RoomNotFound(uint256)", 2))
	g.refuse(alice, rooms, data("joinRoom(uint256)", 1<<32), data("RoomNotFound(uint256)", 1<<32))
	g.refuse(alice, rooms, data(sendMessage, 1, words(2), text, words(99)), data("MemberNotFound(uint256,uint256)", 1, 2))
	g.refuse(alice, rooms, data(sendMessage, 1, words(0), text, words(198, 199)), data("InvalidType(uint8)", 199))
	g.refuse(bob, rooms, data(sendMessage, 0, words(0), text, words(99)), data("NotMember(uint256,address)", 0, bob))
	g.refuse(bob, rooms, data("getMemberId(uint256,address)", 0, bob), data("NotMember(uint256,address)", 0, bob))
	g.refuse(bob, rooms, data("getMessage(uint256,uint256)", 1, 2), data("MessageNotFound(uint256,uint256)", 1, 2))
	g.refuse(bob, rooms, data("getMessageIds(uint256,uint256)", 1, 2), data("MemberNotFound(uint256,uint256)", 1, 2))
}

func TestRules(t *testing.T) {
	g := newGame(t)
	referee := g.deploy(owner, "referee", refereeCode)
	const emitted = "EventEmitted(address,bytes32,bytes,bytes)"
	saw := func(r result, hook string, seen ...any) {
		t.Helper()
		g.emitted(only(r, emitted), event(theWorld, emitted, encode("", encode(seen...)), referee, name(hook)))
	}
	// Each hook reads what Rooms has just written.
	saw(g.do(alice, rooms, "createRoomWithRules(address)", referee), "create", 0, alice, 1)
	saw(g.do(bob, rooms, "joinRoom(uint256)", 0), "join", 0, 0, bob, true)
	saw(g.do(bob, rooms, sendMessage, 0, words(), "hi", words()), "message", 0, 0, 0, "hi")
	g.expect(rooms, data("getRules(uint256)", 0), encode(referee))

	g.refuse(bob, rooms, data(sendMessage, 0, words(), "", words()), data("Error(string)", "say something"))
	outsider := g.place(refereeCode)
	g.refuse(bob, rooms, data("createRoomWithRules(address)", outsider), data("InvalidRules(address)", outsider))
	for _, again := range [][]byte{
		data("createRoom()"), data("createRoomWithRules(address)", referee), data("joinRoom(uint256)", 0), data(sendMessage, 0, words(), "hi", words()),
	} {
		g.do(owner, referee, "instruct(address,bytes)", rooms, again)
		g.refuse(alice, rooms, data("joinRoom(uint256)", 0), data("ReentrantCall()"))
	}
}

func TestTheThousandthMessageCostsWhatTheSecondDid(t *testing.T) {
	g := newGame(t)
	g.do(alice, rooms, "createRoom()")
	g.do(alice, rooms, "joinRoom(uint256)", 0)
	send := message{from: alice, to: rooms, input: data(sendMessage, 0, words(0), encode(true), words(0))}
	var second, last result
	for i := 1; i <= 1000; i++ {
		if last = g.native.run(send, g.count+i); i == 2 {
			second = last
		}
		g.native.state.Finalise(rules)
	}
	if !last.ok || last.gas != second.gas {
		t.Errorf("the second used %d gas, and the thousandth gave %s", second.gas, last)
	}
}

// Most clients send exactly the gas that the chain estimated, in the last block's time and before the others' moves.
func TestAnActionCostsNoMoreWhenItIsMinedLater(t *testing.T) {
	actions := map[string][]byte{
		"create": data("createRoom()"), "join": data("joinRoom(uint256)", 1), "send": data(sendMessage, 0, words(0), "hi", words()),
		"leave": data(leaveRoom, 0),
	}
	for name, input := range actions {
		t.Run(name, func(t *testing.T) {
			g := newGame(t)
			g.do(owner, rooms, "createRoom()")
			g.do(owner, rooms, "createRoom()")
			g.do(bob, rooms, "joinRoom(uint256)", 0)
			g.do(alice, rooms, "joinRoom(uint256)", 0)
			needs := func(time int) (gas [2]uint64) {
				for i, s := range []*side{&g.native, &g.twin} {
					before := s.state.Snapshot()
					r := s.run(message{from: alice, to: rooms, input: input}, time)
					s.state.RevertToSnapshot(before)
					if gas[i] = r.peak; !r.ok {
						t.Fatal(r)
					}
				}
				return gas
			}
			estimate := needs(g.count)
			enough := func(when string, gas [2]uint64) {
				if gas[0] > estimate[0] || gas[1] > estimate[1] {
					t.Errorf("the engines need %d gas %s, and estimated %d", gas, when, estimate)
				}
			}
			enough("a second later", needs(g.count+1))
			estimate = needs(g.count + 1)
			g.send(bob, rooms, input)
			enough("after another player did the same", needs(g.count+1))
		})
	}
}

// fill sends a call many times to the native engine alone, and then gives the twin the same state.
func (g game) fill(times int, from common.Address, input func(i int) []byte) {
	g.t.Helper()
	for i := range times {
		g.count++
		if r := g.native.run(message{from: from, to: rooms, input: input(i)}, g.count); !r.ok {
			g.t.Fatal(r)
		}
		g.native.state.Finalise(rules)
	}
	g.twin.state = g.native.state.Copy()
}

func TestAPageCostsTheSameAfterThousandsOfMessages(t *testing.T) {
	g := newGame(t)
	g.do(alice, rooms, "createRoom()")
	g.do(alice, rooms, joinRoom, 0)
	g.do(bob, rooms, joinRoom, 0)
	g.fill(2000, alice, func(i int) []byte { return data(sendMessage, 0, words(i%2), "", words()) })
	const page = "getMessageIdsPage(uint256,uint256,uint256,uint256)"
	g.expect(rooms, data(page, 0, 1, 0, 5), encode(words(1, 3), 5))
	g.expect(rooms, data(page, 0, 1, 1996, 5), encode(words(1997, 1999), 0))
	g.expect(rooms, data(page, 0, 1, common.MaxHash, common.MaxHash), encode(words(), 0))
	for _, start := range []int{0, 1700} {
		if r := g.twin.run(message{from: stranger, to: rooms, input: data(page, 0, 1, start, 256)}, 0); !r.ok || r.gas > 4_000_000 {
			t.Errorf("the page from %d gave %s", start, r)
		}
	}

	// A newcomer's list does not pay for what was said before.
	g.do(stranger, rooms, joinRoom, 0)
	g.do(alice, rooms, sendMessage, 0, words(2), "", words())
	if r := g.do(stranger, rooms, "getMessageIds(uint256,uint256)", 0, 2); string(r.output) != string(encode(words(2000))) || r.gas > 100_000 {
		t.Errorf("the newcomer's messages gave %s", r)
	}
}

func TestOpenRoomsAreFoundCheaplyAmongClosedOnes(t *testing.T) {
	g := newGame(t)
	g.fill(800, alice, func(int) []byte { return data("createRoom()") })
	open := []int{0, 255, 512, 799} // the rooms from 256 to 511 fill a word
	var closed []int
	for id := range 800 {
		if !slices.Contains(open, id) {
			closed = append(closed, id)
		}
	}
	g.fill(len(closed), alice, func(i int) []byte { return data(closeRoom, closed[i]) })
	const getOpenRooms = "getOpenRooms(uint256,uint256)"
	for i, id := range open {
		g.expect(rooms, data(getOpenRooms, max(0, id-200), 1), encode(64, append(open, 0)[i+1], 1, id, 0, alice, 0, 0, 0, false))
	}
	if r := g.twin.run(message{from: stranger, to: rooms, input: data(getOpenRooms, 0, 10)}, 0); !r.ok || r.gas > 300_000 {
		t.Errorf("listing four rooms gave %s", r)
	}
}
