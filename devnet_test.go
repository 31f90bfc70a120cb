package tatami_test

import (
	"errors"
	"fmt"
	"math/big"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestParallelDevnetsShareNothing(t *testing.T) {
	t.Parallel()
	friend := common.HexToAddress("0xf00d")
	for i := range int64(16) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			devnet := tatami.ForTest(t, tatami.Config{})
			must(t, devnet.SetStorage(genesis.World, common.BigToHash(big.NewInt(1000+i)), common.Hash{1}))
			for range i {
				_, err := devnet.Send(t.Context(), node.Request{From: devnet.Address(0), To: &friend, Value: common.Big1})
				must(t, err)
			}
			balance, err := devnet.Client().BalanceAt(t.Context(), friend, nil)
			must(t, err)
			if balance.Int64() != i || devnet.Head().Number() != uint64(i) {
				t.Errorf("balance %d at block %d, want both %d", balance, devnet.Head().Number(), i)
			}
			for j := range int64(16) {
				value, err := devnet.Storage(t.Context(), genesis.World, common.BigToHash(big.NewInt(1000+j)), node.Latest)
				must(t, err)
				if set := value != (common.Hash{}); set != (i == j) {
					t.Errorf("the slot that devnet %d set reads %s", j, value)
				}
			}
		})
	}
}

func TestGenesisHoldsTheWorldAndNothingElseShows(t *testing.T) {
	t.Parallel()
	for _, engine := range []executor.Engine{"native", "evm"} {
		devnet := tatami.ForTest(t, tatami.Config{Engine: engine})
		client := devnet.Client()
		var info rpc.Info
		must(t, client.Client().Call(&info, "tatami_info"))
		want := rpc.Info{World: genesis.World, Executor: genesis.Executor, Base: genesis.Base, Rooms: genesis.Rooms, Engine: string(engine)}
		if info != want {
			t.Errorf("tatami_info = %+v, want %+v", info, want)
		}
		for _, address := range []common.Address{info.World, info.Executor, info.Base, info.Rooms} {
			if code, err := client.CodeAt(t.Context(), address, nil); err != nil || len(code) == 0 {
				t.Errorf("no code at %s: %v", address, err)
			}
		}
		var genesisLogs []types.Log
		must(t, client.Client().Call(&genesisLogs, "tatami_genesisLogs"))
		logs, err := client.FilterLogs(t.Context(), ethereum.FilterQuery{})
		must(t, err)
		nonce, err := client.NonceAt(t.Context(), devnet.Address(0), nil)
		must(t, err)
		if len(genesisLogs) == 0 || len(logs) != 0 || nonce != 0 || devnet.Head().Number() != 0 {
			t.Errorf("%d genesis logs, %d logs, nonce %d, block %d", len(genesisLogs), len(logs), nonce, devnet.Head().Number())
		}
	}
}

func TestClientSubscribesAndDecodesWholeBlocks(t *testing.T) {
	t.Parallel()
	devnet := tatami.ForTest(t, tatami.Config{})
	heads := make(chan *types.Header, 1)
	subscription, err := devnet.Client().SubscribeNewHead(t.Context(), heads)
	must(t, err)
	defer subscription.Unsubscribe()

	hash, err := devnet.Send(t.Context(), node.Request{From: devnet.Address(0), To: new(devnet.Address(1))})
	must(t, err)
	select {
	case head := <-heads:
		block, err := devnet.Client().BlockByHash(t.Context(), head.Hash())
		must(t, err)
		if block.Transaction(hash) == nil {
			t.Errorf("block %s lacks %s", block.Hash(), hash)
		}
	case err := <-subscription.Err():
		t.Fatal(err)
	}
}

func TestListenAndClose(t *testing.T) {
	t.Parallel()
	devnet := tatami.ForTest(t, tatami.Config{Chain: node.Config{ChainID: 77}})
	url, err := devnet.Listen("127.0.0.1:0")
	must(t, err)
	remote, err := ethclient.Dial(url)
	must(t, err)
	defer remote.Close()
	if id, err := remote.ChainID(t.Context()); err != nil || id.Int64() != 77 {
		t.Fatalf("chain id %v, %v", id, err)
	}

	must(t, devnet.Close())
	for name, client := range map[string]*ethclient.Client{"remote": remote, "in-process": devnet.Client()} {
		if _, err := client.BlockNumber(t.Context()); err == nil {
			t.Errorf("the %s client was answered after Close", name)
		}
	}
	if err := devnet.MineBlocks(1); !errors.Is(err, node.ErrClosed) {
		t.Errorf("mining after Close: %v", err)
	}
}

func TestPanicInAClassRevertsAndIsReported(t *testing.T) {
	t.Parallel()
	class := executor.NewClass("Faulty", executor.Fallback(func(*executor.Frame, executor.Args) []byte { panic("oops") }))
	address := common.HexToAddress("0xbad")
	var reported error
	devnet := tatami.ForTest(t, tatami.Config{
		Classes: []*executor.Class{class},
		Chain: node.Config{
			Alloc:   types.GenesisAlloc{address: {Code: class.Code()}},
			OnError: func(err error) { reported = err },
		},
	})
	if _, err := devnet.Call(t.Context(), node.Request{To: &address}, node.Latest, node.Overrides{}); err == nil {
		t.Error("the call succeeded")
	}
	if !strings.Contains(fmt.Sprint(reported), "Faulty panicked: oops") {
		t.Errorf("reported %v", reported)
	}
	must(t, devnet.MineBlocks(1))
}

func TestBadConfigs(t *testing.T) {
	t.Parallel()
	for want, cfg := range map[string]tatami.Config{
		"negative":              {Accounts: -2},
		"mnemonic":              {Mnemonic: "not a phrase"},
		"engine":                {Engine: "steam"},
		"Config.Chain":          {Chain: node.Config{Engine: "evm"}},
		"Config.RPC":            {RPC: rpc.Config{Version: "1"}},
		"the world's contracts": {Chain: node.Config{Alloc: types.GenesisAlloc{genesis.World: {}}}},
	} {
		if _, err := tatami.New(cfg); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTheManualNamesRealMethods(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("docs/embedding.md")
	must(t, err)
	firstCells := regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(page), -1)
	names := regexp.MustCompile(`\w+`).FindAllString(strings.Join(firstCells, " "), -1)
	if len(names) == 0 {
		t.Fatal("docs/embedding.md has no table of methods")
	}
	for _, name := range names {
		if _, ok := reflect.TypeFor[*tatami.Devnet]().MethodByName(name); !ok {
			t.Errorf("docs/embedding.md names %s, which a Devnet lacks", name)
		}
	}
}
