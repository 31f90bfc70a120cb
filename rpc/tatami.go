package rpc

import (
	"encoding/json"

	"github.com/ethereum/go-ethereum/common/hexutil"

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

func (t tatamiAPI) GenesisLogs() json.RawMessage { return wire.Logs(t.s.node.GenesisLogs()) }
