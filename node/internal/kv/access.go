package kv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

// Read gives use an iterator over the entries whose keys begin with kind. The iterator ends early at a failure of the
// disk, so nothing that use has found counts unless Read returns nil.
func (s *Store) Read(kind byte, use func(*Iterator) error) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.users.Done()
	raw, err := s.db.NewIter(&pebble.IterOptions{LowerBound: []byte{kind}, UpperBound: []byte{kind + 1}})
	if err != nil {
		return err
	}
	it := &Iterator{raw: raw, sought: []byte{kind}}
	err = use(it)
	if failure := cmp.Or(it.err, raw.Close()); failure != nil {
		return fmt.Errorf("cannot read the store in %s: %w", s.dir, failure)
	}
	return err
}

// Iterator moves among the entries of one kind. Its keys are without the kind, and no key or value may be kept past
// the next move. Each move reports whether it found an entry. After a failure, none does.
type Iterator struct {
	raw    *pebble.Iterator
	sought []byte
	err    error // Pebble's own would be forgotten at the next seek
}

func (it *Iterator) moved(found bool) bool {
	it.err = cmp.Or(it.err, it.raw.Error())
	return found && it.err == nil
}

func (it *Iterator) withKind(key []byte) []byte {
	it.sought = append(it.sought[:1], key...)
	return it.sought
}

// From moves to the first entry at or after key.
func (it *Iterator) From(key []byte) bool { return it.moved(it.raw.SeekGE(it.withKind(key))) }

// Before moves to the last entry before key.
func (it *Iterator) Before(key []byte) bool { return it.moved(it.raw.SeekLT(it.withKind(key))) }

func (it *Iterator) Next() bool  { return it.moved(it.raw.Next()) }
func (it *Iterator) Key() []byte { return it.raw.Key()[1:] }

func (it *Iterator) Value() []byte {
	value, err := it.raw.ValueAndErr()
	it.err = cmp.Or(it.err, err)
	return value
}

// Scan visits, in order, the entries of a kind from a key on.
func (s *Store) Scan(kind byte, from []byte, visit func(key, value []byte) error) error {
	return s.Read(kind, func(it *Iterator) (err error) {
		for found := it.From(from); found && err == nil; found = it.Next() {
			err = visit(it.Key(), it.Value())
		}
		return err
	})
}

// Get returns the one entry of a kind that has no further key, or nil.
func (s *Store) Get(kind byte) (value []byte, err error) {
	err = s.Read(kind, func(it *Iterator) error {
		if it.From(nil) && len(it.Key()) == 0 {
			value = bytes.Clone(it.Value())
		}
		return nil
	})
	return value, err
}

// Batch is a set of changes that are written together. Pebble's methods fail only for a batch with an index, which
// this is not.
type Batch struct{ batch *pebble.Batch }

// Set sets an entry, which may be empty.
func (b Batch) Set(kind byte, key, value []byte) {
	op := b.batch.SetDeferred(1+len(key), len(value))
	op.Key[0] = kind
	copy(op.Key[1:], key)
	copy(op.Value, value)
	_ = op.Finish()
}

func (b Batch) Delete(kind byte, key []byte) { _ = b.batch.Delete(append([]byte{kind}, key...), nil) }

// DeleteRange deletes the entries from one key up to, and not including, another.
func (b Batch) DeleteRange(kind byte, from, to []byte) {
	_ = b.batch.DeleteRange(append([]byte{kind}, from...), append([]byte{kind}, to...), nil)
}

// Put sets an entry, or deletes it if value is empty.
func (b Batch) Put(kind byte, key, value []byte) {
	if len(value) == 0 {
		b.Delete(kind, key)
	} else {
		b.Set(kind, key, value)
	}
}

// Write applies all that fill puts in a batch, or none of it.
func (s *Store) Write(fill func(Batch) error) error {
	if s.temporary {
		return s.WriteUnsynced(fill)
	}
	return s.write(fill, pebble.Sync)
}

// WriteUnsynced is Write, but a crash may undo it until the next Write has returned.
func (s *Store) WriteUnsynced(fill func(Batch) error) error { return s.write(fill, pebble.NoSync) }

func (s *Store) write(fill func(Batch) error, options *pebble.WriteOptions) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.users.Done()
	batch := s.db.NewBatch()
	if err := fill(Batch{batch}); err != nil {
		return err
	}
	if batch.Empty() {
		return errors.Join(s.Err(), batch.Close())
	}
	if err := s.guard(func() error { return batch.Commit(options) }); err != nil {
		return s.Err()
	}
	return batch.Close()
}
