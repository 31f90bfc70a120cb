package node

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	ethmath "github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

var (
	modelSeeds = flag.Uint64("model-seeds", 4, "the seeds of the model test, from 0")
	modelSteps = flag.Int("model-steps", 350, "the steps of the model test, for each seed")
)

// modelRun changes a node and the model alike, at random.
type modelRun struct {
	testNode
	random *rand.Rand
	config Config
	drops  *Subscription
	done   map[string]int // how often each kind of step took effect

	// What a subscriber and a log filter have been told, and not told to forget.
	blocks *Subscription
	heard  []common.Hash
	cursor *Cursor
	polled []*types.Log

	chain     modelChain
	chainID   uint64
	snapshots map[uint64]modelChain
	dumps     []modelDump

	dir, file       string
	inStore, inFile *modelSave
	fileIsStores    bool // the store began with the file, or saved it
}

type modelDump struct {
	data  []byte
	chain modelChain
}

type modelSave struct {
	chain   modelChain
	chainID uint64
}

func TestNodeFollowsTheModel(t *testing.T) {
	done := map[string]int{}
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &modelRun{random: rand.New(rand.NewPCG(seed, 12)), done: done, dir: t.TempDir(), file: scratchFile(t)}
			m.t = t
			m.start()
			var steps []string
			defer func() {
				if t.Failed() {
					t.Logf("after %d steps, the last of them %q", len(steps), steps[max(0, len(steps)-15):])
				}
			}()
			for range *modelSteps {
				name, step := m.choose()
				steps = append(steps, name)
				// A refusal must name its kind, and change nothing.
				if err := step(); err == nil {
					done[name]++
				} else if !errors.Is(err, ErrRejected) && !errors.Is(err, ErrInvalid) {
					t.Fatal(err)
				}
				m.follow()
				m.matches(&m.chain)
			}
		})
	}
	t.Log(done)
	wanted := []string{"mined type 0", "mined type 1", "mined type 2", "mined type 3", "mined type 4", "failed", "dropped", "two chains", "archived"}
	for _, name := range slices.Concat(wanted, modelStorage, slices.Collect(maps.Keys(new(modelRun).steps()))) {
		if done[name] == 0 {
			t.Errorf("no seed reached %q", name)
		}
	}
}

func oneOf[T any](m *modelRun, choices ...T) T { return choices[m.random.IntN(len(choices))] }

type modelStep struct {
	weight int
	take   func() error
}

func (m *modelRun) choose() (string, func() error) {
	steps, names := m.steps(), []string{}
	for _, name := range slices.Sorted(maps.Keys(steps)) {
		names = append(names, slices.Repeat([]string{name}, steps[name].weight)...)
	}
	name := oneOf(m, names...)
	return name, steps[name].take
}

func (m *modelRun) steps() map[string]modelStep {
	sender := func() common.Address { return oneOf(m, alice, bob, stranger) }
	huge := new(big.Int).Lsh(common.Big1, feeBits)
	return map[string]modelStep{
		"send":     {40, m.sendOne},
		"mine":     {8, m.mineSome},
		"automine": {3, func() error { return m.SetAutomine(m.random.IntN(3) > 0) }},
		"drop":     {2, func() error { return m.DropTransactionsFrom(sender()) }},
		"set balance": {4, func() error {
			address, balance := oneOf(m, stranger, stranger, bob), oneOf(m, new(big.Int), gwei(1e9), gwei(1e9), ethmath.MaxBig256)
			return m.cheatBoth(m.SetBalance(address, balance), address, func(a *types.Account) { a.Balance = balance })
		}},
		"set nonce": {3, func() error {
			address := sender()
			now := m.chain.working.get(address).Nonce
			nonce := oneOf(m, 0, 0, now-1, now+1, math.MaxUint64-1)
			return m.cheatBoth(m.SetNonce(address, nonce), address, func(a *types.Account) { a.Nonce = nonce })
		}},
		"set code": {2, func() error {
			code := make([]byte, oneOf(m, 0, 1, 30_000))
			return m.cheatBoth(m.SetCode(stranger, code), stranger, func(a *types.Account) { a.Code = code })
		}},
		"set storage": {3, func() error {
			slot, value := oneOf(m, word(0), word(1), common.MaxHash), oneOf(m, word(0), word(7), common.MaxHash)
			return m.cheatBoth(m.SetStorage(recorder, slot, value), recorder, func(a *types.Account) { a.Storage[slot] = value })
		}},
		"set base fee": {3, func() error {
			return m.SetNextBaseFee(oneOf(m, new(big.Int), new(big.Int), common.Big1, gwei(1), gwei(3), new(big.Int).Sub(huge, common.Big1), huge))
		}},
		"set gas limit": {2, func() error {
			return m.SetBlockGasLimit(oneOf[uint64](m, 0, 150_000, 150_000, DefaultGasLimit, DefaultGasLimit, math.MaxUint64))
		}},
		"set time":     {2, func() error { return errorOf(m.SetTime(oneOf[uint64](m, 0, year, maxTime, math.MaxUint64))) }},
		"set step":     {1, func() error { return m.SetBlockTimestampInterval(oneOf[uint64](m, 0, 12, maxTime)) }},
		"set coinbase": {1, func() error { return m.SetCoinbase(oneOf(m, dev[8].Address, common.MaxAddress)) }},
		"set chain id": {1, func() error {
			m.chainID = oneOf[uint64](m, 1, DefaultChainID, math.MaxUint64)
			return m.SetChainID(m.chainID)
		}},
		"snapshot": {5, func() error {
			m.snapshots[must(m.Snapshot())] = m.chain.clone()
			return nil
		}},
		"revert":   {4, m.revertToOne},
		"rollback": {2, func() error { return m.rewind(m.Rollback) }},
		"reorg":    {2, m.reorgSome},
		"reset": {1, func() error {
			m.chain, m.snapshots = modelGenesis(), map[uint64]modelChain{}
			return m.Reset()
		}},
		"dump":    {2, m.dumpOne},
		"load":    {3, m.loadOne},
		"poll":    {5, m.poll},
		"trace":   {3, m.traceAll},
		"restart": {4, m.restartSomehow},
	}
}

func modelGenesis() modelChain {
	accounts := modelAccounts{}
	for address, given := range contracts {
		accounts = accounts.with(address, func(a *types.Account) { a.Code = given.Code; maps.Copy(a.Storage, given.Storage) })
	}
	for _, account := range dev {
		accounts = accounts.credit(account.Address, new(big.Int).Mul(big.NewInt(10_000), gwei(1e9)))
	}
	accounts = accounts.with(params.DeterministicFactoryAddress, func(a *types.Account) { a.Code = params.DeterministicFactoryCode })
	accounts = accounts.with(params.HistoryStorageAddress, func(a *types.Account) { a.Code = params.HistoryStorageCode })
	return modelChain{working: accounts, pool: map[common.Hash]bool{}}
}

// follow gives the model the blocks that the step made, and the drops that the node reported.
func (m *modelRun) follow() {
	for number := uint64(len(m.chain.blocks)); number <= m.Head().Number(); number++ {
		b := m.blockAt(number)
		if err := m.chain.add(b); err != nil {
			m.t.Fatalf("block %d: %v", number, err)
		}
		for _, tx := range b.Txs {
			equal(m.t, "chain id of a mined transaction", tx.ChainId().Uint64(), m.chainID)
			if m.done[fmt.Sprint("mined type ", tx.Type())]++; tx.Err != "" {
				m.done["failed"]++
			}
		}
	}
	for e, ok, _ := m.drops.Poll(); ok; e, ok, _ = m.drops.Poll() {
		delete(m.chain.pool, e.Dropped.Hash())
		m.done["dropped"]++
	}
	for e, ok, err := m.blocks.Poll(); ok || err != nil; e, ok, err = m.blocks.Poll() {
		if check(m.t, err); e.Rewound != nil {
			m.heard = m.heard[:e.Rewound.Number()+1]
		} else if !e.Removed {
			m.heard = append(m.heard[:min(len(m.heard), int(e.Block.Number()))], e.Block.Hash)
		}
	}
	equal(m.t, "blocks that a subscriber knows", len(m.heard), len(m.chain.blocks))
	for number, hash := range m.heard {
		equal(m.t, "a block that a subscriber knows", hash, m.chain.blocks[number].hash)
	}
	if !m.view().chain.archived.IsEmpty() {
		m.done["archived"]++
	}
	m.chain.prune(m.config.PruneHistory, m.config.Dir+m.config.State+m.config.DumpState != "")
	equal(m.t, "chain id", m.ChainID(), m.chainID)
}

func (m *modelRun) cheatBoth(err error, address common.Address, change func(*types.Account)) error {
	if err == nil {
		m.chain.cheat(address, change)
	}
	return err
}

func (m *modelRun) request() Request {
	r := Request{From: oneOf(m, alice, alice, bob, stranger), Gas: new(uint64(140_000)), To: &recorder}
	switch m.random.IntN(6) {
	case 0:
		r.To, r.Data = nil, modelInitCode
	case 1:
		r.To = &reverter
	case 2, 3:
		r.From, r.To, r.Value = alice, &stranger, oneOf(m, common.Big1, gwei(1e9))
	default:
		r.Data = word(m.random.Uint64N(3)).Bytes()
	}
	nonce := must(m.Nonce(m.t.Context(), r.From, Pending))
	r.Nonce = oneOf(m, nil, nil, nil, nil, nil, new(nonce+1), new(nonce-1))
	switch kind := uint8(m.random.IntN(5)); {
	case kind == types.BlobTxType && r.To != nil:
		r.BlobHashes = slices.Repeat([]common.Hash{{1}}, oneOf(m, 1, 6))
	case kind == types.SetCodeTxType && r.To != nil:
		authorization := types.SetCodeAuthorization{ChainID: *uint256.NewInt(m.chainID), Address: getter}
		if authorization.Nonce = must(m.Nonce(m.t.Context(), bob, Pending)); r.From == bob {
			authorization.Nonce++
		}
		r.AuthorizationList = append(r.AuthorizationList, must(types.SignSetCode(dev[1].Key, authorization)))
	case kind < types.BlobTxType:
		r.Type = &kind
	}
	return r
}

func (m *modelRun) sendOne() error {
	hash, err := m.SendUnsigned(m.t.Context(), m.request())
	if err == nil {
		m.chain.pool[hash] = true
	}
	return err
}

func (m *modelRun) mineSome() error {
	before, count := m.Head().Number(), oneOf[uint64](m, 1, 1, 2, 5)
	head, err := m.Mine(m.t.Context(), MineOptions{Blocks: count})
	if err == nil && head.Number() < before+count {
		m.t.Fatalf("%d blocks led from %d to %d", count, before, head.Number())
	}
	return err
}

func (m *modelRun) revertToOne() error {
	if len(m.snapshots) == 0 {
		return ErrInvalid
	}
	id := oneOf(m, slices.Sorted(maps.Keys(m.snapshots))...)
	m.revert(id)
	m.chain = m.snapshots[id]
	maps.DeleteFunc(m.snapshots, func(later uint64, _ modelChain) bool { return later >= id })
	return nil
}

// rewind has the node go back a few blocks, and the model too if the node did.
func (m *modelRun) rewind(goBack func(depth uint64) error) error {
	c, depth := &m.chain, 1+m.random.IntN(4)
	err := goBack(uint64(depth))
	if errors.Is(err, ErrPruned) && c.head()-depth < c.readable {
		return ErrInvalid
	} else if err == nil {
		c.blocks = slices.Clone(c.blocks[:len(c.blocks)-depth])
		c.working, c.readable, c.saved = c.blocks[c.head()].state, min(c.readable, c.head()), min(c.saved, c.head())
	}
	return err
}

func (m *modelRun) reorgSome() error {
	return m.rewind(func(depth uint64) error {
		first := m.Head().Number() + 1 - depth
		r := Request{From: dev[2].Address, To: &recorder, Data: word(1).Bytes()}
		err := m.Reorg(m.t.Context(), depth, []ReorgTx{{Request: &r}})
		if err == nil {
			m.chain.pool[m.blockAt(first).Txs[0].Hash()] = true
		}
		return err
	})
}

func (m *modelRun) dumpOne() error {
	history, chain := m.random.IntN(3) > 0, m.chain.clone()
	if !history {
		chain.saved = chain.head()
	}
	chain.readable = chain.saved
	m.dumps = append(m.dumps, modelDump{must(m.DumpState(history)), chain})
	return nil
}

func (m *modelRun) loadOne() error {
	if len(m.dumps) == 0 {
		return ErrInvalid
	}
	dump := oneOf(m, m.dumps[max(0, len(m.dumps)-3):]...)
	check(m.t, m.LoadState(dump.data))
	m.chain = dump.chain.clone()
	return nil
}

// poll reads a log filter a little at a time, until it has caught up with the chain.
func (m *modelRun) poll() error {
	for {
		logs := must(m.cursor.Logs(m.t.Context(), LogQuery{Addresses: []common.Address{recorder}}, func(*types.Log) bool { return true }, 2))
		if len(logs) == 0 {
			break
		}
		for _, log := range logs {
			if log.Removed {
				m.polled = slices.DeleteFunc(m.polled, func(l *types.Log) bool { return l.BlockHash == log.BlockHash && l.Index == log.Index })
			} else {
				m.polled = append(m.polled, log)
			}
		}
	}
	equal(m.t, "logs that a filter knows", text(append([]*types.Log{}, m.polled...)), text(m.chain.logs()))
	return nil
}

// traceAll replays each block whose own state and whose parent's must be there. A replay checks its receipts.
func (m *modelRun) traceAll() error {
	for number := m.chain.readable + 1; number <= m.chain.head(); number++ {
		check(m.t, m.TraceBlock(m.t.Context(), AtNumber(uint64(number)), noTracer))
	}
	return nil
}

var modelStorage = []string{"no storage", "db", "state", "load-state", "dump-state", "db and state", "db and dump-state"}

func (m *modelRun) restartSomehow() error {
	now := &modelSave{m.chain.clone(), m.chainID}
	now.chain.readable = now.chain.saved
	if m.config.Dir != "" {
		m.inStore = now
	}
	if crash := m.random.IntN(5) == 0; crash {
		check(m.t, m.Abandon())
	} else if check(m.t, m.Close()); m.config.State+m.config.DumpState != "" {
		m.inFile, m.fileIsStores = now, m.config.Dir != ""
	}
	m.start()
	return nil
}

// start starts a node with some storage flags, and gives the model the chain that those should bring back.
func (m *modelRun) start() {
	storage := oneOf(m, modelStorage...)
	c := Config{PruneHistory: oneOf(m, 0, 0, 1, 4), NoMining: m.random.IntN(4) == 0}
	c.HistoryWindow = oneOf[uint64](m, 0, 1, 12_000, 40_000) // all in memory, or from one block to a few
	var from *modelSave
	switch strings.TrimPrefix(storage, "db and ") {
	case "state":
		c.State, from = m.file, m.inFile
	case "dump-state":
		c.DumpState = m.file
	case "load-state":
		if from = m.inFile; from != nil {
			c.LoadState = m.file
		}
	}
	if strings.HasPrefix(storage, "db") {
		if c.Dir = m.dir; from != nil && m.inStore != nil && !m.fileIsStores {
			m.refuseTwoChains(c)
			m.dir, m.inStore = m.t.TempDir(), nil
			c.Dir = m.dir
		}
		if m.inStore != nil {
			from = m.inStore
		} else {
			m.fileIsStores = from != nil
		}
	}
	m.chain, m.chainID, m.snapshots = modelGenesis(), DefaultChainID, map[uint64]modelChain{}
	if from != nil {
		m.chain, m.chainID = from.chain.clone(), from.chainID
	}
	c.OnError = func(err error) { // a drop at start
		maps.DeleteFunc(m.chain.pool, func(hash common.Hash, _ bool) bool { return strings.Contains(err.Error(), hash.Hex()) })
	}
	m.config, m.testNode = c, start(m.t, c)
	m.drops, m.blocks = m.Subscribe(Drops), m.Subscribe(Blocks)
	m.cursor, m.polled, m.heard = must(m.CursorBefore(m.t.Context(), Earliest)), nil, nil
	for number := range m.Head().Number() + 1 {
		m.heard = append(m.heard, m.blockAt(number).Hash)
	}
	m.done[storage]++
	m.follow()
}

// refuseTwoChains starts a node on a store and a file that another node saved. It may start only if the file's
// blocks are the store's.
func (m *modelRun) refuseTwoChains(c Config) {
	before := must(os.ReadFile(m.file))
	n, err := New(withDefaults(c))
	if stored, saved := m.inStore.chain, m.inFile.chain; err == nil {
		check(m.t, n.Abandon())
		equal(m.t, "head of the file that a store may replace", saved.blocks[saved.head()].hash, stored.blocks[saved.head()].hash)
		return
	}
	wantError(m.t, err, ErrInvalid, "holds one chain")
	equal(m.t, "the file is as it was", bytes.Equal(must(os.ReadFile(m.file)), before), true)
	m.done["two chains"]++
}
