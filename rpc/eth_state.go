package rpc

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// ethState reads accounts, at the latest block unless one is given.
type ethState struct{ s *Server }

func (e ethState) GetBalance(ctx context.Context, address common.Address, at *wire.BlockID) (*hexutil.Big, error) {
	balance, err := e.s.node.Balance(e.s.caller(ctx), address, at.Ref())
	return (*hexutil.Big)(balance), coded(err)
}

func (e ethState) GetTransactionCount(ctx context.Context, address common.Address, at *wire.BlockID) (hexutil.Uint64, error) {
	nonce, err := e.s.node.Nonce(e.s.caller(ctx), address, at.Ref())
	return hexutil.Uint64(nonce), coded(err)
}

func (e ethState) GetCode(ctx context.Context, address common.Address, at *wire.BlockID) (hexutil.Bytes, error) {
	return answer(e.s.node.Code(e.s.caller(ctx), address, at.Ref()))
}

func (e ethState) GetStorageAt(ctx context.Context, address common.Address, slot wire.Word, at *wire.BlockID) (common.Hash, error) {
	return answer(e.s.node.Storage(e.s.caller(ctx), address, slot.Hash(), at.Ref()))
}

// GetStorageValues reads many slots of many accounts, all at the same block.
func (e ethState) GetStorageValues(ctx context.Context, slots map[common.Address][]wire.Word, at *wire.BlockID) (map[common.Address][]common.Hash, error) {
	keys := make(map[common.Address][]common.Hash, len(slots))
	for address, words := range slots {
		keys[address] = each(words, wire.Word.Hash)
	}
	return answer(e.s.node.StorageValues(e.s.caller(ctx), keys, at.Ref()))
}

type accountInfo struct {
	Balance *hexutil.Big   `json:"balance"`
	Nonce   hexutil.Uint64 `json:"nonce"`
	Code    hexutil.Bytes  `json:"code"`
}

func (e ethState) GetAccountInfo(ctx context.Context, address common.Address, at *wire.BlockID) (accountInfo, error) {
	a, err := e.s.node.AccountInfo(e.s.caller(ctx), address, at.Ref())
	return accountInfo{(*hexutil.Big)(a.Balance), hexutil.Uint64(a.Nonce), a.Code}, coded(err)
}

type trieAccount struct {
	Nonce       hexutil.Uint64 `json:"nonce"`
	Balance     *hexutil.Big   `json:"balance"`
	StorageRoot common.Hash    `json:"storageRoot"`
	CodeHash    common.Hash    `json:"codeHash"`
}

func (e ethState) GetAccount(ctx context.Context, address common.Address, at *wire.BlockID) (trieAccount, error) {
	if remote, err := e.s.remoteAt(ctx, at.Ref()); err != nil {
		return trieAccount{}, err
	} else if remote != nil && at.Ref() != node.Latest {
		p, err := decoded[accountProof](remote.ask("eth_getProof", address, []common.Hash{})) // few providers have eth_getAccount
		return trieAccount{p.Nonce, p.Balance, p.StorageHash, p.CodeHash}, err
	}
	a, err := e.s.node.Account(e.s.caller(ctx), address, at.Ref())
	return trieAccount{hexutil.Uint64(a.Nonce), (*hexutil.Big)(a.Balance), a.StorageRoot, a.CodeHash}, coded(err)
}

type accountProof struct {
	Address      common.Address  `json:"address"`
	Balance      *hexutil.Big    `json:"balance"`
	CodeHash     common.Hash     `json:"codeHash"`
	Nonce        hexutil.Uint64  `json:"nonce"`
	StorageHash  common.Hash     `json:"storageHash"`
	AccountProof []hexutil.Bytes `json:"accountProof"`
	StorageProof []storageProof  `json:"storageProof"`
}

// leastProofSize is the JSON of one slot's proof in a small storage trie.
const leastProofSize = 1000

type storageProof struct {
	Key   common.Hash     `json:"key"`
	Value *hexutil.Big    `json:"value"`
	Proof []hexutil.Bytes `json:"proof"`
}

func (e ethState) GetProof(ctx context.Context, address common.Address, slots []wire.Word, at *wire.BlockID) (any, error) {
	// The latest state has the dev accounts and cheats on top of the pinned block's, which no root covers.
	if remote, err := e.s.remoteAt(ctx, at.Ref()); err != nil {
		return nil, err
	} else if remote != nil && at.Ref() != node.Latest {
		return remote.ask("eth_getProof", address, each(slots, wire.Word.Hash))
	}
	p, err := sized(ctx, e.s, leastProofSize*len(slots), func() (*node.Proof, error) {
		return e.s.node.Proof(e.s.caller(ctx), address, each(slots, wire.Word.Hash), at.Ref())
	})
	if err != nil {
		return nil, coded(err)
	}
	asHex := func(b []byte) hexutil.Bytes { return b }
	return &accountProof{
		Address: address, Balance: (*hexutil.Big)(p.Balance), CodeHash: p.CodeHash, Nonce: hexutil.Uint64(p.Nonce),
		StorageHash: p.StorageRoot, AccountProof: each(p.Nodes, asHex),
		StorageProof: each(p.Storage, func(s node.StorageProof) storageProof {
			return storageProof{s.Key, (*hexutil.Big)(s.Value.Big()), each(s.Nodes, asHex)}
		}),
	}, nil
}
