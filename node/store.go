package node

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/store"
)

// The kinds of entry in the store. It holds the head's state in full, and older
// states as the undo steps in the blocks.
const (
	kindMeta    = 'm' // metaRecord, as JSON
	kindBlock   = 'b' // by number: blockRecord
	kindAccount = 'a' // by address: accountRecord
	kindCode    = 'c' // by address
	kindSlot    = 's' // by address and slot
	kindCheat   = 'w' // by position: a ledger.Diff on the way from the head's state to the working one
	kindPooled  = 'p' // by hash: txRecord
)

type metaRecord struct {
	nextRecord
	FirstChainID    uint64           `json:"firstChainId"` // before any SetChainID
	ChainID         uint64           `json:"chainId"`
	Hardfork        Hardfork         `json:"hardfork"`
	Impersonated    []common.Address `json:"impersonated,omitempty"`
	AutoImpersonate bool             `json:"autoImpersonate,omitempty"`
	MinGasPrice     *big.Int         `json:"minGasPrice,omitempty"`
	NextSnapshot    uint64           `json:"nextSnapshot"`
	Flags           planFlags        `json:"flags"`
}

// planFlags are the Config fields of the last start that cheats can also set.
// The stored value carries on unless the field has changed since.
type planFlags struct {
	GasLimit        uint64         `json:"gasLimit"`
	Coinbase        common.Address `json:"coinbase"`
	AutoImpersonate bool           `json:"autoImpersonate"`
}

type accountRecord struct {
	Nonce   uint64
	Balance *uint256.Int
}

// diskStore mirrors the current view on disk. It is read only at start.
type diskStore struct {
	kv           *store.Store
	resumed      bool // it held a chain at start
	firstChainID uint64
	flags        planFlags
	meta         []byte // as last written
	cheats       uint64 // entries of kindCheat
}

func (s *diskStore) close() error {
	if s == nil {
		return nil
	}
	return s.kv.Close()
}

// resume replaces the genesis in v with the store's chain or, if the store is
// new or there is none, with the state file's.
func (n *Node) resume(v *view) error {
	c := &n.config
	if err := n.checkStateFile(); err != nil {
		return err
	}
	if c.Dir == "" {
		return n.loadStateFile(v)
	}
	kv, err := store.Open(filepath.Join(c.Dir, "chain"), formatVersion, c.disk)
	if err != nil {
		return err
	}
	n.store = &diskStore{kv: kv, firstChainID: v.rules.ChainID, flags: planFlags{c.GasLimit, c.Coinbase, c.AutoImpersonate}}
	if n.store.resumed, err = n.store.load(v, c, n.retention); err != nil {
		return fmt.Errorf("the store in %s: %w", c.Dir, err)
	}
	if n.store.resumed {
		return nil
	}
	if err := n.loadStateFile(v); err != nil {
		return err
	}
	return n.store.save(&view{}, v, deltaOf(chain{}, v.chain))
}

func numberKey(number uint64) []byte { return binary.BigEndian.AppendUint64(nil, number) }

// batch encodes as it puts, and keeps the first error.
type batch struct {
	store.Batch
	err error
}

func (b *batch) encode(kind byte, key []byte, record any, err error) {
	value, encodeErr := rlp.EncodeToBytes(record)
	b.err = cmp.Or(b.err, err, encodeErr)
	b.Put(kind, key, value)
}

// save writes the difference between two views as one batch.
func (s *diskStore) save(before, after *view, d delta) error {
	meta, err := json.Marshal(metaRecord{
		nextRecord{after.clock, after.plan}, s.firstChainID, after.rules.ChainID, after.rules.Hardfork,
		after.impersonated, after.autoImpersonate, after.minGasPrice, after.nextSnapshot, s.flags,
	})
	if err != nil {
		return err
	}
	var cheats uint64
	err = s.kv.Write(func(kv store.Batch) error {
		b := &batch{Batch: kv}
		if !bytes.Equal(meta, s.meta) {
			b.Put(kindMeta, nil, meta)
		}
		for number := d.cut; number < d.old.end(); number++ {
			b.Put(kindBlock, numberKey(number), nil)
		}
		for number := d.from; number < d.new.end(); number++ {
			record, err := d.new.record(number, true)
			b.encode(kindBlock, numberKey(number), record, err)
		}
		b.putState(before.sealed.Diff(after.sealed))
		cheats = b.putCheats(s.cheats, &before.moment, &after.moment)
		before.pool.byHash.Diff(after.pool.byHash, func(was, is **Tx) {
			if is == nil {
				b.Put(kindPooled, (*was).Hash().Bytes(), nil)
			} else {
				record, err := (*is).record()
				b.encode(kindPooled, (*is).Hash().Bytes(), record, err)
			}
		})
		return b.err
	})
	if err == nil {
		s.meta, s.cheats = meta, cheats
	}
	return err
}

func (b *batch) putState(diff ledger.Diff) {
	for _, change := range diff {
		address := change.Address[:]
		if change.Nonce == 0 && change.Balance.IsZero() {
			b.Put(kindAccount, address, nil)
		} else {
			b.encode(kindAccount, address, accountRecord{change.Nonce, change.Balance}, nil)
		}
		if change.NewCode {
			b.Put(kindCode, address, change.Code)
		}
		for _, slot := range change.Slots {
			b.Put(kindSlot, slices.Concat(address, slot.Key[:]), common.TrimLeftZeroes(slot.Value[:]))
		}
	}
}

// putCheats brings the list of count cheats up to date, and returns its new length.
func (b *batch) putCheats(count uint64, before, after *moment) uint64 {
	from := before.state
	if before.sealed != after.sealed || after.state == after.sealed {
		for ; count > 0; count-- {
			b.Put(kindCheat, numberKey(count-1), nil)
		}
		from = after.sealed
	}
	if from == after.state {
		return count
	}
	b.encode(kindCheat, numberKey(count), from.Diff(after.state), nil)
	return count + 1
}

// scan decodes each entry of a kind.
func scan[T any](kv *store.Store, kind byte, visit func(key []byte, record T) error) error {
	return kv.Scan(kind, func(key, value []byte) error {
		var record T
		if err := rlp.DecodeBytes(value, &record); err != nil {
			return err
		}
		return visit(key, record)
	})
}

// load reads the store into v, and reports whether it held a chain.
func (s *diskStore) load(v *view, c *Config, keep retention) (found bool, err error) {
	var meta metaRecord
	err = s.kv.Scan(kindMeta, func(_, value []byte) error {
		found = true
		return json.Unmarshal(value, &meta)
	})
	if err != nil {
		return false, fmt.Errorf("it is damaged: %w", err)
	} else if !found {
		return false, nil
	}
	if c.ChainID != 0 && c.ChainID != meta.ChainID && c.ChainID != meta.FirstChainID {
		return true, invalid("it holds chain id %d, which conflicts with chain id %d", meta.ChainID, c.ChainID)
	}
	choice := c.ruleChoice(meta.ChainID, cmp.Or(c.Hardfork, meta.Hardfork))
	if v.moment, err = s.loadMoment(meta.nextRecord, keep); cmp.Or(err, choice.check()) != nil {
		return true, fmt.Errorf("it is damaged: %w", cmp.Or(err, choice.check()))
	}
	s.firstChainID = meta.FirstChainID
	v.rules, v.impersonated, v.minGasPrice, v.nextSnapshot = newRules(choice), meta.Impersonated, meta.MinGasPrice, meta.NextSnapshot
	if c.AutoImpersonate == meta.Flags.AutoImpersonate {
		v.autoImpersonate = meta.AutoImpersonate
	}
	if c.GasLimit != meta.Flags.GasLimit {
		v.plan.GasLimit = c.GasLimit
	}
	if c.Coinbase != meta.Flags.Coinbase {
		v.plan.Coinbase = c.Coinbase
	}
	return true, nil
}

func (s *diskStore) loadMoment(next nextRecord, keep retention) (m moment, err error) {
	sealed, err := s.loadState()
	if err != nil {
		return m, err
	}
	var blocks chainReader
	if err := scan(s.kv, kindBlock, func(_ []byte, record blockRecord) error { return blocks.add(record) }); err != nil {
		return m, err
	}
	if m, err = blocks.finish(sealed, keep); err != nil {
		return m, err
	}
	cheatsErr := scan(s.kv, kindCheat, func(_ []byte, diff ledger.Diff) error {
		m.state = m.state.Apply(diff)
		s.cheats++
		return nil
	})
	var pooled []txRecord
	poolErr := scan(s.kv, kindPooled, func(_ []byte, record txRecord) error {
		pooled = append(pooled, record)
		return nil
	})
	err = errors.Join(cheatsErr, poolErr, m.pool.restore(pooled), m.resume(next))
	return m, err
}

func (s *diskStore) loadState() (ledger.State, error) {
	accounts := make(map[common.Address]*ledger.Account)
	at := func(key []byte) *ledger.Account {
		address := common.BytesToAddress(key[:min(len(key), common.AddressLength)])
		if accounts[address] == nil {
			accounts[address] = &ledger.Account{Address: address}
		}
		return accounts[address]
	}
	err := errors.Join(
		scan(s.kv, kindAccount, func(key []byte, record accountRecord) error {
			a := at(key)
			a.Nonce, a.Balance = record.Nonce, *record.Balance
			return nil
		}),
		s.kv.Scan(kindCode, func(key, code []byte) error {
			at(key).SetCode(code)
			return nil
		}),
		s.kv.Scan(kindSlot, func(key, value []byte) error {
			at(key).Storage.Set(common.BytesToHash(key), common.BytesToHash(value)) // a hash takes the last 32 bytes
			return nil
		}),
	)
	all := make([]ledger.Account, 0, len(accounts))
	for _, a := range accounts {
		all = append(all, *a)
	}
	return ledger.State{}.Update(all...), err
}

// restore adds stored transactions to the pool.
func (p *pool) restore(records []txRecord) error {
	slices.SortFunc(records, func(a, b txRecord) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for _, record := range records {
		tx, err := record.tx()
		if err != nil {
			return err
		}
		if p.get(tx.Hash()) != nil {
			return errors.New("a transaction is in the pool twice")
		}
		p.add(tx)
	}
	return nil
}
