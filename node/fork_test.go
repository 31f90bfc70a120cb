package node_test

import (
	"bytes"
	"context"
	"io/fs"
	"math/big"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/node"
)

func TestZeroedSlotStaysZeroAndComesBackOnRevert(t *testing.T) {
	for name, window := range map[string]uint64{"in memory": 0, "archived": 1} {
		t.Run(name, func(t *testing.T) {
			fork := startRemote(t, node.Config{}).fork(node.Config{HistoryWindow: window})
			id := must(fork.Snapshot())
			check(t, fork.SetStorage(cells, word(1), word(0)))
			zeroed := fork.store(2, 0).Block.Number()
			fork.store(3, 33)
			fork.store(2, 22)
			fork.store(2, 0)
			for _, at := range []node.BlockRef{node.Latest, node.Pending, node.AtNumber(zeroed), node.AtNumber(zeroed + 1)} {
				equal(t, "the slots at "+at.String(), [3]int{fork.cell(1, at), fork.cell(2, at), fork.cell(4, at)}, [3]int{0, 0, 40})
			}
			equal(t, "reverted", must(fork.Revert(id)), true)
			equal(t, "the slots", [2]int{fork.cell(1, node.Latest), fork.cell(2, node.Latest)}, [2]int{10, 20})
		})
	}
}

func TestLocalWriteIsNotSeenEarlierNorByTheNextRun(t *testing.T) {
	origin := startRemote(t, node.Config{})
	origin.store(1, 11)
	origin.store(1, 12)
	config := node.Config{Fork: origin.at()}
	origin.store(1, 13)
	fork := origin.fork(config)
	fork.mine(1)
	fork.store(1, 99)
	fork.mine(1)
	check(t, fork.SetBalance(whale, big.NewInt(1)))
	for number, want := range []int{10, 11, 12, 12, 99, 99} {
		equal(t, "the slot", fork.cell(1, node.AtNumber(uint64(number))), want)
	}
	equal(t, "the slot at earliest", fork.cell(1, node.Earliest), 10)
	equal(t, "the slot at a remote hash", fork.cell(1, node.AtHash(must(origin.Block(t.Context(), node.AtNumber(1))).Hash)), 11)
	wantError(t, errorOf(fork.Balance(t.Context(), whale, node.AtHash(origin.Head().Hash))), node.ErrUnknownBlock, "")
	check(t, fork.Close())

	origin.proxy.Set(remotetest.Fail(http.StatusServiceUnavailable))
	next := origin.fork(config)
	equal(t, "the slot in the next run", next.cell(1, node.Latest), 12)
	equal(t, "the balance in the next run", next.account(whale, node.Latest).Balance.Int64(), 5e18)
	equal(t, "the status of the same send, with no provider", next.store(1, 99).Receipt.Status, 1)
}

func TestForkFollowsItsPinnedHeader(t *testing.T) {
	for remote, want := range map[node.Hardfork]node.Hardfork{node.Paris: node.Paris, node.Shanghai: node.Shanghai, node.Cancun: node.Cancun, node.Osaka: node.Osaka} {
		origin := startRemote(t, node.Config{Hardfork: remote, GasLimit: 45_000_000})
		pin := origin.store(1, 2).Block
		fork := origin.fork(node.Config{})
		info := fork.Info()
		equal(t, "the rules", [3]any{info.Hardfork, info.ChainID, info.GasLimit}, [3]any{want, uint64(remoteChainID), uint64(45_000_000)})
		equal(t, "the base fee", info.BaseFee.String(), origin.Info().BaseFee.String())
		equal(t, "the fork", *info.Fork, node.ForkInfo{Host: origin.proxy.URL, ChainID: remoteChainID, Number: 1, Hash: pin.Hash})
		first := fork.mine(1).Header
		equal(t, "the parent", first.ParentHash, pin.Hash)
		if first.Time < pin.Header.Time || first.Time > pin.Header.Time+3600 {
			t.Fatalf("the first block's time is %d, and the pinned one's %d", first.Time, pin.Header.Time)
		}
	}

	origin := startRemote(t, node.Config{})
	fork := origin.fork(node.Config{ChainID: 5, GasLimit: 9_000_000, BaseFee: big.NewInt(17), Timestamp: new(uint64(2 * remoteTime))})
	first := fork.store(1, 2).Block.Header
	equal(t, "what was given", [4]uint64{fork.ChainID(), first.GasLimit, first.BaseFee.Uint64(), first.Time / 3600}, [4]uint64{5, 9_000_000, 17, 2 * remoteTime / 3600})
	equal(t, "the origin's id", fork.Info().Fork.ChainID, remoteChainID)
}

func TestBlockFromBeforeCancunForksUnderLaterRules(t *testing.T) {
	origin := startRemote(t, node.Config{Hardfork: node.Paris})
	origin.mine(2)
	config := node.Config{Hardfork: node.Osaka, Dir: t.TempDir(), Fork: origin.at()}
	fork := origin.fork(config)
	blobFee := returnTop(program.New().Op(vm.BLOBBASEFEE))
	transient := returnTop(program.New().Tstore(1, 7).Push(1).Op(vm.TLOAD))
	for _, at := range []node.BlockRef{node.Latest, node.Pending, node.AtNumber(1)} {
		equal(t, "the blob fee and a transient slot", [2]common.Hash{fork.run(blobFee, at), fork.run(transient, at)}, [2]common.Hash{word(1), word(7)})
	}
	mined := fork.store(1, 5)
	equal(t, "the status and the excess blob gas", [2]uint64{mined.Receipt.Status, *mined.Block.Header.ExcessBlobGas}, [2]uint64{1, 0})
	check(t, fork.Close())
	equal(t, "the slot after a restart", origin.fork(config).cell(1, node.Latest), 5)
}

func TestBlockHashesCrossThePin(t *testing.T) {
	origin := startRemote(t, node.Config{})
	origin.mine(20)
	fork := origin.fork(node.Config{})
	origin.mine(5)
	fork.mine(5)
	for _, number := range []int{0, 7, 19, 20, 21, 24} {
		want := must(fork.Block(t.Context(), node.AtNumber(uint64(number)))).Hash
		equal(t, "whether the origin has the block", must(origin.Block(t.Context(), node.AtHash(want))) != nil, number <= 20)
		equal(t, "BLOCKHASH", fork.run(returnTop(program.New().Push(number).Op(vm.BLOCKHASH)), node.Latest), want)
		reply := must(fork.Call(t.Context(), node.Request{To: &params.HistoryStorageAddress, Data: words(number)}, node.Latest, node.Overrides{}))
		equal(t, "the history contract's hash", common.BytesToHash(reply), want)
	}
}

func TestDevAccountsKeepTheirNoncesAndLoseTheirCode(t *testing.T) {
	origin := startRemote(t, node.Config{})
	origin.store(1, 1)
	origin.store(1, 2)
	check(t, origin.SetBalance(alice, new(big.Int)))
	check(t, origin.SetCode(alice, types.AddressToDelegation(cells)))
	origin.mine(1)
	fork := origin.fork(node.Config{Balance: big.NewInt(3e18)})
	a := fork.account(alice, node.Latest)
	equal(t, "her nonce, balance and code", [3]uint64{a.Nonce, a.Balance.Uint64(), uint64(len(a.Code))}, [3]uint64{2, 3e18, 0})
	equal(t, "her next transaction's nonce", fork.store(1, 3).Nonce(), 2)
	equal(t, "the nonce of an impersonated sender's", fork.send(node.Request{From: whale, To: &bob}).Nonce(), 7)
}

func TestForkRefusesWhatNeedsTheWholeState(t *testing.T) {
	fork := startRemote(t, node.Config{}).fork(node.Config{})
	fork.store(1, 2)
	for _, at := range []node.BlockRef{node.Latest, node.Pending} {
		wantError(t, errorOf(fork.Proof(t.Context(), cells, nil, at)), node.ErrInvalid, "a fork cannot make a proof")
		wantError(t, errorOf(fork.Account(t.Context(), cells, at)), node.ErrInvalid, "a fork cannot give a storage root")
	}
	wantError(t, fork.Rollback(2), node.ErrInvalid, "current height 1")
}

func TestTokensAreDealtOnAFork(t *testing.T) {
	// The token is a proxy, and a holder's balance is in the slot that is their address.
	token, logic := common.HexToAddress("0x70"), common.HexToAddress("0x71")
	proxy := program.New().Op(vm.CALLDATASIZE).Push(0).Push(0).Op(vm.CALLDATACOPY).Push(32).Push(0).Op(vm.CALLDATASIZE).Push(0).Push(0).Op(vm.SLOAD, vm.GAS, vm.DELEGATECALL)
	fork := startRemote(t, node.Config{Alloc: types.GenesisAlloc{
		token: {Code: proxy.Return(0, 32).Bytes(), Storage: map[common.Hash]common.Hash{{}: word(0x71), word(0xa1e): word(5)}},
		logic: {Code: returnTop(program.New().Push(4).Op(vm.CALLDATALOAD, vm.SLOAD))},
	}}).fork(node.Config{})
	for _, amount := range []int{0, 1234} {
		check(t, fork.DealERC20(t.Context(), token, whale, big.NewInt(int64(amount))))
		reply := must(fork.Call(t.Context(), node.Request{To: &token, Data: append(make([]byte, 4), words(0xa1e)...)}, node.Latest, node.Overrides{}))
		equal(t, "the balance", common.BytesToHash(reply), word(amount))
	}
}

// storesOf returns the values that a transaction stores, as its trace shows them.
func storesOf(c chain, hash common.Hash) (changes string, err error) {
	err = c.TraceTransaction(c.t.Context(), hash, func(node.TraceInfo) (*tracing.Hooks, error) {
		return &tracing.Hooks{OnStorageChange: func(_ common.Address, _, before, after common.Hash) {
			changes += before.Big().String() + " to " + after.Big().String()
		}}, nil
	})
	return changes, err
}

// threeInOneBlock has the origin mine three stores to one slot together.
func threeInOneBlock(origin remote) (hashes []common.Hash) {
	origin.mine(1)
	check(origin.t, origin.SetAutomine(false))
	for i := range 3 {
		hashes = append(hashes, origin.store(1, 11+i).Hash())
	}
	origin.mine(1)
	return hashes
}

func TestRemoteAndLocalTransactionsAreTraced(t *testing.T) {
	origin := startRemote(t, node.Config{})
	hashes := threeInOneBlock(origin)
	fork := origin.fork(node.Config{})
	late := origin.store(1, 14).Hash()
	origin.mine(1)
	local := fork.store(1, 20).Hash()
	equal(t, "the remote trace", must(storesOf(fork, hashes[1])), "11 to 12")
	equal(t, "the local trace", must(storesOf(fork, local)), "13 to 20")
	wantError(t, errorOf(storesOf(fork, late)), node.ErrUnknownTransaction, "")
}

func TestForkAtATransaction(t *testing.T) {
	origin := startRemote(t, node.Config{})
	hashes := threeInOneBlock(origin)
	config := node.Config{Fork: origin.at(), Dir: t.TempDir(), Balance: big.NewInt(1)}
	config.Fork.Block, config.Fork.Transaction = nil, hashes[1]
	fork := origin.fork(config)
	for range 2 {
		head, remote := fork.Head(), origin.tx(hashes[1])
		equal(t, "the head", [3]uint64{head.Number(), head.Header.Time, uint64(len(head.Txs))}, [3]uint64{2, remote.Block.Header.Time, 2})
		equal(t, "its gas", fork.tx(hashes[1]).Receipt.CumulativeGasUsed, remote.Receipt.CumulativeGasUsed)
		equal(t, "the slot", [2]int{fork.cell(1, node.AtNumber(1)), fork.cell(1, node.Latest)}, [2]int{10, 12})
		equal(t, "its trace", must(storesOf(fork, hashes[1])), "11 to 12")
		sender := fork.account(alice, node.Latest)
		equal(t, "the sender", [2]uint64{sender.Nonce, sender.Balance.Uint64()}, [2]uint64{2, 1})
		fork.send(node.Request{From: whale, To: &cells, Data: words(1, 50)})
		check(t, fork.Close())
		fork = origin.fork(config)
		equal(t, "the slot after a restart", fork.cell(1, node.Latest), 50)
		check(t, fork.Reset())
	}
}

func TestDepositIsReplayedWithItsMint(t *testing.T) {
	origin := startRemote(t, node.Config{})
	hashes, deposit := threeInOneBlock(origin), word(0xde)
	// The provider puts an OP Stack deposit first in the block. Its sender has nothing but the mint.
	depositor := common.HexToAddress("0xd0")
	origin.proxy.Set(func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		replies, err := next(ctx, calls)
		first := text(map[string]any{
			"type": "0x7e", "hash": deposit, "from": depositor, "to": cells, "nonce": "0x0", "gas": "0x20000",
			"mint": "0x9", "value": "0x5", "input": hexutil.Bytes(words(2, 77)),
		})
		for i, reply := range replies {
			replies[i].Result = bytes.Replace(reply.Result, []byte(`"transactions":[{`), []byte(`"transactions":[`+first+",{"), 1)
		}
		return replies, err
	})
	config := node.Config{Fork: origin.at()}
	config.Fork.Block, config.Fork.Transaction = nil, hashes[0]
	fork := origin.fork(config)
	equal(t, "the slots", [2]int{fork.cell(1, node.Latest), fork.cell(2, node.Latest)}, [2]int{11, 77})
	sender := fork.account(depositor, node.Latest)
	equal(t, "the depositor", [2]uint64{sender.Nonce, sender.Balance.Uint64()}, [2]uint64{1, 4})

	var traced []common.Hash
	check(t, origin.fork(node.Config{}).TraceBlock(t.Context(), node.Latest, func(info node.TraceInfo) (*tracing.Hooks, error) {
		return &tracing.Hooks{OnStorageChange: func(common.Address, common.Hash, common.Hash, common.Hash) { traced = append(traced, info.TxHash) }}, nil
	}))
	equal(t, "the transactions that stored", text(traced), text(append([]common.Hash{deposit}, hashes...)))
}

func TestResetMovesBetweenForksAndAPlainChain(t *testing.T) {
	origin := startRemote(t, node.Config{Hardfork: node.Cancun})
	early := origin.at()
	origin.store(1, 11)
	c := startChain(t, node.Config{})
	state := func() [4]any {
		return [4]any{c.ChainID(), c.Info().Hardfork, c.Head().Number(), must(c.Storage(t.Context(), cells, word(1), node.Latest))}
	}
	wantError(t, c.SetForkURL(t.Context(), origin.proxy.URL), node.ErrInvalid, "not a fork")
	check(t, c.ResetFork(t.Context(), origin.at()))
	forked := [4]any{uint64(remoteChainID), node.Cancun, uint64(1), word(11)}
	equal(t, "the fork", state(), forked)
	c.store(1, 5)
	check(t, c.Reset())
	equal(t, "the fork after a reset", state(), forked)
	check(t, c.ResetFork(t.Context(), early))
	equal(t, "the earlier fork", state(), [4]any{uint64(remoteChainID), node.Cancun, uint64(0), word(10)})
	check(t, c.ResetFork(t.Context(), nil))
	equal(t, "the plain chain", state(), [4]any{uint64(node.DefaultChainID), node.Osaka, uint64(0), word(0)})
	check(t, c.With(node.Options{FullReset: true}).ResetFork(t.Context(), origin.at()))
	equal(t, "the id under Hardhat's reset", c.ChainID(), node.DefaultChainID)
}

func TestResetThatFailsChangesNothing(t *testing.T) {
	origin := startRemote(t, node.Config{})
	fork := origin.fork(node.Config{})
	id := must(fork.Snapshot())
	fork.store(1, 5)
	before, config := text(fork.Info().InstanceID)+text(fork.Info().Fork)+fork.Head().Hash.Hex(), text(fork.ForkConfig())

	other := startRemote(t, node.Config{ChainID: 9, GasLimit: 9_000_000})
	missing := origin.at()
	*missing.Block = 100
	wantError(t, fork.ResetFork(t.Context(), missing), node.ErrProvider, "100")
	wantError(t, fork.SetForkURL(t.Context(), other.at().URL), node.ErrProvider, other.proxy.URL)
	// This one gets as far as the dev accounts.
	other.proxy.Set(failsOn(bob))
	wantError(t, fork.ResetFork(t.Context(), other.at()), node.ErrProvider, other.proxy.URL)

	equal(t, "the chain", text(fork.Info().InstanceID)+text(fork.Info().Fork)+fork.Head().Hash.Hex(), before)
	equal(t, "the settings", text(fork.ForkConfig()), config)
	equal(t, "a written slot and a cold one", [2]int{fork.cell(1, node.Latest), fork.cell(2, node.Latest)}, [2]int{5, 20})
	equal(t, "reverted", must(fork.Revert(id)), true)
}

func TestSavedForkHoldsItsPinAndNotItsURL(t *testing.T) {
	origin := startRemote(t, node.Config{})
	for name, saving := range map[string]func(dir string) node.Config{
		"store":      func(dir string) node.Config { return node.Config{Dir: dir, Accounts: dev} },
		"state file": func(dir string) node.Config { return node.Config{State: dir, Accounts: dev} },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			config, pin := saving(dir), origin.store(3, 30).Block
			config.Fork = origin.at()
			config.Fork.Block, config.Fork.NoCache = nil, true
			fork := startChain(t, config)
			fork.store(1, 0)
			check(t, fork.SetCode(cells, append(cellsCode, 0)))
			queued := fork.send(node.Request{From: whale, To: &bob, Nonce: new(uint64(8))}).Hash()
			check(t, fork.Close())
			check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
				if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(apiKey)) || bytes.Contains(content, []byte(origin.proxy.URL)) {
					t.Errorf("%s holds the URL", path)
				}
				return err
			}))

			origin.store(3, 31)
			wantError(t, errorOf(node.New(saving(dir))), node.ErrInvalid, "must be given that chain with --fork-url")
			conflicting := saving(dir)
			conflicting.Fork = origin.at()
			wantError(t, errorOf(node.New(conflicting)), node.ErrInvalid, "conflicts with a fork at")
			other := startRemote(t, node.Config{})
			other.mine(pin.Number())
			conflicting.Fork = other.at()
			wantError(t, errorOf(node.New(conflicting)), node.ErrProvider, other.proxy.URL)

			fork = startChain(t, config)
			equal(t, "the pin and the id", [2]any{fork.Info().Fork.Hash, fork.ChainID()}, [2]any{pin.Hash, uint64(remoteChainID)})
			equal(t, "the slots", [3]int{fork.cell(1, node.Latest), fork.cell(1, node.AtHash(pin.Hash)), fork.cell(3, node.Latest)}, [3]int{0, 10, 30})
			fork.send(node.Request{From: whale, To: &bob})
			equal(t, "the status of the queued transaction", fork.tx(queued).Receipt.Status, 1)
		})
	}
}

func TestLoadOntoAFork(t *testing.T) {
	origin := startRemote(t, node.Config{})
	early := origin.fork(node.Config{})
	early.store(2, 0)
	dump := must(early.DumpState(false))
	origin.store(1, 11)

	var warnings []error
	fork := origin.fork(node.Config{OnError: func(err error) { warnings = append(warnings, err) }})
	id := must(fork.Snapshot())
	check(t, fork.LoadState(dump))
	equal(t, "the pin and the slots", [3]int{int(fork.Info().Fork.Number), fork.cell(1, node.Latest), fork.cell(2, node.Latest)}, [3]int{0, 10, 0})
	must(fork.Revert(id))
	equal(t, "the slots after a revert", [2]int{fork.cell(1, node.Latest), fork.cell(2, node.Latest)}, [2]int{11, 20})

	wantError(t, startChain(t, node.Config{}).LoadState(dump), node.ErrInvalid, "a fork of chain 777 at block 0")
	wantError(t, fork.LoadState(must(origin.DumpState(false))), node.ErrInvalid, "not a fork")

	check(t, fork.LoadState(must(os.ReadFile("testdata/anvil-1.7.1.json"))))
	logger := common.HexToAddress("0xe7f1725e7734ce288f8367e1bb143e90bb3f0512")
	equal(t, "anvil's contract and the origin's slot", [2]int{len(fork.account(logger, node.Latest).Code), fork.cell(3, node.Latest)}, [2]int{10, 30})
	equal(t, "warnings", len(warnings), 1)
	wantError(t, warnings[0], node.ErrLeftOut, "its blocks")
}

// testdata/formats/README.md says what the samples hold.
func TestSavedForksOfVersion2Open(t *testing.T) {
	for _, name := range []string{"store", "state"} {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, os.DirFS("../testdata/formats/v2/fork")))
		config := node.Config{Fork: &node.Fork{Block: new(int64(3)), CacheDir: filepath.Join(dir, "cache")}}
		if path := filepath.Join(dir, name); name == "store" {
			config.Dir = path
		} else {
			config.State = path
		}
		fork := startChain(t, config)
		equal(t, "the chain", [3]uint64{fork.ChainID(), fork.Info().Fork.Number, fork.Head().Number()}, [3]uint64{remoteChainID, 3, 7})
		for number, want := range map[uint64][3]int{3: {10, 20, 30}, 4: {0, 20, 30}, 5: {0, 22, 30}, 7: {0, 22, 0}} {
			at := node.AtNumber(number)
			equal(t, "the slots at "+at.String(), [3]int{fork.cell(1, at), fork.cell(2, at), fork.cell(3, at)}, want)
		}
		equal(t, "the whale's ether", [2]int64{fork.account(whale, node.AtNumber(5)).Balance.Int64(), fork.account(whale, node.Latest).Balance.Int64()}, [2]int64{5e18, 0})
		equal(t, "a trace", must(storesOf(fork, must(fork.Block(t.Context(), node.AtNumber(5))).Txs[0].Hash())), "20 to 22")
		equal(t, "a new transaction's status", fork.store(1, 1).Receipt.Status, 1)
	}
}
