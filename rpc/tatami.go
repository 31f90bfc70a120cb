package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

type tatamiAPI struct{ s *Server }

type tatamiInfo struct {
	Info
	ChainID hexutil.Uint64 `json:"chainId"`
	Version string         `json:"version"`
}

func (t tatamiAPI) Info() any {
	info := tatamiInfo{t.s.config.Info, hexutil.Uint64(t.s.node.ChainID()), t.s.config.Version}
	if err := info.CheckWorld(t.s.node); err != nil {
		return map[string]any{
			"world": nil, "executor": nil, "base": nil, "rooms": nil, "noWorld": err.Error(),
			"engine": info.Engine, "chainId": info.ChainID, "version": info.Version,
		}
	}
	return info
}

// CheckWorld says why the world that i names cannot be used on a chain, or returns nil.
func (i Info) CheckWorld(chain *node.Node) error {
	if !chain.ChainConfig().IsShanghai(common.Big0, 0) {
		return fmt.Errorf("a world needs the Shanghai hardfork or a later one, and this chain runs %s", chain.Info().Hardfork)
	}
	code, err := chain.Code(context.Background(), i.World, node.Latest)
	if err == nil && len(code) == 0 {
		return errors.New("the chain has no genesis world, as when it began before the Shanghai hardfork: " +
			"deploy a world with tatami migrate, or reset the chain")
	}
	return err
}

// GenesisLogs gives, on a fork of a chain that had the genesis world already, that chain's.
func (t tatamiAPI) GenesisLogs(ctx context.Context) (_ json.RawMessage, err error) {
	logs := t.s.node.GenesisLogs()
	if remote := t.s.node.Remote(); remote != nil && len(logs) == 0 {
		logs, err = remote.GenesisLogs(t.s.caller(ctx))
	}
	return wire.Logs(logs), coded(err)
}

type storageEdits struct {
	Edits int                         `json:"edits"`
	Loads int                         `json:"loads"`
	Slots map[common.Hash]common.Hash `json:"slots"`
}

// StorageEdits tells a client that follows logs of the changes to an account's storage that no log shows.
func (t tatamiAPI) StorageEdits(ctx context.Context, account common.Address) (*storageEdits, error) {
	reply := &storageEdits{Slots: map[common.Hash]common.Hash{}}
	reply.Edits, reply.Loads, _ = t.s.node.StorageEdits()
	for _, slot := range t.s.node.EditedSlots(account) {
		value, err := t.s.node.Storage(t.s.caller(ctx), account, slot, node.Latest)
		if err != nil {
			return nil, coded(err)
		}
		reply.Slots[slot] = value
	}
	return reply, nil
}
