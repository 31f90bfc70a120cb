package node_test

import (
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/node"
)

var forkSeeds = flag.Int("fork-seeds", 4, "how many seeds TestForkAgreesWithTheChainItself runs")

// The differential test has machines, which hold storage, and scripts, which are random code. A machine runs the script
// that its calldata names, and is made by CREATE2, so that it can be made again after it has destroyed itself.
const (
	machineCount, scriptCount, userCount, slotCount = 10, 40, 16, 8

	stepsBeforePin, stepsAfterPin = 30, 150
)

// machineInit sets two slots, so that a machine that is made again has other storage than it died with.
var machineInit = func() []byte {
	machine := program.New().Push(0).Op(vm.DUP1, vm.DUP1, vm.DUP1, vm.DUP1, vm.CALLDATALOAD, vm.GAS, vm.DELEGATECALL)
	revertUnless(machine)
	p := program.New().Op(vm.NUMBER).Push(1).Op(vm.SSTORE).Push(2).Op(vm.SLOAD).Push(3).Op(vm.ADD).Push(2).Op(vm.SSTORE)
	return p.ReturnViaCodeCopy(machine.Bytes()).Bytes()
}()

func machine(i int) common.Address {
	return crypto.CreateAddress2(params.DeterministicFactoryAddress, word(i), crypto.Keccak256(machineInit))
}

func script(i int) common.Address { return common.BytesToAddress([]byte{0x5c, 0, byte(i)}) }
func user(i int) common.Address   { return common.BytesToAddress([]byte{0xee, 0, byte(i)}) }

func makeMachine(i int) node.Request {
	return node.Request{From: alice, To: &params.DeterministicFactoryAddress, Data: append(word(i).Bytes(), machineInit...)}
}

// comparison makes the same random steps on each of its chains. The last is the fork, once there is one.
type comparison struct {
	*rand.Rand
	t         *testing.T
	hardfork  node.Hardfork
	chains    []chain
	restart   func()
	pin       uint64
	snapshots [][]uint64     // the ids on each chain
	seen      map[string]int // what the steps have covered
}

func (c *comparison) anyMachine() common.Address { return machine(c.IntN(machineCount)) }

func (c *comparison) anyAccount() common.Address {
	return [...]common.Address{c.anyMachine(), user(c.IntN(userCount)), user(c.IntN(userCount)), dev[2].Address}[c.IntN(4)]
}

// anyValue is often zero, and always a slot's number.
func (c *comparison) anyValue() int { return max(c.IntN(slotCount+4)-4, 0) }

// newScript returns code that logs all that it reads, and calls only scripts below its own number.
func (c *comparison) newScript(number int) []byte {
	p := program.New()
	log := func(p *program.Program) { p.Push(0).Op(vm.DUP1, vm.LOG1) }
	for range 2 + c.IntN(6) {
		switch slot := c.IntN(slotCount); c.IntN(14) {
		case 0, 1, 2:
			p.Sstore(slot, c.anyValue())
		case 3:
			p.Push(c.IntN(slotCount)).Op(vm.SLOAD).Push(slot).Op(vm.SSTORE)
		case 4, 5:
			log(p.Push(slot).Op(vm.SLOAD, vm.SLOAD))
		case 6:
			log(p.Push(c.anyAccount()).Op([...]vm.OpCode{vm.BALANCE, vm.EXTCODEHASH, vm.EXTCODESIZE}[c.IntN(3)]))
		case 7:
			log(p.Call(nil, user(c.IntN(userCount)), c.IntN(2), 0, 0, 0, 0))
		case 8, 9:
			if number > 0 {
				p.Push(script(c.IntN(number))).Push(0).Op(vm.MSTORE)
				log(p.Call(nil, c.anyMachine(), c.IntN(2), 0, 32, 0, 0))
			}
		case 10:
			log(p.Push(c.IntN(machineCount)).Op(vm.BLOCKHASH)) // of a block before the pin
		case 11:
			revertUnless(p.Push(slot).Op(vm.SLOAD))
		case 12:
			log(p.Create2(program.New().Push(0).Op(vm.SLOAD).Push(5).Op(vm.ADD).Push(0).Op(vm.SSTORE).Bytes(), slot))
		case 13:
			p.Selfdestruct(c.anyAccount())
		}
	}
	return p.Bytes()
}

func (c *comparison) anyRequest() node.Request {
	r := node.Request{From: alice, To: new(c.anyMachine()), Data: common.BytesToHash(script(c.IntN(scriptCount)).Bytes()).Bytes(), Value: big.NewInt(c.Int64N(5))}
	switch c.IntN(8) {
	case 0, 1:
		r = makeMachine(c.IntN(machineCount))
	case 2:
		r.To = new(c.anyAccount())
	case 3:
		if r.To = &dev[2].Address; c.hardfork == node.Osaka { // it becomes a machine, or stops being one
			target := [...]common.Address{c.anyMachine(), {}}[c.IntN(4)/3]
			nonce := must(c.chains[0].Nonce(c.t.Context(), *r.To, node.Pending))
			r.AuthorizationList = append(r.AuthorizationList, must(types.SignSetCode(dev[2].Key, types.SetCodeAuthorization{ChainID: uint256.Int{}, Address: target, Nonce: nonce})))
		}
	}
	if r.From = [...]common.Address{alice, bob, user(c.IntN(userCount))}[c.IntN(3)]; c.IntN(2) == 0 {
		r.Gas = new(uint64(1_000_000))
	}
	return r
}

// agree fails unless every chain gives the same value and error.
func (c *comparison) agree(what string, ask func(chain) (any, error)) {
	c.t.Helper()
	var first string
	for i, on := range c.chains {
		value, err := ask(on)
		if answer := fmt.Sprint(text(value), " ", err); i == 0 {
			first = answer
		} else if answer != first {
			c.t.Fatalf("%s:\n  the chain: %s\n  the fork:  %s", what, first, answer)
		}
	}
}

func (c *comparison) do(what string, change func(chain) error) {
	c.t.Helper()
	c.agree(what, func(on chain) (any, error) { return nil, change(on) })
}

// outcome is all of a block that does not rest on its state root.
func outcome(b *node.Block) (all []any) {
	for _, tx := range b.Txs {
		all = append(all, tx.Hash(), tx.Receipt.Status, tx.Receipt.GasUsed, tx.Receipt.EffectiveGasPrice, tx.Err, common.Bytes2Hex(tx.Output))
		for _, log := range tx.Receipt.Logs {
			all = append(all, log.Address, log.Topics)
		}
	}
	return append(all, b.Number(), b.Header.Time, b.Header.BaseFee, b.Header.ReceiptHash)
}

func (c *comparison) send() {
	r := c.anyRequest()
	c.agree("a send of "+text(r), func(on chain) (any, error) { return on.SendUnsigned(c.t.Context(), r) })
}

// sendAndNote also notes what became of the machines.
func (c *comparison) sendAndNote() {
	alive := func() (count int) {
		for i := range machineCount {
			count += min(len(c.chains[0].account(machine(i), node.Latest).Code), 1)
		}
		return count
	}
	before := alive()
	c.send()
	if after := alive(); after < before {
		c.seen["a machine destroyed"]++
	} else if after > before {
		c.seen["a machine made again"]++
	}
}

func (c *comparison) anyBlock() node.BlockRef {
	number := machineCount + c.Uint64N(c.chains[0].Head().Number()-machineCount+1)
	if number == c.pin { // there the fork has its own dev accounts
		number--
	}
	return [...]node.BlockRef{node.Latest, node.Pending, node.AtNumber(number), node.AtNumber(number)}[c.IntN(4)]
}

func (c *comparison) compareAccount(address common.Address, at node.BlockRef) {
	c.t.Helper()
	c.agree(fmt.Sprint("account ", address, " at ", at), func(on chain) (any, error) { return on.AccountInfo(c.t.Context(), address, at) })
	slots := make([]common.Hash, slotCount)
	for i := range slots {
		slots[i] = word(i)
	}
	c.agree(fmt.Sprint("the storage of ", address, " at ", at), func(on chain) (any, error) {
		return on.StorageValues(c.t.Context(), map[common.Address][]common.Hash{address: slots}, at)
	})
}

func (c *comparison) read() {
	ctx, r, at := c.t.Context(), c.anyRequest(), c.anyBlock()
	switch what := fmt.Sprint(text(r), " at ", at); c.IntN(7) {
	case 0:
		c.compareAccount(c.anyAccount(), at)
	case 1:
		override := node.Overrides{State: map[common.Address]node.AccountOverride{
			c.anyMachine(): {State: map[common.Hash]common.Hash{word(1): word(2)}}, user(0): {Balance: big.NewInt(1e18)},
		}}
		c.agree("a call of "+what, func(on chain) (any, error) { return on.Call(ctx, r, at, override) })
	case 2:
		c.agree("an estimate of "+what, func(on chain) (any, error) { return on.EstimateGas(ctx, r, at, node.Overrides{}) })
	case 3:
		c.agree("the access list of "+what, func(on chain) (any, error) {
			list, err := on.AccessList(ctx, r, at, node.Overrides{})
			if err != nil {
				return nil, err
			}
			return []any{len(list.AccessList), list.AccessList.StorageKeys(), list.GasUsed, fmt.Sprint(list.Err)}, nil
		})
	case 4:
		simulation := node.Simulation{Blocks: []node.SimulatedBlock{{Calls: []node.Request{r, c.anyRequest()}}, {Calls: []node.Request{c.anyRequest()}}}}
		c.agree("a simulation of "+what, func(on chain) (any, error) {
			blocks, err := on.Simulate(ctx, simulation, at)
			var all []any
			for _, b := range blocks {
				all = append(all, outcome(b))
			}
			return all, err
		})
	case 5:
		c.agree("the pending nonce", func(on chain) (any, error) { return on.Nonce(ctx, r.From, node.Pending) })
	case 6:
		c.agree(fmt.Sprint("the trace of block ", at), func(on chain) (any, error) {
			var steps []string
			err := on.TraceBlock(ctx, at, func(info node.TraceInfo) (*tracing.Hooks, error) {
				return &tracing.Hooks{OnOpcode: func(_ uint64, op byte, gas, _ uint64, _ tracing.OpContext, _ []byte, _ int, _ error) {
					steps = append(steps, fmt.Sprint(info.TxIndex, vm.OpCode(op), gas))
				}}, nil
			})
			return steps, err
		})
	}
}

func (c *comparison) cheat() {
	address, number := c.anyAccount(), c.IntN(scriptCount)
	switch slot, value := word(c.IntN(slotCount)), c.anyValue(); c.IntN(7) {
	case 0:
		c.do("SetBalance", func(on chain) error { return on.SetBalance(address, big.NewInt(int64(value)*1e17)) })
	case 1:
		c.do("AddBalance", func(on chain) error { return on.AddBalance(address, big.NewInt(1e18)) })
	case 2:
		address = user(c.IntN(userCount))
		c.do("SetNonce", func(on chain) error { return on.SetNonce(address, uint64(value)) })
	case 3:
		code := c.newScript(number)
		c.do("SetCode", func(on chain) error { return on.SetCode(script(number), code) })
	case 4:
		c.do("clearing code", func(on chain) error { return on.SetCode(script(number), nil) })
	default:
		address = c.anyMachine()
		c.do("SetStorage", func(on chain) error { return on.SetStorage(address, slot, word(value)) })
	}
}

// batch mines several transactions in one block, and looks at them while they wait.
func (c *comparison) batch() {
	c.do("stopping automine", func(on chain) error { return on.SetAutomine(false) })
	for range 2 + c.IntN(4) {
		c.send()
	}
	if len(c.chains) > 1 && c.pin > 0 {
		[...]func(){c.read, c.cheat, c.rewind, c.save}[c.IntN(4)]()
	}
	c.agree("a block", func(on chain) (any, error) { return outcome(on.mine(1)), nil })
	c.do("starting automine", func(on chain) error { return on.SetAutomine(true) })
}

func (c *comparison) rewind() {
	switch choice := c.IntN(6); {
	case choice < 3:
		c.snapshots = append(c.snapshots, []uint64{must(c.chains[0].Snapshot()), must(c.chains[1].Snapshot())})
	case choice < 5 && len(c.snapshots) > 0:
		i := c.IntN(len(c.snapshots))
		for j, on := range c.chains {
			equal(c.t, "reverted", must(on.Revert(c.snapshots[i][j])), true)
		}
		if i > 0 || i < len(c.snapshots)-1 {
			c.seen["a nested snapshot"]++
		}
		c.snapshots = c.snapshots[:i]
	case c.chains[0].Head().Number() > c.pin+4:
		depth, r := 1+c.Uint64N(3), c.anyRequest()
		if r.From = alice; c.IntN(2) == 0 {
			c.do("a rollback", func(on chain) error { return on.Rollback(depth) })
		} else {
			c.do("a reorg", func(on chain) error { return on.Reorg(c.t.Context(), depth, []node.ReorgTx{{Request: &r}}) })
		}
	}
}

func (c *comparison) save() {
	if c.IntN(2) == 0 {
		automine := c.chains[0].Info().Automine
		c.restart()
		check(c.t, c.chains[1].SetAutomine(automine))
		c.snapshots = nil
		c.seen["a restart"]++
		return
	}
	fork := c.chains[1]
	dump := must(fork.DumpState(true))
	check(c.t, fork.SetStorage(c.anyMachine(), word(1), word(99))) // for the load to undo
	check(c.t, fork.LoadState(dump))
	c.seen["a load"]++
}

func TestForkAgreesWithTheChainItself(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(*forkSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			seen["seeds"]++
			// Since Cancun a machine can no longer destroy itself.
			compareFork(&comparison{Rand: rand.New(rand.NewPCG(seed, 1)), t: t, hardfork: [...]node.Hardfork{node.Shanghai, node.Osaka}[seed%2], seen: seen})
		})
	}
	for _, what := range []string{"a machine destroyed", "a machine made again", "a nested snapshot", "a restart", "a load"} {
		if seen[what] == 0 && seen["seeds"] >= 4 {
			t.Errorf("no seed had %s", what)
		}
	}
	t.Log(seen)
}

func compareFork(c *comparison) {
	t, alloc := c.t, types.GenesisAlloc{}
	for i := range scriptCount {
		alloc[script(i)] = types.Account{Code: c.newScript(i), Nonce: 1}
	}
	for i := range userCount - 3 {
		alloc[user(i)] = types.Account{Balance: big.NewInt(1e18), Nonce: uint64(i % 3)}
	}
	origin := startRemote(t, node.Config{Hardfork: c.hardfork, Alloc: alloc})
	check(t, origin.SetBlockTimestampInterval(3))
	for i := range machineCount {
		origin.send(makeMachine(i))
	}
	c.chains = []chain{origin.chain}
	for range stepsBeforePin {
		[...]func(){c.send, c.send, c.batch}[c.IntN(3)]()
	}
	check(t, origin.DropAllTransactions())
	c.pin = origin.Head().Number()

	// The chain goes on in a copy, as the origin must be seen to stay as it is.
	reference := startChain(t, node.Config{ChainID: remoteChainID, Hardfork: c.hardfork})
	check(t, reference.LoadState(must(origin.DumpState(true))))
	for _, account := range dev {
		check(t, reference.SetBalance(account.Address, reference.Info().DevBalance))
		check(t, reference.SetCode(account.Address, nil))
	}
	config := node.Config{Fork: origin.at(), Dir: t.TempDir(), HistoryWindow: 1 << (15 + 9*c.IntN(2))}
	config.Fork.NoCache, config.Fork.Retries, config.Fork.Backoff, config.Fork.Timeout = c.IntN(2) == 0, 30, time.Millisecond, time.Second
	for range 5 { // none of which the fork may see
		c.send()
	}
	originHead, seed := origin.Head(), c.Uint64()
	origin.proxy.Set(
		remotetest.Sometimes(seed, 0.1, remotetest.Delay(2*time.Millisecond)), remotetest.Sometimes(seed+1, 0.04, remotetest.Fail(http.StatusTooManyRequests)),
		remotetest.Sometimes(seed+2, 0.04, remotetest.FailAfter(http.StatusBadGateway)), remotetest.Sometimes(seed+3, 0.03, remotetest.Cut),
		remotetest.Every(25, remotetest.First(1, remotetest.Hang)), remotetest.MaxBatch(20), remotetest.Shuffle,
	)
	c.chains = []chain{reference, origin.fork(config)}
	check(t, c.chains[1].SetBlockTimestampInterval(3))
	c.restart = func() {
		check(t, c.chains[1].Close())
		restarted := config
		restarted.NoMining = true
		c.chains[1] = origin.fork(restarted)
	}

	steps := []func(){c.sendAndNote, c.sendAndNote, c.sendAndNote, c.sendAndNote, c.sendAndNote, c.batch, c.read, c.read, c.read, c.cheat, c.cheat, c.rewind, c.rewind}
	for i := range stepsAfterPin {
		if steps[c.IntN(len(steps))](); i%40 == 39 {
			c.save()
		}
		c.agree(fmt.Sprint("the head after step ", i), func(on chain) (any, error) {
			if on.Head().Number() == c.pin { // whose transactions are the origin's
				return on.Head().Hash, nil
			}
			return outcome(on.Head()), nil
		})
	}
	for _, at := range []node.BlockRef{node.Latest, node.AtNumber(c.pin - 1), node.AtNumber((c.pin + 1 + reference.Head().Number()) / 2)} {
		for i := range machineCount {
			c.compareAccount(machine(i), at)
			c.compareAccount(user(i), at)
		}
	}

	equal(t, "the origin's head", origin.Head(), originHead)
	reads := []string{
		"eth_chainId", "eth_getBlockByNumber", "eth_getBlockByHash", "eth_getTransactionReceipt",
		"eth_getBalance", "eth_getTransactionCount", "eth_getCode", "eth_getStorageAt", "eth_getAccountInfo",
	}
	for _, call := range origin.proxy.Calls() {
		if !slices.Contains(reads, call.Method) {
			t.Fatalf("the provider was sent %s", text(call))
		}
	}
}
