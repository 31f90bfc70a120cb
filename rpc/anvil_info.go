package rpc

import (
	"cmp"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"

	"github.com/tatami/tatami/internal/remote"
)

// anvilInfo reports the node's settings, and the blobs that it keeps.
type anvilInfo struct{ s *Server }

func (a anvilInfo) GetAutomine() bool      { return a.s.node.Info().Automine }
func (a anvilInfo) GetGenesisTime() uint64 { return a.s.node.Info().Genesis.Header.Time }

// GetIntervalMining returns seconds, or null if no timer mines.
func (a anvilInfo) GetIntervalMining() *float64 {
	if interval := a.s.node.Info().Interval; interval > 0 {
		return new(interval.Seconds())
	}
	return nil
}

func (a anvilInfo) NodeInfo() map[string]any {
	info := a.s.node.Info()
	fork := string(info.Hardfork)
	forkConfig := map[string]any{"forkUrl": nil, "forkBlockNumber": nil, "forkRetryBackoff": nil}
	if info.Fork != nil {
		forkConfig["forkUrl"], forkConfig["forkBlockNumber"] = info.Fork.Host, info.Fork.Number
		forkConfig["forkRetryBackoff"] = cmp.Or(a.s.node.ForkConfig().Backoff, remote.DefaultBackoff).Milliseconds()
	}
	return map[string]any{
		"currentBlockNumber":    hexutil.Uint64(info.Head.Number()),
		"currentBlockTimestamp": info.Head.Header.Time,
		"currentBlockHash":      info.Head.Hash,
		"hardFork":              strings.ToUpper(fork[:1]) + fork[1:],
		"transactionOrder":      info.Order,
		"environment": map[string]any{
			"baseFee":  (*hexutil.Big)(info.BaseFee),
			"chainId":  info.ChainID,
			"gasLimit": hexutil.Uint64(info.GasLimit),
			"gasPrice": (*hexutil.Big)(info.GasPrice),
		},
		"forkConfig": forkConfig,
	}
}

func (a anvilInfo) Metadata() map[string]any {
	info := a.s.node.Info()
	snapshots := map[hexutil.Uint64][2]any{}
	for id, snapshot := range a.s.node.Snapshots() {
		snapshots[hexutil.Uint64(id)] = [2]any{snapshot.Number, snapshot.Hash}
	}
	var forked any
	if fork := info.Fork; fork != nil {
		forked = map[string]any{"chainId": fork.ChainID, "forkBlockNumber": fork.Number, "forkBlockHash": fork.Hash}
	}
	return map[string]any{
		"clientVersion":     web3API(a).ClientVersion(),
		"chainId":           info.ChainID,
		"instanceId":        info.InstanceID,
		"latestBlockNumber": info.Head.Number(),
		"latestBlockHash":   info.Head.Hash,
		"forkedNetwork":     forked,
		"snapshots":         snapshots,
	}
}

func (a anvilInfo) GetBlobByHash(versionedHash common.Hash) (*kzg4844.Blob, error) {
	return answer(a.s.node.Blob(a.s.ctx, versionedHash))
}

func (a anvilInfo) GetBlobsByTransactionHash(hash common.Hash) ([]kzg4844.Blob, error) {
	tx, err := a.s.transaction(hash)
	if tx == nil || tx.Sidecar == nil {
		return nil, err
	}
	return tx.Sidecar.Blobs, nil
}
