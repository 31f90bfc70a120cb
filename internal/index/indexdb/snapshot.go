package indexdb

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/world/abitype"
)

// A client that reads a model in many requests needs all its pages to be true at one block. The history has all that
// takes, so nothing is kept open between the requests, and any process can answer them.

var (
	errNoSnapshot = errors.New("the snapshot must be one that status { snapshot } gave")
	// Clients know this error by its first words.
	errSnapshotGone = errors.New("the snapshot is no longer on the chain: start again from a new one")
)

// snapshotID is the last block that had logs, and the number of logs by its end. Later blocks without logs change no record.
type snapshotID struct {
	Block Block
	Logs  uint64
}

// Snapshot returns a name for the records as the view has them, for [View.RecordsAt].
func (v *View) Snapshot() (string, error) {
	s, err := v.conn.blockWhere(`busy = 1 ORDER BY number DESC`)
	encoded, _ := rlp.EncodeToBytes(snapshotID{s.Block, uint64(s.Logs)}) // these types always encode
	return base64.RawURLEncoding.EncodeToString(encoded), v.explain(err)
}

// logsAt returns the number of logs that a snapshot covers.
func (v *View) logsAt(snapshot string) (int64, error) {
	var id snapshotID
	encoded, err := base64.RawURLEncoding.DecodeString(snapshot)
	if err != nil || rlp.DecodeBytes(encoded, &id) != nil || id.Block.Number > math.MaxInt64 {
		return 0, errNoSnapshot
	} else if id == (snapshotID{}) {
		return 0, nil
	}
	s, err := v.conn.statusAt(id.Block.Number)
	if err == nil && id != (snapshotID{s.Block, uint64(s.Logs)}) {
		return 0, errSnapshotGone
	}
	return s.Logs, v.explain(err)
}

// RecordsAt returns the records that a model had at a snapshot and whose first keys match, newest first. Besides its
// rows, a page costs a look at each change since the snapshot.
func (v *View) RecordsAt(snapshot, model string, keyPrefix []string) (*List[*Record], error) {
	logs, err := v.logsAt(snapshot)
	if err != nil {
		return nil, err
	}
	conditions, words, err := v.keyPrefix(model, keyPrefix)
	if err != nil {
		return nil, err
	}
	l, err := v.Records(model, conditions, Order{})
	if err != nil {
		return nil, err
	}
	l.where("_id <= ? AND _change <= ?", logs, logs)

	// The first change to a record after the snapshot names the one that the record then had.
	const replaced = `SELECT previous, (SELECT slots FROM _changes WHERE id = c.previous), (SELECT keys FROM _entities WHERE id = c.entity)
		FROM _changes c WHERE id > ? AND previous BETWEEN 1 AND ? AND world + 0 = ? AND model + 0 = ?`
	m := v.World.Model(model)
	return l, v.each(replaced, []any{logs, logs, v.World.id, m.id}, func(row scanner) error {
		var change int64
		var held slots
		var keys []byte
		if err := row.Scan(&change, &held, &keys); err != nil {
			return err
		}
		if words.MatchesPrefix(keys) {
			l.former = append(l.former, formerRow{int64(held.of(m.id).Created), change})
		}
		return nil
	})
}

// KeyPrefix returns the conditions that a model's first keys have some values, or any for *.
func (v *View) KeyPrefix(model string, keys []string) ([]Condition, error) {
	conditions, _, err := v.keyPrefix(model, keys)
	return conditions, err
}

func (v *View) keyPrefix(model string, keys []string) (conditions []Condition, words KeyPattern, err error) {
	m, err := v.model(model)
	if err != nil {
		return nil, nil, err
	} else if len(keys) > len(m.keys) {
		return nil, nil, fmt.Errorf("keyPrefix has %d keys, and %s has %d", len(keys), m.Name, len(m.keys))
	}
	words = make(KeyPattern, len(keys))
	for i, key := range keys {
		if key == "*" {
			continue
		}
		var word []byte
		value, err := m.keys[i].Type.Parse(key)
		if err == nil {
			word, err = abitype.Pack(m.keys[i:i+1], []abitype.Value{value})
		}
		if err != nil {
			return nil, nil, fmt.Errorf("keyPrefix: %s: %w", m.keys[i].Name, err)
		}
		conditions, words[i] = append(conditions, Condition{Field: m.keys[i].Name, Operator: Equal, Value: key}), []common.Hash{common.Hash(word)}
	}
	return conditions, words, nil
}
