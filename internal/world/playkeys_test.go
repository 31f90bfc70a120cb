package world_test

import (
	"crypto/ecdsa"
	_ "embed"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/signer/core/apitypes"

	"github.com/tatami/tatami/executor"
)

var (
	//go:embed testdata/Mirror.json
	mirrorJSON []byte
	mirrorCode = executor.NewArtifact(mirrorJSON).Code()

	testKeys = []testKey{newTestKey("one"), newTestKey("two"), newTestKey("three")}
)

const grantPlayKey = "grantPlayKey(address,uint256,address[],bytes)"

type testKey struct {
	address common.Address
	secret  *ecdsa.PrivateKey
}

func newTestKey(seed string) testKey {
	secret := crypto.ToECDSAUnsafe(crypto.Keccak256([]byte(seed)))
	return testKey{crypto.PubkeyToAddress(secret.PublicKey), secret}
}

// terms are what a key consents to.
type terms struct {
	chainID       *big.Int
	world, player common.Address
	expires       int
	systems       []common.Address
	nonce         int
}

func termsOf(player common.Address, expires int, systems ...common.Address) terms {
	return terms{chainConfig.ChainID, theWorld, player, expires, systems, 0}
}

// consent signs with go-ethereum's EIP-712, which shares nothing with either engine.
func (k testKey) consent(t terms) []byte {
	systems := []any{}
	for _, system := range t.systems {
		systems = append(systems, system.Hex())
	}
	digest, _, err := apitypes.TypedDataAndHash(apitypes.TypedData{
		Types: apitypes.Types{
			"EIP712Domain": {{Name: "name", Type: "string"}, {Name: "chainId", Type: "uint256"}, {Name: "verifyingContract", Type: "address"}},
			"PlayKey":      {{Name: "player", Type: "address"}, {Name: "expires", Type: "uint256"}, {Name: "systems", Type: "address[]"}, {Name: "nonce", Type: "uint256"}},
		},
		PrimaryType: "PlayKey",
		Domain:      apitypes.TypedDataDomain{Name: "Tatami", ChainId: (*math.HexOrDecimal256)(t.chainID), VerifyingContract: t.world.Hex()},
		Message:     apitypes.TypedDataMessage{"player": t.player.Hex(), "expires": big.NewInt(int64(t.expires)), "systems": systems, "nonce": big.NewInt(int64(t.nonce))},
	})
	if err != nil {
		panic(err)
	}
	signature, err := crypto.Sign(digest, k.secret)
	if err != nil {
		panic(err)
	}
	signature[crypto.RecoveryIDOffset] += 27
	return signature
}

// grantArgs are the arguments of grantPlayKey for some terms, with a consent that may be to others.
func grantArgs(key common.Address, t terms, consent []byte) []any {
	var systems []common.Hash
	for _, system := range t.systems {
		systems = append(systems, word(system))
	}
	return []any{key, t.expires, systems, consent}
}

func (k testKey) grant(t terms) []byte {
	return data(grantPlayKey, grantArgs(k.address, t, k.consent(t))...)
}

func (g game) grant(k testKey, t terms) result {
	g.t.Helper()
	return g.do(t.player, theWorld, grantPlayKey, grantArgs(k.address, t, k.consent(t))...)
}

func (g game) playsAs(caller, system, want common.Address) {
	g.t.Helper()
	if got := common.BytesToAddress(g.do(caller, system, "who()").output); got != want {
		g.t.Fatalf("%s plays as %s, want %s", caller, got, want)
	}
}

func TestAPlayKeyPlaysInItsSystemsUntilItsTime(t *testing.T) {
	g := newGame(t)
	first, second, other := g.deploy(owner, "first", mirrorCode), g.deploy(owner, "second", mirrorCode), g.deploy(owner, "other", mirrorCode)
	key, granted := testKeys[0], termsOf(alice, 100, first, second)
	g.playsAs(key.address, first, key.address)

	r, err := g.step(message{from: alice, to: theWorld, input: key.grant(granted), value: 7})
	if err != nil {
		t.Fatal(err)
	}
	g.emitted(r, event(theWorld, "PlayKeyGranted(address,address,uint256,address[])", encode(100, words(first, second)), alice, key.address))
	if funds, kept := g.native.state.GetBalance(key.address), g.native.state.GetBalance(theWorld); funds.Uint64() != 7 || !kept.IsZero() {
		t.Errorf("the key has %s wei and the world %s, want 7 and 0", funds, kept)
	}
	g.expect(theWorld, data("playKey(address)", key.address), encode(alice, 100, words(first, second), 1))
	g.expect(theWorld, data("playKeys(address,uint256,uint256)", alice, 0, 9), encode(words(key.address), 1))
	g.playsAs(key.address, first, alice)
	g.playsAs(alice, first, alice)
	g.refuse(key.address, other, data("who()"), data("PlayKeyNotAllowed(address,address)", key.address, other))

	g.count = 98 // a step's timestamp is its number
	g.playsAs(key.address, second, alice)
	g.refuse(key.address, second, data("who()"), data("PlayKeyExpired(address)", key.address))

	// A renewal replaces the systems too.
	granted.expires, granted.systems, granted.nonce = 200, []common.Address{other}, 1
	g.grant(key, granted)
	g.playsAs(key.address, other, alice)
	g.refuse(key.address, second, data("who()"), data("PlayKeyNotAllowed(address,address)", key.address, second))
	g.expect(theWorld, data("playKeys(address,uint256,uint256)", alice, 0, 9), encode(words(key.address), 1))
}

func TestRevokingAPlayKey(t *testing.T) {
	g := newGame(t)
	system, key := g.deploy(owner, "mirror", mirrorCode), testKeys[0]
	granted, revoke := termsOf(alice, 100, system), data("revokePlayKey(address)", key.address)
	g.grant(key, granted)
	for _, other := range []common.Address{bob, owner} {
		g.refuse(other, theWorld, revoke, data("PlayKeyNotFound(address)", key.address))
	}
	g.emitted(g.send(alice, theWorld, revoke), event(theWorld, "PlayKeyRevoked(address,address)", nil, alice, key.address))
	g.refuse(key.address, system, data("who()"), data("PlayKeyExpired(address)", key.address))

	g.do(key.address, theWorld, "revokePlayKey(address)", key.address)
	g.playsAs(key.address, system, key.address)
	g.refuse(alice, theWorld, key.grant(granted), data("InvalidConsent(address)", key.address)) // it was used
}

func TestAPlayKeyMustConsentToTheVeryTerms(t *testing.T) {
	g := newGame(t)
	system, key := g.deploy(owner, "mirror", mirrorCode), testKeys[0]
	asked := termsOf(alice, 100, system)
	consents := [][]byte{nil, make([]byte, 65), key.consent(asked)[:64], testKeys[1].consent(asked)}
	for _, change := range []func(*terms){
		func(t *terms) { t.chainID = big.NewInt(99) },
		func(t *terms) { t.world = system },
		func(t *terms) { t.player = bob },
		func(t *terms) { t.expires-- },
		func(t *terms) { t.systems = []common.Address{rooms} },
		func(t *terms) { t.nonce++ },
	} {
		signed := asked
		change(&signed)
		consents = append(consents, key.consent(signed))
	}
	for _, consent := range consents {
		g.refuse(alice, theWorld, data(grantPlayKey, grantArgs(key.address, asked, consent)...), data("InvalidConsent(address)", key.address))
	}
	// A signature that is no one's recovers as the zero address.
	g.refuse(alice, theWorld, data(grantPlayKey, grantArgs(common.Address{}, asked, make([]byte, 65))...), data("InvalidConsent(address)", 0))

	g.refuse(alice, theWorld, key.grant(termsOf(alice, g.count+1, system)), data("InvalidExpiry(uint256)", g.count+1))
	g.refuse(alice, theWorld, key.grant(termsOf(alice, 100)), data("WrongSystemCount(uint256)", 64))
	g.refuse(alice, theWorld, key.grant(termsOf(alice, 100, slices.Repeat([]common.Address{system}, 65)...)), data("WrongSystemCount(uint256)", 64))
	g.refuse(alice, theWorld, key.grant(termsOf(alice, 100, system, theWorld)), data("SystemNotFound(address)", theWorld))
	g.refuse(key.address, theWorld, key.grant(termsOf(key.address, 100, system)), data("PlayerIsKey(address)", key.address))
	g.grant(key, termsOf(alice, 100, slices.Repeat([]common.Address{system}, 64)...))
}

func TestAPlayKeyHasNoneOfItsPlayersRights(t *testing.T) {
	g := newGame(t)
	g.register(owner, position)
	key := testKeys[0]
	g.grant(key, termsOf(owner, 100, rooms))
	g.refuse(key.address, theWorld, setPosition(1, 2), unauthorized(key.address, "writer", name("Position")))
	g.refuse(key.address, theWorld, data("grantOwner(bytes32,address)", 0, bob), unauthorized(key.address, "owner", 0))
	g.refuse(key.address, theWorld, testKeys[1].grant(termsOf(key.address, 100, rooms)), data("PlayerIsKey(address)", key.address))
}
