package node

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tatami/tatami/internal/jsonfile"
	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
)

// MaxDumpBytes bounds what DumpState makes, before it is compressed, and so what LoadState unpacks.
const MaxDumpBytes = 1 << 30

// dump is a state file. Accounts differs between writing and reading, which is more lenient.
type dump[Accounts any] struct {
	Version  int         `json:"tatami"`
	Height   uint64      `json:"best_block_number"`
	Block    *struct{}   `json:"block"`    // always null; without it anvil would not read the accounts
	Accounts Accounts    `json:"accounts"` // the working state
	Chain    []byte      `json:"chain"`    // a dumpedChain, in RLP
	Checksum common.Hash `json:"checksum"` // of the accounts' state root and Chain
}

type readDump = dump[jsonfile.Accounts[jsonfile.Uint256]]

// dumpedAccount is an account in the form that both anvil and go-ethereum read.
type dumpedAccount struct {
	Nonce   uint64                      `json:"nonce"`
	Balance *hexutil.Big                `json:"balance"`
	Code    hexutil.Bytes               `json:"code"`
	Storage map[common.Hash]common.Hash `json:"storage"`
}

type dumpedChain struct {
	Blocks []format.Block
	Cheats ledger.Diff // undoes the cheats made since the head
	Pool   []format.Tx
	Meta   []byte // a dumpedMeta, in JSON
}

type dumpedMeta struct {
	nextRecord
	settingsRecord
	Store common.Hash `json:"store,omitzero"` // the id of the store that it was saved from, if any
}

// savedState is one of Tatami's state files, decoded.
type savedState struct {
	moment
	dumpedMeta
}

func checksum(state ledger.State, chain []byte) common.Hash {
	return crypto.Keccak256Hash(state.Root().Bytes(), chain)
}

func (n *Node) encodeState(v *view, history bool) ([]byte, error) {
	m, meta := &v.moment, dumpedMeta{nextRecord: nextRecord{v.clock, v.plan}, settingsRecord: v.settings.record()}
	if n.store != nil {
		meta.Store = n.store.identity.ID
	}
	metaText, err := json.Marshal(meta)
	if err != nil {
		return nil, err
	}
	c := dumpedChain{Cheats: m.state.Diff(m.sealed), Meta: metaText}
	err = m.chain.records(context.Background(), history, func(record format.Block) error {
		c.Blocks = append(c.Blocks, record)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for tx := range m.pool.byHash.Values {
		record, err := (*tx).record()
		if err != nil {
			return nil, err
		}
		c.Pool = append(c.Pool, record)
	}
	encoded, err := rlp.EncodeToBytes(c)
	if err != nil {
		return nil, err
	}
	accounts := make(map[common.Address]dumpedAccount)
	for a := range m.state.Accounts {
		storage := make(map[common.Hash]common.Hash)
		for slot := range a.Storage.Slots {
			storage[slot.Key] = slot.Value
		}
		accounts[a.Address] = dumpedAccount{a.Nonce, (*hexutil.Big)(a.Balance.ToBig()), a.Code(), storage}
	}
	return json.Marshal(dump[map[common.Address]dumpedAccount]{stateVersion(), m.head.Number(), nil, accounts, encoded, checksum(m.state, encoded)})
}

// decodeOwnState reads a state file of Tatami's, of this version or an older one.
func (n *Node) decodeOwnState(text []byte) (*savedState, error) {
	var d readDump
	if err := jsonfile.Unmarshal(text, &d); err != nil {
		return nil, err
	}
	accounts, err := accountsOf(d.Accounts.Alloc())
	if err != nil {
		return nil, err
	}
	state := ledger.State{}.Update(accounts...)
	if checksum(state, d.Chain) != d.Checksum {
		return nil, jsonfile.ErrorAt(text, errors.New(`"accounts" and "chain" do not match it, so they were changed after the file was saved`), "checksum")
	}
	saved, err := n.decodeChain(d.Chain, d.Version, state)
	if err != nil {
		return nil, jsonfile.ErrorAt(text, err, "chain")
	}
	if last := saved.head.Number(); last != d.Height {
		return nil, jsonfile.ErrorAt(text, fmt.Errorf("it is %d, but its last block is %d", d.Height, last), "best_block_number")
	}
	return saved, nil
}

func (n *Node) decodeChain(encoded []byte, version int, state ledger.State) (saved *savedState, err error) {
	for _, migrate := range stateMigrations[version-1:] {
		if encoded, err = migrate(encoded); err != nil {
			return nil, err
		}
	}
	var c dumpedChain
	if err := rlp.DecodeBytes(encoded, &c); err != nil {
		return nil, err
	}
	saved = new(savedState)
	if err := cmp.Or(json.Unmarshal(c.Meta, &saved.dumpedMeta), saved.check()); err != nil {
		return nil, err
	}
	if saved.moment, err = n.momentOf(c.Blocks, state.Apply(c.Cheats)); err != nil {
		return nil, err
	}
	if len(c.Cheats) > 0 {
		saved.state = state
	}
	return saved, errors.Join(saved.pool.restore(c.Pool), saved.resume(saved.nextRecord))
}

// DumpState returns all that Snapshot keeps, as gzipped JSON for LoadState. With
// history it has the state of old blocks too. It does not hold up mining.
func (n *Node) DumpState(history bool) ([]byte, error) {
	text, err := n.encodeState(n.view(), history)
	if err != nil {
		return nil, err
	}
	if len(text) > MaxDumpBytes {
		return nil, fmt.Errorf("the dump is larger than the limit of %d MiB: save it to a file with --dump-state", MaxDumpBytes>>20)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write(text)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

// LoadState takes a dump or a state file, as JSON, gzipped, or gzipped in hex.
//
// One of Tatami's replaces the chain, state, clock, fees and pool. One of anvil's
// replaces the chain, and its accounts are merged into the present ones.
func (n *Node) LoadState(data []byte) error {
	load, _, err := n.decodeState(data)
	if err != nil {
		return err
	}
	return n.write(func(d *draft) error { return load(&d.view) })
}

// decodeState does all of a load that does not depend on the view, and returns the rest as load. For a state of
// Tatami's it also returns what that holds.
func (n *Node) decodeState(data []byte) (load func(*view) error, own *savedState, err error) {
	text, err := unpack(data, MaxDumpBytes)
	if err != nil {
		return nil, nil, damaged(err)
	}
	var kind struct {
		Version  jsontext.Value `json:"tatami"`
		Checksum jsontext.Value `json:"checksum"` // marks a file of Tatami's that has lost its version
	}
	if err := jsonfile.Unmarshal(text, &kind); err != nil {
		return nil, nil, damaged(err)
	}
	if kind.Version == nil && kind.Checksum == nil {
		load, err = n.decodeAnvilState(text)
		return load, nil, err
	}
	switch version, err := strconv.Atoi(string(kind.Version)); {
	case err != nil || version < 1:
		return nil, nil, damaged(jsonfile.ErrorAt(text, errors.New("expected the format's version, a whole number from 1"), "tatami"))
	case version > stateVersion():
		return nil, nil, invalid("the state has format version %d, newer than this release's %d", version, stateVersion())
	}
	if own, err = n.decodeOwnState(text); err != nil {
		return nil, nil, damaged(err)
	}
	return func(v *view) (err error) {
		loaded := own.moment
		if loaded.chain, err = n.withOlderStates(loaded.chain, v.chain); err == nil {
			loaded.head = loaded.chain.window.block(loaded.head.Number())
			v.moment = loaded
		}
		return err
	}, own, nil
}

// withOlderStates returns the present chain's own blocks in place of a loaded chain that is an earlier stage of it, and
// has fewer of its old states.
func (n *Node) withOlderStates(loaded, present chain) (chain, error) {
	head := loaded.end() - 1
	if present.history.saved >= loaded.history.saved || present.history.oldest > loaded.history.oldest {
		return loaded, nil
	}
	if hash, err := present.hash(head); err != nil || hash != loaded.window.link(head).hash {
		return loaded, err
	}
	earlier, err := n.endingAt(n.life, present, head)
	if err != nil || earlier.statesAt(head).end.Root() != loaded.statesAt(head).end.Root() {
		return loaded, err
	}
	return earlier, nil
}

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return invalid("the state is damaged or of an unknown kind: %w", cause)
}
