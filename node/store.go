package node

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/node/internal/archive"
	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/kv"
	"github.com/tatami/tatami/node/internal/ledger"
)

// The kinds of entry in the store, beside the archive's. It holds the head's state in full, and the window's blocks
// with their undo steps. That is all that a start reads.
const (
	kindMeta    = 'm' // metaRecord, as JSON
	kindBlock   = 'b' // by number: format.Block
	kindArchive = 'o' // archiveRecord
	kindAccount = 'a' // by address: accountRecord
	kindCode    = 'c' // by address
	kindSlot    = 's' // by address and slot
	kindCheat   = 'w' // by position: a ledger.Diff on the way from the head's state to the working one
	kindPooled  = 'p' // by hash: format.Tx

	kindImpersonated = 'i' // by address: impersonatedAccount
	kindSignature    = 'g' // by signature: impersonatedSignature
)

type metaRecord struct {
	nextRecord
	settingsRecord
	storeIdentity
	NextSnapshot uint64 `json:"nextSnapshot"`
}

// storeIdentity lets a store know its own state files, which it may save over.
type storeIdentity struct {
	ID   common.Hash `json:"id"`   // random; a state file that is saved from the store carries it
	Seed common.Hash `json:"seed"` // the digest of the state file that the store began with, if any
}

// archiveRecord says where the blocks before the window are.
type archiveRecord struct {
	Spans      []archive.Span
	StatesFrom uint64 // the first block whose state is known
}

type accountRecord struct {
	Nonce   uint64
	Balance *uint256.Int
}

// diskStore mirrors the current view on disk. Apart from the archive, it is read only at start.
type diskStore struct {
	db         *kv.Store
	identity   storeIdentity
	leftBehind uint64        // if not 0, opening the store has archived the blocks below this, and the next save removes them from kindBlock
	archived   archive.Chain // the one that the store leads to; holding it keeps its blocks from being deleted
	meta       []byte        // as last written
	cheats     uint64        // entries of kindCheat
}

func (s *diskStore) close() error {
	if s == nil {
		return nil
	}
	return s.db.Close()
}

// openStore opens the store and, if it holds a chain, reads that into v.
func (n *Node) openStore(v *view) error {
	dir := n.config.Dir
	db, err := kv.Open(filepath.Join(dir, "chain"), storeMigrations, n.config.disk)
	if err != nil {
		return err
	}
	n.store = &diskStore{db: db, identity: storeIdentity{ID: randomID()}}
	if err := n.loadStore(v); err != nil {
		return fmt.Errorf("the store in %s: %w", dir, err)
	}
	return nil
}

func numberKey(number uint64) []byte { return binary.BigEndian.AppendUint64(nil, number) }

// batch encodes as it puts, and keeps the first error.
type batch struct {
	kv.Batch
	err error
}

func (b *batch) encode(kind byte, key []byte, record any, err error) {
	value, encodeErr := rlp.EncodeToBytes(record)
	b.err = cmp.Or(b.err, err, encodeErr)
	b.Put(kind, key, value)
}

// save writes the difference between two views as one batch.
func (s *diskStore) save(before, after *view) error {
	meta, err := json.Marshal(metaRecord{nextRecord{after.clock, after.nextBlock}, after.recordWithoutLists(), s.identity, after.nextSnapshot})
	if err != nil {
		return err
	}
	var cheats uint64
	err = s.db.Write(func(raw kv.Batch) error {
		b := &batch{Batch: raw}
		if !bytes.Equal(meta, s.meta) {
			b.Put(kindMeta, nil, meta)
		}
		if s.leftBehind > 0 {
			b.DeleteRange(kindBlock, nil, numberKey(s.leftBehind))
		}
		b.putChain(&before.chain, &after.chain, s.leftBehind > 0)
		b.putState(before.sealed.Diff(after.sealed))
		b.putImpersonated(before.impersonated, after.impersonated)
		b.putSignatures(before.rules, after.rules)
		cheats = b.putCheats(s.cheats, &before.chainState, &after.chainState)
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
		s.meta, s.cheats, s.leftBehind, s.archived = meta, cheats, 0, after.chain.archived
	}
	return err
}

func (b *batch) putChain(before, after *chain, moved bool) {
	for number := range before.window.notIn(&after.window) {
		b.Delete(kindBlock, numberKey(number))
	}
	for number := range after.window.notIn(&before.window) {
		record, err := after.record(number, true)
		b.encode(kindBlock, numberKey(number), record, err)
	}
	if moved || !after.archived.Equal(before.archived) || after.history.saved != before.history.saved {
		b.encode(kindArchive, nil, archiveRecord{after.archived.Spans(), after.history.saved}, nil)
	}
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
func (b *batch) putCheats(count uint64, before, after *chainState) uint64 {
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
func scan[T any](db *kv.Store, kind byte, from []byte, visit func(key []byte, record T) error) error {
	return db.Scan(kind, from, func(key, value []byte) error {
		var record T
		if err := rlp.DecodeBytes(value, &record); err != nil {
			return err
		}
		return visit(key, record)
	})
}

func (n *Node) loadStore(v *view) error {
	s, wanted := n.store, n.config.ChainID
	text, err := s.db.Get(kindMeta)
	if err == nil && text == nil {
		n.archive, _, err = archive.Open(s.db, nil)
		return err
	}
	var meta metaRecord
	if err = cmp.Or(err, json.Unmarshal(text, &meta), meta.check()); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	if wanted != 0 && wanted != meta.ChainID && wanted != meta.FirstChainID {
		return invalid("it holds chain id %d, which conflicts with chain id %d", meta.ChainID, wanted)
	}
	if v.chainState, err = n.loadChainState(meta.nextRecord); err != nil {
		if failure := s.db.Err(); failure != nil && !kv.IsDamage(failure) {
			return failure // a full disk, say, which leaves the store sound
		}
		return fmt.Errorf("it is damaged: %w", err)
	}
	if err := n.checkSavedStart(v.chain.first, meta.Flags); err != nil {
		return err
	}
	if err := n.attachOrigin(&v.chain, v); err != nil {
		return err
	}
	n.resumed, s.identity, v.nextSnapshot = true, meta.storeIdentity, meta.NextSnapshot
	n.restore(v, meta.settingsRecord)
	if err := s.loadImpersonation(&v.settings); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	if s.leftBehind > 0 {
		return s.save(v, v)
	}
	return nil
}

// loadChain opens the archive, and reads the window. If the store has more blocks outside the archive than that, as
// one of version 1 has, it archives them. They count as moved only with the next save, so a crash loses nothing.
func (n *Node) loadChain() (c chain, err error) {
	s := n.store
	var saved archiveRecord
	if err := scan(s.db, kindArchive, nil, func(_ []byte, record archiveRecord) error { saved = record; return nil }); err != nil {
		return c, err
	}
	sealed, err := s.loadState()
	if err != nil {
		return c, err
	}
	if n.archive, s.archived, err = archive.Open(s.db, saved.Spans); err != nil {
		return c, err
	}
	builder, err := n.newBuilder(n.life, s.archived, saved.StatesFrom)
	if err != nil {
		return c, err
	}
	defer builder.close()
	if err := scan(s.db, kindBlock, numberKey(builder.newest.end), func(_ []byte, record format.Block) error { return builder.add(record) }); err != nil {
		return c, err
	}
	if c, err = builder.finish(sealed); err == nil && !c.archived.Equal(s.archived) {
		s.leftBehind = c.window.from
	}
	return c, err
}

func (n *Node) loadChainState(next nextRecord) (chainState, error) {
	c, err := n.loadChain()
	if err != nil {
		return chainState{}, err
	}
	s, m := n.store, chainStateAt(c)
	cheatsErr := scan(s.db, kindCheat, nil, func(_ []byte, diff ledger.Diff) error {
		m.state = m.state.Apply(diff)
		s.cheats++
		return nil
	})
	var pooled []format.Tx
	poolErr := scan(s.db, kindPooled, nil, func(_ []byte, record format.Tx) error {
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
		scan(s.db, kindAccount, nil, func(key []byte, record accountRecord) error {
			a := at(key)
			a.Nonce, a.Balance = record.Nonce, *record.Balance
			return nil
		}),
		s.db.Scan(kindCode, nil, func(key, code []byte) error {
			at(key).SetCode(code)
			return nil
		}),
		s.db.Scan(kindSlot, nil, func(key, value []byte) error {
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
func (p *pool) restore(records []format.Tx) error {
	slices.SortFunc(records, func(a, b format.Tx) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for _, record := range records {
		tx, err := txOf(record)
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
