package node

import (
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/limit"
	"github.com/tatami/tatami/node/internal/archive"
	"github.com/tatami/tatami/node/internal/atomicfile"
	"github.com/tatami/tatami/node/internal/kv"
	"github.com/tatami/tatami/node/internal/resign"
	"github.com/tatami/tatami/node/wallet"
)

// Node is a running chain.
type Node struct {
	*shared
	options Options
	frozen  *view // what every read sees, or nil for the current view
}

// shared is the part of a Node that all its handles from With have in common.
type shared struct {
	config           Config
	flags            startFlags
	retention        retention
	keys             map[common.Address]*ecdsa.PrivateKey
	senders          resign.Recent // the dev accounts that have lately signed for themselves
	genesis          genesis
	resumed          bool             // see Info.Resumed
	newAccounts      []wallet.Account // the dev accounts that a saved chain may not have funded
	timeoutErr       error
	life             context.Context // ends with ErrClosed
	end              context.CancelCauseFunc
	background       sync.WaitGroup
	closeOnce        sync.Once
	closeErr         error
	reschedule       chan struct{} // tells the interval miner that the interval changed
	writer           sync.Mutex
	store            *diskStore        // nil without Config.Dir; written under writer
	file             *atomicfile.Owned // the one to save to, or nil
	current          atomic.Pointer[view]
	lastPending      lastBuilt[pendingBlock]
	lastPendingState lastBuilt[pendingState]
	feed             feed
	edits            storageEdits
	index            windowIndex
	archive          *archive.Archive // in the store, or else in a temporary one
	archiver         archiver
	decoder          *decoder
	origins          origins
	warmer           warmer
}

// New starts a chain. Close stops it.
func New(config Config) (*Node, error) {
	flags := config.startFlags()
	if err := config.complete(); err != nil {
		return nil, err
	}
	n := &Node{options: config.Options, shared: &shared{
		config:     config,
		flags:      flags,
		retention:  retention{blocks: uint64(config.PruneHistory), undo: config.Dir != "" || config.savePath() != ""},
		keys:       make(map[common.Address]*ecdsa.PrivateKey, len(config.Accounts)),
		timeoutErr: limit.CallTime.Errorf("execution took longer than %v", config.CallTimeout),
		reschedule: make(chan struct{}, 1),
	}}
	n.archiver.wake, n.decoder = make(chan struct{}, 1), newDecoder()
	n.lastPending.turn, n.lastPendingState.turn = make(chan struct{}, 1), make(chan struct{}, 1)
	n.life, n.end = context.WithCancelCause(context.Background())
	n.feed.limit = config.SubscriberQueue
	n.index.blocks, n.index.txs = make(map[common.Hash]uint64), make(map[common.Hash][]*Tx)
	for _, account := range config.Accounts {
		n.keys[account.Address] = account.Key
	}
	if err := n.start(); err != nil {
		return nil, errors.Join(err, n.Abandon())
	}
	n.background.Go(n.mineAtIntervals)
	n.background.Go(n.archiveInBackground)
	removeAbandoned()
	if n.file != nil {
		n.background.Go(n.saveAtIntervals)
	}
	return n, nil
}

// removeAbandoned tidies up after killed nodes, once in a process, and off the path of the start.
var removeAbandoned = sync.OnceFunc(func() { go kv.RemoveAbandoned() })

// start publishes the first view: the store's, a state file's, or genesis.
func (n *Node) start() (err error) {
	c := &n.config
	if n.genesis, err = newGenesis(c); err != nil {
		return err
	}
	v := &view{replaced: make(chan struct{}), settings: settings{
		rules:      newRules(n.firstRules(nil)),
		fork:       c.Fork.clone(),
		lastRewind: new(rewinding),
		instance:   randomID(),
	}}
	v.firstChainID, v.flags = v.rules.ChainID, n.flags
	v.resetModes(c)
	if err := n.resume(v); err != nil {
		return err
	}
	v.chain = v.chain.pruned(n.retention)
	n.publish(&window{}, v)
	if v.pool.size == 0 && len(n.newAccounts) == 0 {
		return nil
	}
	// Like any write, this one mines what is ready and drops what the rules now forbid. Nobody else can listen yet.
	drops := n.Subscribe(Drops)
	defer drops.Close()
	err = n.write(n.fundNewAccounts)
	for e, ok, _ := drops.Poll(); ok; e, ok, _ = drops.Poll() {
		n.report(fmt.Errorf("the saved transaction %s was dropped: %w", e.Dropped.Hash(), e.Reason))
	}
	return err
}

// resume replaces the genesis in v with the store's chain or, if the store is
// new or there is none, with the state file's.
func (n *Node) resume(v *view) error {
	if err := n.claimStateFile(); err != nil {
		return err
	}
	if n.config.Dir != "" {
		if err := n.openStore(v); err != nil {
			return err
		}
		if n.resumed {
			return n.checkStateFileIsTheStores(v)
		}
	} else {
		n.archive = archive.Lazy(func() (*kv.Store, error) { return kv.OpenTemporary(n.config.disk) })
	}
	v.chainState = n.genesisChainState(v.rules)
	digest, err := n.loadStateFile(v)
	if err != nil || n.store == nil {
		return err
	}
	n.store.identity.Seed = digest
	return n.store.save(&view{}, v)
}

// resetModes sets the mining mode and impersonation as the Config has them.
func (s *settings) resetModes(c *Config) {
	s.automine, s.interval, s.intervalOptions = c.MixedMining || !c.NoMining && c.BlockTime == 0, c.BlockTime, c.Options
	s.autoImpersonate, s.impersonated = c.AutoImpersonate, impersonated{}
}

func randomID() (id common.Hash) {
	_, _ = rand.Read(id[:]) // it never fails
	return id
}

// Close stops mining, ends the subscriptions, writes the state file if one is
// configured and closes the store. The recent blocks and their states can still be read afterwards.
func (n *Node) Close() error { return n.close(true) }

// Abandon is Close for a node whose start has failed: it leaves the state file as it was.
func (n *Node) Abandon() error { return n.close(false) }

func (n *Node) close(save bool) error {
	n.closeOnce.Do(func() {
		n.end(ErrClosed)
		n.background.Wait()
		originErr := n.origins.close()
		n.writer.Lock()
		defer n.writer.Unlock()
		n.feed.close()
		if n.file != nil {
			if save {
				n.closeErr = n.saveStateFile(n.view())
			}
			n.closeErr = errors.Join(n.closeErr, n.file.Release())
		}
		if n.archive != nil {
			n.closeErr = errors.Join(n.closeErr, n.archive.Close())
		}
		n.closeErr = errors.Join(n.closeErr, n.store.close(), originErr)
	})
	return n.closeErr
}

func (n *Node) report(err error) {
	if err != nil && !errors.Is(err, ErrClosed) && n.config.OnError != nil {
		n.config.OnError(err)
	}
}

// Health returns nil while the node can change its chain. After Close, or once
// its store has failed, it says why it cannot.
func (n *Node) Health() error {
	if n.life.Err() != nil {
		return ErrClosed
	}
	return n.archive.Err() // the store is the archive's too
}

// Info is a summary of the node at one instant.
type Info struct {
	ChainID       uint64
	Hardfork      Hardfork
	Engine        executor.Engine
	Order         Order
	Head, Genesis *Block
	InstanceID    common.Hash // changes on Reset
	DevBalance    *big.Int    // what each dev account began with
	Resumed       bool        // the node started on a chain that it found in Config.Dir
	Fork          *ForkInfo   // nil unless the chain is a fork, whose Genesis is its pinned block

	BaseFee  *big.Int // of the next block, as are the two after GasPrice
	GasPrice *big.Int
	GasLimit uint64
	Coinbase common.Address

	Automine        bool
	Interval        time.Duration // 0 without interval mining
	SnapshotCount   int           // Node.Snapshots lists them
	Pending, Queued int           // transactions in the pool
	Subscribers     int
	SlowSubscribers int // dropped so far
}

// Info summarizes the node, at a cost that does not grow with it.
func (n *Node) Info() Info {
	v := n.view()
	info := Info{
		ChainID: v.rules.ChainID, Hardfork: v.rules.Hardfork, Engine: v.rules.Engine, Order: n.config.Order,
		Head: v.head, Genesis: v.chain.first, InstanceID: v.instance, DevBalance: n.config.Balance,
		BaseFee: v.baseFee(), GasPrice: n.gasPrice(v), GasLimit: v.nextBlock.GasLimit, Coinbase: v.nextBlock.Coinbase,
		Automine: v.automine, Interval: v.interval, SnapshotCount: v.snapshots.count(),
	}
	info.Subscribers, info.SlowSubscribers = n.feed.count()
	info.Resumed, info.Fork = n.resumed, v.chain.forkInfo()
	info.Pending = v.ready().count
	info.Queued = v.pool.size - info.Pending
	return info
}

// ChainID returns the chain's id.
func (n *Node) ChainID() uint64 { return n.view().rules.ChainID }

// ChainConfig returns the rules of the next block.
func (n *Node) ChainConfig() *params.ChainConfig { return n.view().rules.chain }

// DevAccounts returns the accounts that the node signs for.
func (n *Node) DevAccounts() []wallet.Account { return slices.Clone(n.config.Accounts) }

// Accounts returns the dev accounts, and then the impersonated ones.
func (n *Node) Accounts() []common.Address {
	addresses := addressesOf(n.config.Accounts)
	for _, address := range n.view().impersonated.list() {
		if n.keys[address] == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
