package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/wallet"
)

var (
	dev        = must(wallet.Derive("", "", 10))
	alice, bob = dev[0].Address, dev[1].Address
	stranger   = common.HexToAddress("0x5555")

	// recorder stores the number of its block in the slot that its calldata
	// names, and logs that slot as a topic.
	recorder = common.HexToAddress("0x1001")
	// reverter reverts with the word 42.
	reverter = common.HexToAddress("0x1002")
	// spinner loops for ever.
	spinner = common.HexToAddress("0x1003")
	// relay calls the address in its first word with the rest, and reverts if that fails.
	relay = common.HexToAddress("0x1004")
	// eraser clears slot 0, which starts at 1.
	eraser = common.HexToAddress("0x1005")
	// timelock reverts before the time in its calldata.
	timelock = common.HexToAddress("0x1006")
	// getter returns the slot that its calldata names.
	getter = common.HexToAddress("0x1007")

	contracts = types.GenesisAlloc{
		recorder: {Code: common.FromHex("435f35555f355f5fa100")},
		reverter: {Code: common.FromHex("602a5f5260205ffd")},
		spinner:  {Code: common.FromHex("5b5f56")},
		relay:    {Code: common.FromHex("60203603806020" + "5f375f5f825f5f5f355af1601857" + "5f5ffd5b00")},
		eraser:   {Code: common.FromHex("5f5f5500"), Storage: map[common.Hash]common.Hash{{}: word(1)}},
		timelock: {Code: common.FromHex("5f354210600857005b5f5ffd")},
		getter:   {Code: common.FromHex("5f35545f5260205ff3")},
	}
)

// patience is how long a test waits for something that must happen.
const patience = time.Minute

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func text(value any) string { return string(must(json.Marshal(value))) }

func word(n uint64) common.Hash { return common.BigToHash(new(big.Int).SetUint64(n)) }

func gwei(n int64) *big.Int { return big.NewInt(n * params.GWei) }

func withDefaults(config Config) Config {
	config.Accounts = dev
	if config.Alloc == nil {
		config.Alloc = contracts
	}
	return config
}

// testNode is a Node with shorthands that fail the test on an error.
type testNode struct {
	*Node
	t testing.TB
}

func start(t testing.TB, config Config) testNode {
	t.Helper()
	n, err := New(withDefaults(config))
	check(t, err)
	t.Cleanup(func() { check(t, n.Close()) })
	return testNode{n, t}
}

func (n testNode) send(r Request) *Tx {
	n.t.Helper()
	if r.From == (common.Address{}) {
		r.From = alice
	}
	hash, err := n.Send(n.t.Context(), r)
	check(n.t, err)
	return n.tx(hash)
}

func (n testNode) tx(hash common.Hash) *Tx { return must(n.Transaction(n.t.Context(), hash)) }

func (n testNode) txByNonce(sender common.Address, nonce uint64) *Tx {
	return must(n.TransactionByNonce(n.t.Context(), sender, nonce))
}

func (n testNode) blockAt(number uint64) *Block {
	return must(n.Block(n.t.Context(), AtNumber(number)))
}

func (n testNode) record(slot uint64) *Tx {
	n.t.Helper()
	return n.send(Request{To: &recorder, Data: word(slot).Bytes()})
}

func (n testNode) mineBlocks(count uint64) *Block {
	n.t.Helper()
	b, err := n.Mine(n.t.Context(), MineOptions{Blocks: count})
	check(n.t, err)
	return b
}

func (n testNode) slot(address common.Address, slot uint64, at BlockRef) uint64 {
	n.t.Helper()
	value, err := n.Storage(n.t.Context(), address, word(slot), at)
	check(n.t, err)
	return value.Big().Uint64()
}

func (n testNode) balance(address common.Address, at BlockRef) string {
	n.t.Helper()
	balance, err := n.Balance(n.t.Context(), address, at)
	check(n.t, err)
	return balance.String()
}

func (n testNode) revert(id uint64) {
	n.t.Helper()
	equal(n.t, "reverted", must(n.Revert(id)), true)
}

// checkLinks verifies every block's hash, its parent's, its time and the look-up by hash.
func (n testNode) checkLinks() {
	n.t.Helper()
	parent := n.Info().Genesis
	for number := parent.Number() + 1; number <= n.Head().Number(); number++ {
		b := n.blockAt(number)
		if b.Header.Hash() != b.Hash || b.Header.ParentHash != parent.Hash || b.Number() != number || b.Header.Time < parent.Header.Time {
			n.t.Fatalf("block %d does not follow its parent", number)
		}
		equal(n.t, "number found by hash", must(n.Block(n.t.Context(), AtHash(b.Hash))).Number(), number)
		parent = b
	}
}

// signed is a call of recorder from a dev account.
func signed(account int, nonce uint64, edit ...func(*types.DynamicFeeTx)) *types.Transaction {
	id := big.NewInt(DefaultChainID)
	tx := &types.DynamicFeeTx{
		ChainID: id, Nonce: nonce, Gas: 60_000, GasFeeCap: gwei(100), GasTipCap: gwei(1),
		To: &recorder, Data: word(uint64(account)<<32 | nonce).Bytes(),
	}
	for _, f := range edit {
		f(tx)
	}
	return types.MustSignNewTx(dev[account].Key, types.LatestSignerForChainID(tx.ChainID), tx)
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// wantError fails unless err matches kind, which may be nil, and has text in its message.
func wantError(t testing.TB, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("error = %v, want one that is %v and says %q", err, kind, text)
	}
}

// errorOf drops the value of a call.
func errorOf[T any](_ T, err error) error { return err }

// heard describes the events in a subscription's queue.
func heard(t testing.TB, s *Subscription) string {
	t.Helper()
	var words []string
	for {
		e, ok, err := s.Poll()
		check(t, err)
		switch {
		case !ok:
			return strings.Join(words, " ")
		case e.Pending != nil:
			words = append(words, "pending")
		case e.Rewound != nil:
			words = append(words, fmt.Sprint("rewound:", e.Rewound.Number()))
		case e.Removed:
			words = append(words, fmt.Sprint("-", e.Block.Number()))
		default:
			words = append(words, fmt.Sprint("+", e.Block.Number()))
		}
	}
}

// noTracer has a block replayed, which checks its receipts, and watches nothing.
func noTracer(TraceInfo) (*tracing.Hooks, error) { return nil, nil }
