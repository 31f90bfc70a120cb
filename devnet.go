package tatami

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/world/system"
)

// Devnet is a running chain with its JSON-RPC server. It has the methods of [Chain], among them the dev controls:
// Snapshot, Revert, Reset, Mine, SetAutomine, IncreaseTime, Impersonate, SetBalance and the rest.
type Devnet struct {
	Chain
	// Node is the same chain with all its methods, such as traces, proofs and subscriptions. Close closes it.
	Node *node.Node

	server  *rpc.Server
	client  *ethclient.Client
	owner   wallet.Account // of the genesis world
	systems []*system.System
}

// New starts a devnet. It opens no port.
func New(cfg Config) (*Devnet, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if err := executor.SelfCheck(); err != nil {
		return nil, err
	}
	owner, accounts, err := cfg.deriveAccounts()
	if err != nil {
		return nil, err
	}
	if err := cfg.checkHardfork(cfg.Chain.Hardfork); err != nil { // checked first, so that a refusal leaves no store behind
		return nil, err
	}
	if !cfg.Chain.Hardfork.Before(node.Shanghai) {
		if err := addWorld(&cfg.Chain, owner.Address); err != nil {
			return nil, err
		}
	}

	if cfg.Chain.OnError == nil {
		cfg.Chain.OnError = func(err error) { log.Println("tatami:", err) }
	}
	cfg.Chain.Accounts, cfg.Chain.Engine = accounts, cfg.Engine
	cfg.Chain.Executor = executor.New(executor.Config{
		Classes: cfg.classes(),
		OnPanic: func(class string, value any, stack []byte) {
			cfg.Chain.OnError(fmt.Errorf("a call reverted because the Go class %s panicked: %v\n%s", class, value, stack))
		},
	})
	chain, err := node.New(cfg.Chain)
	if err != nil {
		return nil, err
	}

	d := &Devnet{Chain: chain, Node: chain, owner: owner, systems: slices.Clone(cfg.Systems)}
	cfg.RPC.Version = Version()
	cfg.RPC.Info = rpc.Info{
		World: genesis.World, Executor: genesis.Executor, Base: genesis.Base, Rooms: genesis.Rooms,
		Engine: string(chain.Info().Engine),
	}
	if d.server, err = rpc.New(chain, cfg.RPC); err != nil {
		return nil, errors.Join(err, chain.Abandon())
	}
	d.client = ethclient.NewClient(d.server.Client())
	if err := d.start(cfg); err != nil {
		return nil, errors.Join(err, d.Node.Abandon(), d.Close())
	}
	return d, nil
}

func (d *Devnet) start(cfg Config) error {
	if err := cfg.checkHardfork(d.Info().Hardfork); err != nil { // a resumed store may have another hardfork than the Config
		return err
	}
	if err := d.openIndex(cfg); err != nil || len(d.systems) == 0 {
		return err
	}
	if err := d.CheckWorld(); err != nil {
		return fmt.Errorf("installing the Go systems: %w", err)
	}
	return d.installSystems(context.Background())
}

// TB is the part of testing.TB that [ForTest] needs.
type TB interface {
	Helper()
	Fatal(args ...any)
	Cleanup(func())
}

// ForTest is [New] for a test: it fails the test on an error, and closes the devnet when the test ends.
func ForTest(t TB, cfg Config) *Devnet {
	t.Helper()
	devnet, err := New(cfg)
	if err != nil {
		t.Fatal("starting the devnet:", err)
	}
	t.Cleanup(func() {
		if err := devnet.Close(); err != nil {
			t.Fatal("closing the devnet:", err)
		}
	})
	return devnet
}

// Close stops the server and then the chain, saving its state if the Config asks for that. It may be called again.
func (d *Devnet) Close() error {
	return errors.Join(d.server.Close(), d.Node.Close())
}

// Client returns a go-ethereum client that reaches the devnet in process. Close closes it.
func (d *Devnet) Client() *ethclient.Client { return d.client }

// Server returns the JSON-RPC server, to mount routes on, serve as an http.Handler, or listen on IPC.
func (d *Devnet) Server() *rpc.Server { return d.server }

// Listen serves HTTP and WebSocket on hostport, such as "127.0.0.1:0" for any free port, and returns the HTTP URL.
func (d *Devnet) Listen(hostport string) (url string, err error) {
	address, err := d.server.Listen(hostport)
	if err != nil {
		return "", err
	}
	return "http://" + address.String(), nil
}

// Address returns the address of dev account i. It panics if there is no such account.
func (d *Devnet) Address(i int) common.Address { return d.DevAccounts()[i].Address }

// Transactor returns new options that sign as dev account i, for go-ethereum's contract bindings. It panics if
// there is no such account.
func (d *Devnet) Transactor(i int) *bind.TransactOpts { return d.transactorOf(d.DevAccounts()[i]) }

func (d *Devnet) transactorOf(account wallet.Account) *bind.TransactOpts {
	return bind.NewKeyedTransactor(account.Key, new(big.Int).SetUint64(d.ChainID()))
}

// MineBlocks mines count blocks. [node.Node.Mine] can also set their times.
func (d *Devnet) MineBlocks(count uint64) error {
	_, err := d.Mine(context.Background(), node.MineOptions{Blocks: count})
	return err
}
