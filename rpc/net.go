package rpc

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"
)

type netAPI struct{ s *Server }

func (n netAPI) Version() string       { return ethChain(n).NetworkId() }
func (netAPI) Listening() bool         { return true }
func (netAPI) PeerCount() hexutil.Uint { return 0 }

type web3API struct{ s *Server }

// ClientVersion begins with "anvil" because Hardhat's network helpers refuse a
// node whose name begins with anything but that, "hardhatnetwork" or "zksync".
func (w web3API) ClientVersion() string { return "anvil-compatible/tatami/" + w.s.config.Version }

func (web3API) Sha3(data hexutil.Bytes) common.Hash { return crypto.Keccak256Hash(data) }
