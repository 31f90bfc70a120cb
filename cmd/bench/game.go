package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/schema"
)

// play is work for the genesis world: some steps that are not timed, and then many turns.
type play struct {
	title string
	setup func() []step
	turn  func(i int) step
	logs  int // of each turn
	// outcome returns a read of the world, and its right reply after so many turns.
	outcome func(turns int) (input, want []byte)
}

// The players take turns, since none can hold more than 255 moves.
const (
	turns     = 200
	players   = 4
	movesEach = turns / players
)

func callStep(account int, to common.Address, signature string, args ...any) step {
	return step{account, &to, executor.Sig(signature).Encode(args...), 3_000_000}
}

func entity(model string, keys ...any) []byte {
	return executor.Sig("entity(bytes32,bytes)").Encode(schema.NameID(model), executor.Encode(keys...))
}

func actions() common.Address {
	return world.SystemAddress(genesis.World, accounts()[0].Address, common.Hash{})
}

// deployExample returns the steps that put the example game into the genesis world.
func deployExample() (steps []step) {
	owner := accounts()[0].Address
	deploy := func(code []byte) common.Address {
		steps = append(steps, step{data: executor.CreationCode(code), gas: 3_000_000})
		return crypto.CreateAddress(owner, uint64(len(steps)-1))
	}
	tell := func(signature string, args ...any) {
		steps = append(steps, callStep(0, genesis.World, signature, args...))
	}
	tell("deployContract(bytes32,address)", common.Hash{}, deploy(example.Actions.Code()))
	for _, model := range example.Models() {
		tell("registerModel(address)", deploy(model.ClassCode()))
		tell("grantWriter(bytes32,address)", schema.NameID(model.Name), actions())
	}
	return steps
}

// moves is the Solidity example: its system is bytecode on every node.
var moves = play{
	title: "The example's `move`",
	setup: func() []step {
		steps := deployExample()
		for i := range turns / 10 {
			steps = append(steps, callStep(i%players, actions(), "spawn()"))
		}
		return steps
	},
	turn: func(i int) step { return callStep(i%players, actions(), "move(uint8)", 2) }, // Right
	logs: 3,
	outcome: func(moved int) (input, want []byte) {
		return entity("Position", accounts()[0].Address), executor.Encode(executor.Encode(movesEach+moved/players, movesEach))
	},
}

var (
	receivers    = []common.Hash{executor.Word(1)}
	messageTypes = []common.Hash{executor.Word(33), executor.Word(33)} // uint8
)

// messages go from one member of a room to the other, and hold two numbers.
var messages = play{
	title: "A room message",
	setup: func() []step {
		return []step{
			callStep(0, genesis.Rooms, "createRoom()"),
			callStep(0, genesis.Rooms, "joinRoom(uint256)", 0),
			callStep(1, genesis.Rooms, "joinRoom(uint256)", 0),
		}
	},
	turn: func(int) step {
		return callStep(0, genesis.Rooms, "sendMessage(uint256,uint256[],bytes,uint8[])", 0, receivers, executor.Encode(3, 4), messageTypes)
	},
	logs: 4,
	outcome: func(sent int) (input, want []byte) {
		return entity("RoomMessage", 0, sent-1), executor.Encode(executor.Encode(executor.Encode(3, 4), messageTypes, 0, receivers))
	},
}

func (p play) turns(count int) []step {
	steps := make([]step, count)
	for i := range steps {
		steps[i] = p.turn(i)
	}
	return steps
}

func (p play) overHTTP(b *bench) (measure, error) {
	setup, count := p.setup(), b.size(turns)
	txs := signAll(append(setup, p.turns(count)...))
	input, want := p.outcome(count)
	return func(n *process) (float64, error) {
		if err := n.installWorld(); err != nil {
			return 0, err
		}
		if _, err := n.transactAll(txs[:len(setup)], anyLogs); err != nil {
			return 0, fmt.Errorf("setting up: %w", err)
		}
		mean, err := n.transactAll(txs[len(setup):], p.logs)
		return mean, cmp.Or(err, n.expect(quoted(hexutil.Bytes(want)), "eth_call", callTo(genesis.World, input), "latest"))
	}, nil
}

// installWorld copies Tatami's genesis world to a node that lacks it, where the twins then run as bytecode.
func (n *process) installWorld() error {
	var code hexutil.Bytes
	if err := n.call(&code, "eth_getCode", genesis.World, "latest"); err != nil || len(code) > 0 {
		return err
	}
	alloc, _, err := genesis.Build(accounts()[0].Address)
	for address, account := range alloc {
		err = errors.Join(err, n.install(address, account.Code), n.call(nil, n.cheats+"setNonce", address, hexutil.Uint64(account.Nonce)))
		for slot, value := range account.Storage {
			err = errors.Join(err, n.setStorage(address, slot, value))
		}
	}
	return err
}
