package world

import (
	"encoding/binary"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
)

// MaxKeySystems is the most systems that one play key may be granted.
const MaxKeySystems = 64

var (
	eventPlayKeyGranted = executor.Sig("PlayKeyGranted(address,address,uint256,address[])").Topic()
	eventPlayKeyRevoked = executor.Sig("PlayKeyRevoked(address,address)").Topic()

	errPlayerIsKey       = executor.Sig("PlayerIsKey(address)")
	errInvalidExpiry     = executor.Sig("InvalidExpiry(uint256)")
	errWrongSystemCount  = executor.Sig("WrongSystemCount(uint256)")
	errInvalidConsent    = executor.Sig("InvalidConsent(address)")
	errPlayKeyNotFound   = executor.Sig("PlayKeyNotFound(address)")
	errPlayKeyExpired    = executor.Sig("PlayKeyExpired(address)")
	errPlayKeyNotAllowed = executor.Sig("PlayKeyNotAllowed(address,address)")

	sigPlayerOf = executor.Sig("playerOf(address,address)")

	domainType  = executor.Sig("EIP712Domain(string name,uint256 chainId,address verifyingContract)").Topic()
	domainName  = crypto.Keccak256Hash([]byte("Tatami"))
	consentType = executor.Sig("PlayKey(address player,uint256 expires,address[] systems,uint256 nonce)").Topic()

	ecrecover = common.Address{19: 1}
)

// Player is player() of System.sol: the player behind the caller of the system that is running in a frame.
func Player(f *executor.Frame) common.Address { return PlayerIn(f, Of(f)) }

// PlayerIn is [Player] for a system that has read its world's address already.
func PlayerIn(f *executor.Frame, world common.Address) common.Address {
	reply, ok := f.Try(executor.Message{Op: vm.STATICCALL, To: world, Input: sigPlayerOf.Encode(f.Caller(), f.Self())})
	if ok {
		return common.BytesToAddress(f.WordAt(reply, 0).Bytes())
	}
	if len(reply) != 0 {
		f.Revert(reply)
	}
	return f.Caller() // a world of version 1 lacks the function, and has no keys
}

// Consent is what a play key signs.
type Consent struct {
	ChainID       *uint256.Int
	World, Player common.Address
	Expires       uint64
	Systems       []common.Hash
	Nonce         uint32
}

// Digest returns the consent's EIP-712 hash. keccak hashes, and may charge for that.
func (c Consent) Digest(keccak func([]byte) common.Hash) common.Hash {
	var systems []byte
	for _, system := range c.Systems {
		systems = append(systems, system[:]...)
	}
	domain := keccak(encode(domainType, domainName, c.ChainID, c.World))
	terms := keccak(encode(consentType, c.Player, c.Expires, keccak(systems), c.Nonce))
	return keccak(slices.Concat([]byte{0x19, 0x01}, domain[:], terms[:]))
}

// storedKey is the first word of a PlayKey, and where it lies. The mapping of its systems follows.
type storedKey struct {
	at      slot
	player  common.Address
	expires uint64
	count   uint8
	nonce   uint32 // of 24 bits
}

func loadKey(f *frame, key common.Address) storedKey {
	at := f.Entry(slotPlayKeys, word(key))
	w := f.Load(at)
	return storedKey{at, common.Address(w[12:]), binary.BigEndian.Uint64(w[4:]), w[3], binary.BigEndian.Uint32(w[:]) >> 8}
}

func (k storedKey) store(f *frame) {
	w := word(k.player)
	binary.BigEndian.PutUint32(w[:], k.nonce<<8|uint32(k.count))
	binary.BigEndian.PutUint64(w[4:], k.expires)
	f.Store(k.at, w)
}

func (k storedKey) systemSlot(f *frame, position int) slot {
	return f.Entry(k.at.Add(1), word(position))
}

func (k storedKey) exists() bool { return k.player != common.Address{} }

func grantPlayKey(f *frame, in args) []byte {
	key, expires, signature := in.Address(0), in.Uint(1), in.Bytes(3)
	allowed, count := in.Array(2)
	if key == f.Caller() || loadKey(f, f.Caller()).exists() {
		f.Revert(errPlayerIsKey.Encode(f.Caller()))
	}
	if !expires.IsUint64() || expires.Uint64() <= f.Timestamp() {
		f.Revert(errInvalidExpiry.Encode(expires))
	}
	if count == 0 || count > MaxKeySystems {
		f.Revert(errWrongSystemCount.Encode(MaxKeySystems))
	}

	// The key's own word is read after its systems are written, as the twin does, so that a refusal costs no more.
	stored := storedKey{at: f.Entry(slotPlayKeys, word(key))}
	consent := Consent{ChainID: f.ChainID(), World: f.Self(), Player: f.Caller(), Expires: expires.Uint64()}
	for i := range count {
		requireSystem(f, allowed.Address(i))
		f.Store(stored.systemSlot(f, i), allowed.Word(i))
		consent.Systems = append(consent.Systems, allowed.Word(i))
	}
	stored = loadKey(f, key)
	consent.Nonce = stored.nonce
	if word(key) == zero || signerOf(f, consent, signature) != key {
		f.Revert(errInvalidConsent.Encode(key))
	}

	if stored.player != f.Caller() {
		push(f, f.Entry(slotPlayKeyLists, word(f.Caller())), word(key))
	}
	storedKey{stored.at, f.Caller(), consent.Expires, uint8(count), stored.nonce + 1}.store(f)
	f.Log(encode(expires, consent.Systems), eventPlayKeyGranted, word(f.Caller()), word(key))
	if funds := f.Value(); !funds.IsZero() {
		if reply, ok := f.Try(executor.Message{Op: vm.CALL, To: key, Value: funds}); !ok {
			f.Revert(reply)
		}
	}
	return nil
}

// signerOf returns who signed a consent, or zero.
func signerOf(f *frame, consent Consent, signature []byte) common.Address {
	if len(signature) != crypto.SignatureLength {
		return common.Address{}
	}
	r, s, v := common.Hash(signature), common.Hash(signature[32:]), signature[64]
	return common.BytesToAddress(f.StaticCall(ecrecover, encode(consent.Digest(f.Hash), v, r, s)))
}

func revokePlayKey(f *frame, in args) []byte {
	key := in.Address(0)
	stored := loadKey(f, key)
	player := stored.player
	if !stored.exists() || f.Caller() != player && f.Caller() != key {
		f.Revert(errPlayKeyNotFound.Encode(key))
	}
	if stored.expires, stored.count = 0, 0; f.Caller() == key {
		stored.player = common.Address{}
	}
	stored.store(f)
	f.Log(nil, eventPlayKeyRevoked, word(player), word(key))
	return nil
}

func playerOf(f *frame, in args) []byte {
	account := in.Address(0)
	stored := loadKey(f, account)
	if !stored.exists() {
		return encode(account)
	}
	if stored.expires <= f.Timestamp() {
		f.Revert(errPlayKeyExpired.Encode(account))
	}
	for i := range int(stored.count) {
		if f.Load(stored.systemSlot(f, i)) == in.Word(1) {
			return encode(stored.player)
		}
	}
	f.Revert(errPlayKeyNotAllowed.Encode(account, in.Word(1)))
	return nil
}

func playKey(f *frame, in args) []byte {
	stored := loadKey(f, in.Address(0))
	allowed := make([]common.Hash, stored.count)
	for i := range allowed {
		allowed[i] = f.Load(stored.systemSlot(f, i))
	}
	return encode(stored.player, stored.expires, allowed, stored.nonce)
}

func playKeys(f *frame, in args) []byte {
	return pageOf(f, f.Entry(slotPlayKeyLists, in.Word(0)), in[common.HashLength:])
}
