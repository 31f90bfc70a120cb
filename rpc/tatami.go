package rpc

import (
	"encoding/json"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/rpc/internal/wire"
)

type tatamiAPI struct{ s *Server }

type tatamiInfo struct {
	Info
	ChainID hexutil.Uint64 `json:"chainId"`
	Version string         `json:"version"`
}

func (t tatamiAPI) Info() tatamiInfo {
	return tatamiInfo{t.s.config.Info, hexutil.Uint64(t.s.node.ChainID()), t.s.config.Version}
}

// GenesisLogs places the logs in the first block, which a reset or a load may replace.
func (t tatamiAPI) GenesisLogs() json.RawMessage {
	genesis := t.s.node.Info().Genesis
	logs := make([]*types.Log, len(t.s.config.GenesisLogs))
	for i, log := range t.s.config.GenesisLogs {
		logs[i] = &types.Log{
			Address: log.Address, Topics: log.Topics, Data: log.Data, Index: uint(i),
			BlockNumber: genesis.Number(), BlockHash: genesis.Hash, BlockTimestamp: genesis.Header.Time,
		}
	}
	return wire.Logs(logs)
}
