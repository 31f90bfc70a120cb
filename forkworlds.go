package tatami

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/solidity"
)

const (
	// oneSearchTime is how long a provider gets to search its whole chain in one request.
	oneSearchTime = 5 * time.Second
	// maxDiscovered is the most worlds that a chain may have for all of them to be followed unasked.
	maxDiscovered = 8
	// firstWindow is the number of blocks in which a search backwards from the pin begins.
	firstWindow = 1024
)

// remoteWorlds chooses the worlds of a fork's remote chain that the index follows. Reading every world of a public
// chain would take hours, so it has those that were named, asked for by address or played on the fork. Only when none
// is named does it ask the provider, once, for them all.
type remoteWorlds struct {
	node    *node.Node
	named   []common.Address
	onError func(error)

	mu         sync.Mutex
	current    selection
	pinHash    common.Hash
	begun      bool // the named or discovered worlds have been added
	considered map[common.Address]bool
}

// selection is what the index is to read of a remote chain.
type selection struct {
	chain       *node.Remote // nil on a plain chain
	pin, from   uint64
	worlds      []common.Address
	genesisLogs []*types.Log // of a remote chain that is Tatami's
	version     int          // rises when the logs up to the pin change
}

func (w *remoteWorlds) selection(ctx context.Context) (selection, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.refresh(ctx)
	return w.current, err
}

// consider follows an address from now on, if the remote chain has a world there.
func (w *remoteWorlds) consider(ctx context.Context, address common.Address) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.refresh(ctx); err != nil || w.current.chain == nil {
		return err
	}
	return w.add(ctx, address, nil)
}

// refresh starts anew if the node has been reset to another chain.
func (w *remoteWorlds) refresh(ctx context.Context) error {
	var pin uint64
	var hash common.Hash
	chain := w.node.Remote()
	if chain != nil {
		pin, hash = chain.Pin()
	}
	if hash != w.pinHash {
		w.current = selection{pin: pin, from: pin, version: w.current.version + 1}
		w.pinHash, w.begun, w.considered = hash, false, map[common.Address]bool{}
	}
	if w.current.chain = chain; chain == nil || w.begun {
		return nil
	}
	err := w.begin(ctx)
	w.begun = err == nil
	return err
}

func (w *remoteWorlds) begin(ctx context.Context) (err error) {
	s := &w.current
	if len(w.node.GenesisLogs()) > 0 {
		w.considered[genesis.World] = true // it is this node's own
	} else if s.genesisLogs, err = s.chain.GenesisLogs(ctx); err != nil {
		return err
	} else if len(s.genesisLogs) > 0 {
		if err := w.add(ctx, genesis.World, s.genesisLogs[0]); err != nil {
			return err
		}
	}
	for _, address := range w.named {
		if err := w.add(ctx, address, nil); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(w.named, func(address common.Address) bool { return slices.Contains(s.worlds, address) }) {
		return nil
	}
	spawns, err := w.searchOnce(ctx, spawnsOf())
	if err == nil && len(spawns) > maxDiscovered {
		err = fmt.Errorf("the remote chain has %d worlds", len(spawns))
	}
	if err != nil {
		w.onError(node.ForkWarning{Cause: fmt.Errorf("the index follows a remote world only once it is played, queried by its address, or named with --fork-world: %w", err)})
		return context.Cause(ctx)
	}
	for _, spawn := range spawns {
		if err := w.add(ctx, spawn.Address, spawn); err != nil {
			return err
		}
	}
	return nil
}

func spawnsOf(worlds ...common.Address) node.LogQuery {
	return node.LogQuery{Addresses: worlds, Topics: [][]common.Hash{{solidity.World.ABI().Events["WorldSpawned"].ID}}}
}

func (w *remoteWorlds) searchOnce(ctx context.Context, query node.LogQuery) ([]*types.Log, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, oneSearchTime, fmt.Errorf("it found no logs within %v", oneSearchTime))
	defer cancel()
	return w.current.chain.LogsAtOnce(ctx, query)
}

// add follows an address if it is a remote world. spawn is its first log, if that is known.
func (w *remoteWorlds) add(ctx context.Context, address common.Address, spawn *types.Log) error {
	if w.considered[address] {
		return nil
	}
	s := &w.current
	isWorld, err := w.isWorld(ctx, address)
	if isWorld && spawn == nil {
		spawn, err = w.findSpawn(ctx, address)
	}
	if err != nil {
		return fmt.Errorf("looking for the remote world %s: %w", address, err)
	}
	if w.considered[address] = true; isWorld && spawn != nil {
		s.worlds, s.from, s.version = append(slices.Clip(s.worlds), address), min(s.from, spawn.BlockNumber), s.version+1
	}
	return nil
}

func (w *remoteWorlds) isWorld(ctx context.Context, address common.Address) (bool, error) {
	request := node.Request{To: &address, Data: executor.Sig("storageVersion()").Encode()}
	version, err := w.node.Call(ctx, request, node.AtNumber(w.current.pin), node.Overrides{})
	if errors.Is(err, node.ErrProvider) || ctx.Err() != nil {
		return false, errors.Join(err, ctx.Err())
	}
	return err == nil && len(version) == common.HashLength, nil
}

// findSpawn returns a world's first log, or nil. Unless the provider searches its whole chain at once, it goes back
// from the pin in growing windows, so that the cost follows the world's age and not the chain's.
func (w *remoteWorlds) findSpawn(ctx context.Context, address common.Address) (*types.Log, error) {
	logs, err := w.searchOnce(ctx, spawnsOf(address))
	if err != nil {
		err = nil
		for end, size := w.current.pin+1, uint64(firstWindow); end > 0 && len(logs) == 0 && err == nil; size *= 2 {
			start := end - min(size, end)
			logs, err = w.current.chain.Logs(ctx, spawnsOf(address), start, end-1)
			end = start
		}
	}
	if len(logs) == 0 {
		return nil, err
	}
	return logs[0], nil
}
