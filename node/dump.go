package node

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/ledger"
)

// maxUnpackedDump bounds what a compressed dump may grow to.
const maxUnpackedDump = 1 << 30

// dump is a state file. A is dumpedAccount when it is written.
type dump[A any] struct {
	Version  int                  `json:"tatami"`
	Height   uint64               `json:"best_block_number"`
	Block    *struct{}            `json:"block"`    // always null; without it anvil would not read the accounts
	Accounts map[common.Address]A `json:"accounts"` // the working state
	Chain    []byte               `json:"chain"`    // a dumpedChain, in RLP
	Checksum common.Hash          `json:"checksum"` // of the accounts' state root and Chain
}

// dumpedAccount is an account in the form that both anvil and go-ethereum read.
type dumpedAccount struct {
	Nonce   uint64                      `json:"nonce"`
	Balance *hexutil.Big                `json:"balance"`
	Code    hexutil.Bytes               `json:"code"`
	Storage map[common.Hash]common.Hash `json:"storage"`
}

type dumpedChain struct {
	Blocks []blockRecord
	Cheats ledger.Diff // undoes the cheats made since the head
	Pool   []txRecord
	Next   []byte // a nextRecord, in JSON
}

func checksum(state ledger.State, chain []byte) common.Hash {
	return crypto.Keccak256Hash(state.Root().Bytes(), chain)
}

func (m *moment) encode(history bool) ([]byte, error) {
	next, err := json.Marshal(nextRecord{m.clock, m.plan})
	if err != nil {
		return nil, err
	}
	c := dumpedChain{Blocks: make([]blockRecord, 0, m.chain.links.Len()), Cheats: m.state.Diff(m.sealed), Next: next}
	for number := m.chain.first; number < m.chain.end(); number++ {
		record, err := m.chain.record(number, history)
		if err != nil {
			return nil, err
		}
		c.Blocks = append(c.Blocks, record)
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
	return json.Marshal(dump[dumpedAccount]{formatVersion, m.head.Number(), nil, accounts, encoded, checksum(m.state, encoded)})
}

func momentOf(d *dump[types.Account], keep retention) (m moment, err error) {
	accounts, err := accountsOf(d.Accounts)
	if err != nil {
		return m, err
	}
	state := ledger.State{}.Update(accounts...)
	if checksum(state, d.Chain) != d.Checksum {
		return m, errors.New("it does not match its checksum")
	}
	var c dumpedChain
	if err := rlp.DecodeBytes(d.Chain, &c); err != nil {
		return m, err
	}
	var next nextRecord
	if err := json.Unmarshal(c.Next, &next); err != nil {
		return m, err
	}
	var blocks chainReader
	for _, record := range c.Blocks {
		if err := blocks.add(record); err != nil {
			return m, err
		}
	}
	if m, err = blocks.finish(state.Apply(c.Cheats), keep); err != nil {
		return m, err
	}
	if m.head.Number() != d.Height {
		return m, fmt.Errorf("its height is %d, but its last block is %d", d.Height, m.head.Number())
	}
	if len(c.Cheats) > 0 {
		m.state = state
	}
	err = errors.Join(m.pool.restore(c.Pool), m.resume(next))
	return m, err
}

// DumpState returns all that Snapshot keeps, as gzipped JSON for LoadState. With
// history it has the state of old blocks too. It does not hold up mining.
func (n *Node) DumpState(history bool) ([]byte, error) {
	text, err := n.view().encode(history)
	if err != nil {
		return nil, err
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
	load, err := n.decodeState(data)
	if err != nil {
		return err
	}
	return n.write(func(d *draft) error { return load(&d.view) })
}

// decodeState does all of a load that does not depend on the view, and returns the rest.
func (n *Node) decodeState(data []byte) (func(*view) error, error) {
	text, err := unpack(data, maxUnpackedDump)
	if err != nil {
		return nil, damaged(err)
	}
	var kind struct {
		Version *int `json:"tatami"`
	}
	if err := json.Unmarshal(text, &kind); err != nil {
		return nil, damaged(err)
	}
	if kind.Version == nil {
		return n.decodeAnvilState(text)
	}
	if *kind.Version != formatVersion {
		return nil, invalid("the state has format version %d, and this release reads version %d", *kind.Version, formatVersion)
	}
	var own dump[types.Account]
	if err := json.Unmarshal(text, &own); err != nil {
		return nil, damaged(err)
	}
	loaded, err := momentOf(&own, n.retention)
	if err != nil {
		return nil, damaged(err)
	}
	return func(v *view) error {
		loaded.chain = loaded.chain.onto(v.chain)
		loaded.head = loaded.chain.block(loaded.head.Number())
		v.moment = loaded
		return nil
	}, nil
}

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return invalid("the state is damaged or of an unknown kind: %w", cause)
}

func unpack(data []byte, limit int64) ([]byte, error) {
	const byteOrderMark, gzipMagic = "\ufeff", "\x1f\x8b"
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if text := bytes.Trim(data, "\" \t\r\n"); bytes.HasPrefix(text, []byte("0x")) {
		var err error
		if data, err = hexutil.Decode(string(text)); err != nil {
			return nil, err
		}
	}
	if !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return data, nil
	}
	// Measure first, so that a little input cannot take much memory and then be refused.
	size, err := gunzip(io.Discard, data, limit+1)
	if err != nil {
		return nil, err
	} else if size > limit {
		return nil, fmt.Errorf("it unpacks to more than the limit of %d MiB: unpack it and pass the file to --load-state", limit>>20)
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = gunzip(text, data, size)
	return text.Bytes(), err
}

func gunzip(to io.Writer, data []byte, most int64) (int64, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	return io.Copy(to, io.LimitReader(r, most))
}
