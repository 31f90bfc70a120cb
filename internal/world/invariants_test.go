package world_test

import (
	_ "embed"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
)

//go:embed testdata/Arcade.json
var arcadeJSON []byte

// The differential test cannot see a mistake that both engines share. This one holds them to promises that it works
// out from what was asked for, with no code of either.
func TestInvariants(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for episode := range uint64(max(3, *steps/4000)) {
		a := newAudit(t, rand.New(rand.NewPCG(*seed, episode)), seen)
		for range 400 {
			pick(a.dice, a.changeRights, a.changeRights, a.useKey, a.useKey, a.useRoom)()
		}
	}
	for _, what := range []string{
		"right gained", "right refused", "world given up", "resource created",
		"key granted", "forged consent", "key played", "key too late", "key out of place", "key funded",
		"fee paid", "ether paid out", "key in a room",
	} {
		if seen[what] == 0 {
			t.Errorf("it never came to this: %s", what)
		}
	}
	t.Log(seen)
}

type role struct {
	name     string // "Owner" or "Writer"
	resource common.Hash
	account  common.Address
}

type seat struct {
	room   int
	player common.Address
}

// audit plays at random, and checks each step.
type audit struct {
	game
	dice
	seen map[string]int

	accounts  []common.Address // people, keys and a contract that calls for anyone
	puppet    common.Address
	arcade    common.Address
	seated    map[seat]bool
	mirrors   []common.Address
	resources []common.Hash
	grants    map[common.Address]terms // of each key, until it sets itself free
	nonces    map[common.Address]int
	balances  map[common.Address]uint64
}

func newAudit(t *testing.T, source *rand.Rand, seen map[string]int) *audit {
	a := &audit{game: game{newPair(), t}, dice: dice{source}, seen: seen, grants: map[common.Address]terms{}, nonces: map[common.Address]int{}}
	a.puppet = a.deploy(bob, "puppet", puppetCode)
	a.mirrors = []common.Address{a.deploy(owner, "one", mirrorCode), a.deploy(alice, "two", mirrorCode)}
	a.arcade, a.seated = a.deploy(owner, "arcade", executor.NewArtifact(arcadeJSON).Code()), map[seat]bool{}
	a.do(owner, rooms, "createRoomWithRules(address)", a.arcade)
	a.do(owner, rooms, "createRoom()")
	a.accounts = append(slices.Clone(people), a.puppet)
	for _, key := range testKeys {
		a.accounts = append(a.accounts, key.address)
	}
	a.resources = words(0, 0, a.puppet, a.mirrors[0], a.mirrors[1], name("A"), name("B"), name("C"))
	a.balances = map[common.Address]uint64{}
	for _, account := range slices.Concat(a.accounts, a.mirrors, []common.Address{theWorld, rooms, a.arcade}) {
		a.balances[account] = a.native.state.GetBalance(account).Uint64()
	}
	return a
}

// roles reads storage as docs/engines.md lays it out.
func (a *audit) roles() map[role]bool {
	held := map[role]bool{}
	for _, resource := range a.resources {
		ofResource := crypto.Keccak256Hash(encode(resource, 6))
		for _, account := range a.accounts {
			bits := a.native.state.GetState(theWorld, crypto.Keccak256Hash(encode(account, ofResource)))[31]
			for name, bit := range map[string]byte{"Owner": 1, "Writer": 2} {
				if bits&bit != 0 {
					held[role{name, resource, account}] = true
				}
			}
		}
	}
	return held
}

// payment is ether that a step is to move if it succeeds.
type payment struct {
	from, to common.Address
	wei      uint64
}

// check sends a message. It may give only the rights that are allowed, and move only the ether that is named.
func (a *audit) check(m message, allowed map[role]bool, payments ...payment) result {
	a.t.Helper()
	before := a.roles()
	r, err := a.step(m)
	if err != nil {
		a.t.Fatal(err)
	}
	step := fmt.Sprintf("step %d, %x from %s", a.count, m.input, m.from)
	after := a.roles()
	for held := range after {
		if !before[held] {
			if a.seen["right gained"]++; !allowed[held] {
				a.t.Fatalf("%s: no owner gave %+v", step, held)
			}
		}
	}
	if !slices.ContainsFunc(a.accounts, func(account common.Address) bool { return after[role{"Owner", common.Hash{}, account}] }) {
		a.t.Fatalf("%s: the world has no owner", step)
	}
	for _, p := range payments {
		if r.ok {
			a.balances[p.from] -= p.wei
			a.balances[p.to] += p.wei
		}
	}
	for account, want := range a.balances {
		if got := a.native.state.GetBalance(account); !got.IsUint64() || got.Uint64() != want {
			a.t.Fatalf("%s: %s has %s wei, want %d", step, account, got, want)
		}
	}
	return r
}

func (a *audit) changeRights() {
	from := pick(a.dice, a.accounts...)
	held := a.roles()
	if a.oneIn(2) { // else the world's few owners would seldom act
		for _, account := range a.accounts {
			if held[role{"Owner", common.Hash{}, account}] && a.oneIn(2) {
				from = account
			}
		}
	}
	owns := func(resource common.Hash) bool {
		return held[role{"Owner", resource, from}] || held[role{"Owner", common.Hash{}, from}]
	}
	owned := maps.Clone(held)
	allowed, calls := map[role]bool{}, [][]byte{}
	for range pick(a.dice, 1, 1, 2, 3) {
		asked := role{pick(a.dice, "Owner", "Owner", "Writer"), pick(a.dice, a.resources...), pick(a.dice, from, pick(a.dice, a.accounts...), pick(a.dice, a.accounts...))}
		switch a.IntN(7) {
		case 0:
			modelName := pick(a.dice, "A", "B", "C")
			calls = append(calls, data("registerModel(address)", a.place(model(modelName, "uint8 k", "uint8 f").ClassCode())))
			if isNew := !a.send(stranger, theWorld, data("model(bytes32)", name(modelName))).ok; isNew {
				a.seen["resource created"]++
				creator := role{"Owner", name(modelName), from}
				allowed[creator], held[creator] = true, true
			}
		case 1, 2, 3:
			calls = append(calls, data("grant"+asked.name+"(bytes32,address)", asked.resource, asked.account))
			if owns(asked.resource) {
				allowed[asked], held[asked] = true, true
			} else {
				a.seen["right refused"]++
			}
		default:
			calls = append(calls, data("revoke"+asked.name+"(bytes32,address)", asked.resource, asked.account))
			delete(held, asked)
		}
	}
	m := message{from: from, to: theWorld, input: calls[0]}
	if len(calls) > 1 {
		m.input = data("multicall(bytes[])", calls)
	}
	if from == a.puppet { // whoever calls it, it has its own rights alone
		m = message{from: pick(a.dice, people...), to: a.puppet, input: data("call(address,bytes)", theWorld, m.input)}
	}
	a.check(m, allowed)
	if world := (role{"Owner", common.Hash{}, from}); owned[world] && !a.roles()[world] {
		a.seen["world given up"]++
	}
}

func (a *audit) useKey() {
	key, system := pick(a.dice, testKeys...), pick(a.dice, a.mirrors...)
	switch a.IntN(8) {
	case 0, 1:
		a.grantKey(key)
	case 2:
		from := pick(a.dice, key.address, pick(a.dice, people...))
		if !a.check(message{from: from, to: theWorld, input: data("revokePlayKey(address)", key.address)}, nil).ok {
			return
		}
		switch granted := a.grants[key.address]; from {
		case key.address:
			delete(a.grants, key.address)
		case granted.player:
			a.grants[key.address] = terms{player: from}
		default:
			a.t.Fatalf("step %d: %s revoked a key of %s", a.count, from, granted.player)
		}
	default:
		from := pick(a.dice, key.address, key.address, pick(a.dice, people...))
		want, may := a.playerOf(from, system)
		if r := a.check(message{from: from, to: system, input: data("who()")}, nil); r.ok != may || may && common.Hash(r.output) != word(want) {
			a.t.Fatalf("step %d: %s, with the grant %+v, got %s", a.count, from, a.grants[from], r)
		}
	}
}

// playerOf says for whom an account may play in the next step.
func (a *audit) playerOf(account, system common.Address) (player common.Address, may bool) {
	granted, isKey := a.grants[account]
	switch {
	case !isKey:
		return account, true
	case a.count+1 >= granted.expires:
		a.seen["key too late"]++
	case !slices.Contains(granted.systems, system):
		a.seen["key out of place"]++
	default:
		a.seen["key played"]++
		return granted.player, true
	}
	return player, false
}

func (a *audit) grantKey(key testKey) {
	asked := termsOf(pick(a.dice, people...), a.count+2+a.IntN(60), pick(a.dice, a.mirrors...), pick(a.dice, rooms, rooms, a.mirrors[0]))
	asked.nonce = a.nonces[key.address]
	signed, signer, genuine := asked, key, false
	switch a.IntN(8) {
	case 0:
		signed.player = a.puppet
	case 1:
		signed.nonce += pick(a.dice, 1, -1)
	case 2:
		signer = newTestKey("forger")
	default:
		genuine = true
	}
	if signed.nonce < 0 {
		signed.nonce = 1
	}
	funds := a.Uint64N(3) * 1000
	m := message{from: asked.player, to: theWorld, input: data(grantPlayKey, grantArgs(key.address, asked, signer.consent(signed))...), value: funds}
	if r := a.check(m, nil, payment{asked.player, key.address, funds}); r.ok != genuine {
		a.t.Fatalf("step %d: a consent to %+v, given for %+v, got %s", a.count, signed, asked, r)
	}
	if !genuine {
		a.seen["forged consent"]++
		return
	}
	a.grants[key.address] = asked
	a.nonces[key.address]++
	a.seen["key granted"]++
	a.seen["key funded"] += int(min(1, funds))
}

// useRoom plays under the rules of Arcade.sol, or in a room with none, where no ether may go.
func (a *audit) useRoom() {
	from, room := pick(a.dice, pick(a.dice, testKeys...).address, pick(a.dice, people...)), pick(a.dice, 0, 0, 0, 1)
	player, may := a.playerOf(from, rooms)
	m, at := message{from: from, to: rooms}, seat{room, player}
	action, wasSeated := a.IntN(3), a.seated[at]
	var payments []payment
	switch action {
	case 0:
		m.input, m.value = data("joinRoomWith(uint256,bytes)", room, ""), pick[uint64](a.dice, 0, 99, 100, 100, 100, 101)
	case 1:
		m.input, m.value = data("sendMessageWith(uint256,uint256[],bytes,uint8[],bytes)", room, "", "", "", ""), a.Uint64N(3)
	default:
		m.input = data("leaveRoom(uint256)", room)
		if room == 0 {
			payments = []payment{{a.arcade, player, 60}}
		}
	}
	affordable := a.balances[from] >= m.value
	rightFee := room == 0 && (action != 0 || m.value == 100) || room == 1 && m.value == 0
	r := a.check(m, nil, append(payments, payment{from, a.arcade, m.value})...)
	if want := may && affordable && rightFee && wasSeated == (action != 0); r.ok != want {
		a.t.Fatalf("step %d: %x with %d wei from %s, for %s, got %s", a.count, m.input, m.value, from, player, r)
	}
	if r.ok {
		a.seated[at] = action != 2
		a.seen["fee paid"] += int(m.value / 100)
		a.seen["ether paid out"] += len(payments)
		if from != player {
			a.seen["key in a room"]++
		}
	}
}
