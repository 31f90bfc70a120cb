package origin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node/internal/ledger"
)

// Slot names one word of an account's storage.
type Slot struct {
	Address common.Address
	Key     common.Hash
}

// Keys is what one Fetch asks for.
type Keys struct {
	Accounts []common.Address
	Slots    []Slot
	Hashes   []uint64 // of the blocks with these numbers
}

type accountAt struct {
	number  uint64
	address common.Address
}

func (a accountAt) key() string { return fmt.Sprintf("state %d %#x", a.number, a.address[:]) }

type slotAt struct {
	number uint64
	Slot
}

func (s slotAt) key() string {
	return fmt.Sprintf("state %d %#x %#x", s.number, s.Address[:], s.Key[:])
}

func hashKey(number uint64) string { return fmt.Sprintf("hash %d", number) }

// blockID names the block whose state is read.
type blockID struct {
	number uint64
	hash   common.Hash
}

func (id blockID) argument(byNumber bool) any {
	if byNumber {
		return hexutil.Uint64(id.number)
	}
	return map[string]common.Hash{"blockHash": id.hash}
}

// known is a map that only grows.
type known[K comparable, V any] struct {
	mu     sync.RWMutex
	values map[K]V
}

func (k *known[K, V]) get(key K) (V, bool) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	value, ok := k.values[key]
	return value, ok
}

func (k *known[K, V]) put(key K, value V) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.values == nil {
		k.values = map[K]V{}
	}
	k.values[key] = value
}

// learn decodes an entry into the map. It reports false for one that is missing or damaged.
func (k *known[K, V]) learn(key K, entry json.RawMessage, parse func(json.RawMessage) (V, error)) (value V, ok bool) {
	if entry == nil {
		return value, false
	}
	value, err := parse(entry)
	if err == nil {
		k.put(key, value)
	}
	return value, err == nil
}

// Account returns an account as a block left it, without its storage, if that is known. What is known stays known.
func (o *Origin) Account(number uint64, address common.Address) (_ ledger.Account, known bool) {
	at := accountAt{number, address}
	if account, ok := o.accounts.get(at); ok {
		return account, true
	}
	return o.accounts.learn(at, o.cache.get(at.key()), at.parse)
}

// Slot returns a word of storage as a block left it, if that is known.
func (o *Origin) Slot(number uint64, address common.Address, key common.Hash) (_ common.Hash, known bool) {
	at := slotAt{number, Slot{address, key}}
	if value, ok := o.slots.get(at); ok {
		return value, true
	}
	return o.slots.learn(at, o.cache.get(at.key()), parseWord)
}

// BlockHash returns the hash of a block up to the pin, if it is known.
func (o *Origin) BlockHash(number uint64) (_ common.Hash, known bool) {
	if hash, ok := o.hashes.get(number); ok {
		return hash, true
	}
	return o.hashes.learn(number, o.cache.get(hashKey(number)), parseWord)
}

// Fetch makes some values of a block's state known, with one batch for all that are not yet.
func (o *Origin) Fetch(ctx context.Context, number uint64, keys Keys) error {
	hash, err := o.HashOf(ctx, number)
	if err != nil {
		return err
	}
	block := &blockID{number, hash}
	reads := func(method string, args ...any) *call {
		return &call{method: method, args: args, state: block, needed: true}
	}
	var questions []question
	for _, address := range keys.Accounts {
		if _, ok := o.Account(number, address); !ok {
			at := accountAt{number, address}
			questions = append(questions, question{
				key: at.key(), check: checks(at.parse),
				calls: []*call{reads("eth_getTransactionCount", address), reads("eth_getBalance", address), reads("eth_getCode", address)},
				take:  func(entry json.RawMessage) { o.accounts.learn(at, entry, at.parse) },
			})
		}
	}
	for _, slot := range keys.Slots {
		if _, ok := o.Slot(number, slot.Address, slot.Key); !ok {
			at := slotAt{number, slot}
			questions = append(questions, question{
				key: at.key(), check: checks(parseWord),
				calls: []*call{reads("eth_getStorageAt", slot.Address, slot.Key)},
				take:  func(entry json.RawMessage) { o.slots.learn(at, entry, parseWord) },
			})
		}
	}
	for _, number := range keys.Hashes {
		if number > o.pin.height() {
			return o.pastPin(number)
		} else if _, ok := o.BlockHash(number); !ok {
			questions = append(questions, o.hashQuestion(number))
		}
	}
	return o.answer(ctx, questions...)
}

// HashOf returns the hash of a block up to the pin.
func (o *Origin) HashOf(ctx context.Context, number uint64) (common.Hash, error) {
	if number > o.pin.height() {
		return common.Hash{}, o.pastPin(number)
	} else if hash, ok := o.BlockHash(number); ok {
		return hash, nil
	}
	err := o.answer(ctx, o.hashQuestion(number))
	hash, _ := o.BlockHash(number)
	return hash, err
}

func (o *Origin) pastPin(number uint64) error {
	return fmt.Errorf("block %d is past the pinned block, %d", number, o.pin.height())
}

func (o *Origin) hashQuestion(number uint64) question {
	return question{
		key: hashKey(number), calls: []*call{blockCall(number, false)}, check: checks(parseWord),
		shape: func(block json.RawMessage) (json.RawMessage, error) {
			b, err := headerNumbered(number)(block)
			if err != nil {
				return nil, err
			}
			return json.Marshal(b.Hash)
		},
		take: func(entry json.RawMessage) { o.hashes.learn(number, entry, parseWord) },
	}
}

// parse reads [nonce, balance, code].
func (a accountAt) parse(entry json.RawMessage) (account ledger.Account, err error) {
	parts, err := decode[[]json.RawMessage](entry)
	if err != nil || len(parts) != 3 || isNull(parts[2]) {
		return account, cmp.Or(err, errors.New("an account needs a nonce, a balance and code"))
	}
	nonceWord, nonceErr := parseWord(parts[0])
	balance, balanceErr := parseWord(parts[1])
	code, codeErr := decode[hexutil.Bytes](parts[2])
	nonce := nonceWord.Big()
	switch err := cmp.Or(nonceErr, balanceErr, codeErr); {
	case err != nil:
		return account, err
	case !nonce.IsUint64():
		return account, errors.New("the nonce has more than 64 bits")
	}
	account.Address, account.Nonce = a.address, nonce.Uint64()
	account.Balance.SetBytes(balance[:])
	account.SetCode(code)
	return account, nil
}

// parseWord reads up to 32 bytes of hex. Providers differ in whether they write leading zeros.
func parseWord(entry json.RawMessage) (word common.Hash, err error) {
	text, err := decode[string](entry)
	digits, isHex := strings.CutPrefix(text, "0x")
	if err != nil || !isHex || len(digits) > 2*len(word) {
		return word, errors.New("a word is 0x and up to 64 hex digits")
	}
	err = word.UnmarshalText([]byte("0x" + strings.Repeat("0", 2*len(word)-len(digits)) + digits))
	return word, err
}
