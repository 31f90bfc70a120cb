package rpc

import (
	"encoding/binary"
	"hash/crc32"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
)

// chainForks is eth_config's reply (EIP-7910). A devnet's one fork begins at genesis, so none comes next.
type chainForks struct {
	Current forkConfig  `json:"current"`
	Next    *forkConfig `json:"next"`
	Last    *forkConfig `json:"last"`
}

type forkConfig struct {
	ActivationTime  uint64                    `json:"activationTime"`
	BlobSchedule    *params.BlobConfig        `json:"blobSchedule"`
	ChainID         *hexutil.Big              `json:"chainId"`
	ForkID          hexutil.Bytes             `json:"forkId"`
	Precompiles     map[string]common.Address `json:"precompiles"`
	SystemContracts map[string]common.Address `json:"systemContracts"`
}

func (e ethChain) Config() chainForks {
	chain, genesis := *e.s.node.ChainConfig(), e.s.node.Info().Genesis
	chain.DepositContractAddress = params.MainnetChainConfig.DepositContractAddress // as anvil reports it
	precompiles := map[string]common.Address{}
	for address, contract := range vm.ActivePrecompiledContracts(chain.Rules(new(big.Int), true, 0)) {
		precompiles[contract.Name()] = address
	}
	return chainForks{Current: forkConfig{
		BlobSchedule: chain.BlobConfig(chain.LatestFork(0)), ChainID: (*hexutil.Big)(chain.ChainID),
		ForkID:      binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(genesis.Hash[:])), // EIP-2124
		Precompiles: precompiles, SystemContracts: chain.ActiveSystemContracts(0),
	}}
}
