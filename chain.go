package tatami

import (
	"context"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
)

// Chain is the methods that a [Devnet] takes from its node: those that tests use. [node.Node] describes each.
// Later releases may add to it.
type Chain interface {
	// Transactions and calls.
	Send(ctx context.Context, r node.Request) (common.Hash, error)
	SendRaw(ctx context.Context, signed *types.Transaction) (common.Hash, error)
	WaitReceipt(ctx context.Context, hash common.Hash) (*node.Tx, error)
	Call(ctx context.Context, r node.Request, at node.BlockRef, o node.Overrides) ([]byte, error)
	EstimateGas(ctx context.Context, r node.Request, at node.BlockRef, o node.Overrides) (uint64, error)

	// Reads.
	Info() node.Info
	ChainID() uint64
	DevAccounts() []wallet.Account
	Head() *node.Block
	Block(ctx context.Context, ref node.BlockRef) (*node.Block, error)
	Transaction(ctx context.Context, hash common.Hash) (*node.Tx, error)
	Logs(ctx context.Context, q node.LogQuery) ([]*types.Log, error)
	Balance(ctx context.Context, address common.Address, at node.BlockRef) (*big.Int, error)
	Nonce(ctx context.Context, address common.Address, at node.BlockRef) (uint64, error)
	Code(ctx context.Context, address common.Address, at node.BlockRef) ([]byte, error)
	Storage(ctx context.Context, address common.Address, slot common.Hash, at node.BlockRef) (common.Hash, error)

	// Snapshots and saved state.
	Snapshot() (id uint64, err error)
	Revert(id uint64) (reverted bool, err error)
	Reset() error
	ResetFork(ctx context.Context, f *node.Fork) error
	SetForkURL(ctx context.Context, url string) error
	Rollback(depth uint64) error
	Reorg(ctx context.Context, depth uint64, txs []node.ReorgTx) error
	DumpState(history bool) ([]byte, error)
	LoadState(data []byte) error

	// Mining and the pool.
	Mine(ctx context.Context, options node.MineOptions) (*node.Block, error)
	SetAutomine(on bool) error
	SetIntervalMining(interval time.Duration) error
	DropTransaction(hash common.Hash) (dropped bool, err error)
	DropTransactionsFrom(sender common.Address) error
	DropAllTransactions() error

	// Time.
	IncreaseTime(seconds uint64) (offset int64, err error)
	SetTime(timestamp uint64) (jumped uint64, err error)
	SetNextBlockTimestamp(timestamp uint64) error
	SetBlockTimestampInterval(seconds uint64) error
	RemoveBlockTimestampInterval() (had bool, err error)

	// Accounts.
	Impersonate(address common.Address) error
	StopImpersonating(address common.Address) error
	SetAutoImpersonate(on bool) error
	SetBalance(address common.Address, balance *big.Int) error
	AddBalance(address common.Address, amount *big.Int) error
	SetNonce(address common.Address, nonce uint64) error
	SetCode(address common.Address, code []byte) error
	SetStorage(address common.Address, slot, value common.Hash) error
	DealERC20(ctx context.Context, token, holder common.Address, amount *big.Int) error
	SetERC20Allowance(ctx context.Context, token, owner, spender common.Address, amount *big.Int) error

	// The blocks to come.
	SetCoinbase(address common.Address) error
	SetPrevRandao(value common.Hash) error
	SetChainID(id uint64) error
	SetNextBaseFee(fee *big.Int) error
	SetMinGasPrice(price *big.Int) error
	SetBlockGasLimit(limit uint64) error
}
