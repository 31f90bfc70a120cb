package world_test

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

var (
	//go:embed testdata/Puppet.json
	puppetJSON []byte
	//go:embed testdata/Referee.json
	refereeJSON []byte
	//go:embed testdata/Score.json
	scoreJSON []byte

	puppetCode  = executor.NewArtifact(puppetJSON).Code()
	refereeCode = executor.NewArtifact(refereeJSON).Code()
	scoreCode   = executor.NewArtifact(scoreJSON).Code()

	owner, alice, bob, stranger = common.Address{0xa0}, common.Address{0xa1}, common.Address{0xa2}, common.Address{0xa3}
	people                      = []common.Address{owner, alice, bob, stranger}

	theWorld, rooms, genesisExecutor = genesis.World, genesis.Rooms, genesis.Executor

	name   = schema.NameID
	encode = executor.Encode
	word   = executor.Word
)

func data(signature string, args ...any) []byte { return executor.Sig(signature).Encode(args...) }

const ampleGas = 16_000_000

type message struct {
	from, to common.Address
	input    []byte
	value    uint64
	gas      uint64 // 0 is ample
}

type result struct {
	ok        bool
	output    []byte
	logs      []types.Log
	root      common.Hash
	gas, peak uint64
}

// side is a state and the engine that runs on it.
type side struct {
	state    *state.StateDB
	executor *executor.Executor
	engine   executor.Engine
	tracer   *tracing.Hooks
}

var (
	chainConfig = params.MergedTestChainConfig
	rules       = chainConfig.Rules(new(big.Int), true, 0)
)

// run applies a message, which may come from a contract. It leaves a person's nonce alone, so that a message with
// no effect leaves the root alone.
func (s *side) run(m message, count int) result {
	machine := s.executor.NewVM(executor.Env{
		Chain: chainConfig, State: s.state, Engine: s.engine, Tracer: s.tracer,
		Block: vm.BlockContext{
			CanTransfer: core.CanTransfer, Transfer: core.Transfer, Time: uint64(count),
			BlockNumber: new(big.Int), BaseFee: new(big.Int), Random: new(common.Hash),
		},
	})
	defer machine.Release()
	if m.gas == 0 {
		m.gas = ampleGas
	}
	free, nonce := new(uint256.Int), s.state.GetNonce(m.from)
	s.state.SetTxContext(word(count), 0, 0)
	out, err := machine.Apply(context.Background(), (&core.Message{
		From: m.from, To: &m.to, Nonce: nonce, Data: m.input, Value: uint256.NewInt(m.value),
		GasLimit: m.gas, GasPrice: free, GasFeeCap: free, GasTipCap: free,
	}).SkipEOACheck(), nil)
	if err != nil { // such as too little gas to begin with
		return result{output: []byte(err.Error())}
	}
	if s.state.GetCodeSize(m.from) == 0 {
		s.state.SetNonce(m.from, nonce, tracing.NonceChangeUnspecified)
	}
	r := result{ok: !out.Failed(), output: out.ReturnData, gas: out.UsedGas, peak: out.MaxUsedGas}
	for _, log := range s.state.GetLogs(word(count), 0, common.Hash{}, 0) {
		r.logs = append(r.logs, types.Log{Address: log.Address, Topics: log.Topics, Data: append([]byte{}, log.Data...)})
	}
	return r
}

// pair is one world, run by both engines.
type pair struct {
	native, twin side
	count        int
}

var genesisAccounts = sync.OnceValue(func() types.GenesisAlloc {
	accounts, _, err := genesis.Build(owner)
	if err != nil {
		panic(err)
	}
	return accounts
})

// newPair starts from genesis. A class replaces the built-in one that has the same code.
func newPair(classes ...*executor.Class) *pair {
	x := executor.New(executor.Config{
		Classes: slices.Concat(genesis.Classes(), classes),
		OnPanic: func(class string, value any, stack []byte) { panic(fmt.Sprintf("%s: %v\n%s", class, value, stack)) },
	})
	p := &pair{native: side{executor: x, engine: executor.Native}, twin: side{executor: x, engine: executor.EVM}}
	for _, s := range []*side{&p.native, &p.twin} {
		s.state, _ = state.New(types.EmptyRootHash, state.NewDatabaseForTesting()) // the empty root is always there
	}
	p.cheat(func(db *state.StateDB) {
		for address, account := range genesisAccounts() {
			db.SetNonce(address, account.Nonce, tracing.NonceChangeGenesis)
			db.SetCode(address, account.Code, tracing.CodeChangeGenesis)
			for slot, value := range account.Storage {
				db.SetState(address, slot, value)
			}
		}
		for _, person := range people {
			db.SetBalance(person, uint256.NewInt(params.Ether), tracing.BalanceChangeUnspecified)
		}
	})
	return p
}

func (p *pair) cheat(change func(*state.StateDB)) {
	for _, db := range []*state.StateDB{p.native.state, p.twin.state} {
		change(db)
		db.Finalise(rules)
	}
}

func (p *pair) setCode(address common.Address, code []byte) {
	p.cheat(func(db *state.StateDB) {
		db.SetNonce(address, max(1, db.GetNonce(address)), tracing.NonceChangeUnspecified)
		db.SetCode(address, code, tracing.CodeChangeUnspecified)
	})
}

// place puts code at an address of its own.
func (p *pair) place(code []byte) common.Address {
	address := common.BytesToAddress(crypto.Keccak256(code))
	p.setCode(address, code)
	return address
}

func (p *pair) root() common.Hash { return p.native.state.IntermediateRoot(rules) }

// step sends a message to both sides, and returns the native result and any difference. A message whose gas is
// limited, and which the twin fails, may have failed for lack of gas: it is undone and not compared.
func (p *pair) step(m message) (result, error) {
	p.count++
	before := [2]int{p.native.state.Snapshot(), p.twin.state.Snapshot()}
	native, twin := p.native.run(m, p.count), p.twin.run(m, p.count)
	undo := func() {
		p.native.state.RevertToSnapshot(before[0])
		p.twin.state.RevertToSnapshot(before[1])
	}
	if m.gas != 0 && !twin.ok {
		undo()
		return twin, nil
	}
	if native.ok && !twin.ok && twin.peak > ampleGas*9/10 { // a huge record, which fits only as Go
		undo()
		m.gas = 16 * ampleGas
		native, twin = p.native.run(m, p.count), p.twin.run(m, p.count)
	}
	native.root, twin.root = p.root(), p.twin.state.IntermediateRoot(rules)
	var what string
	switch {
	case native.ok != twin.ok:
		what = "success"
	case !bytes.Equal(native.output, twin.output):
		what = "output"
	case !reflect.DeepEqual(native.logs, twin.logs):
		what = "logs"
	case native.root != twin.root:
		what = "state"
	case native.gas > twin.gas || native.peak > twin.peak:
		what = "gas"
	default:
		return native, nil
	}
	return native, fmt.Errorf("the engines differ in %s\nfrom %s to %s value %d gas %d\ninput  %x\nnative %s\ntwin   %s",
		what, m.from, m.to, m.value, m.gas, m.input, native, twin)
}

func (r result) String() string {
	text := fmt.Sprintf("ok %t, gas %d (peak %d), root %x, output %x", r.ok, r.gas, r.peak, r.root[:4], r.output)
	for _, log := range r.logs {
		text += fmt.Sprintf("\n  log %x %x", log.Topics, log.Data)
	}
	return text
}

// game is a pair that fails its test on any difference or surprise.
type game struct {
	*pair
	t *testing.T
}

func newGame(t *testing.T) game {
	t.Parallel()
	return game{newPair(), t}
}

func (g game) send(from, to common.Address, input []byte) result {
	g.t.Helper()
	r, err := g.step(message{from: from, to: to, input: input})
	if err != nil {
		g.t.Fatal(err)
	}
	return r
}

// do sends a call that must succeed.
func (g game) do(from, to common.Address, signature string, args ...any) result {
	g.t.Helper()
	r := g.send(from, to, data(signature, args...))
	if !r.ok {
		g.t.Fatalf("%s reverted with %x", signature, r.output)
	}
	return r
}

// expect checks what a call returns.
func (g game) expect(to common.Address, input, want []byte) {
	g.t.Helper()
	if r := g.send(stranger, to, input); !r.ok || !bytes.Equal(r.output, want) {
		g.t.Fatalf("call %x gave %s\nwant %x", input, r, want)
	}
}

// refuse sends a call that must fail with this revert data, and leave no trace.
func (g game) refuse(from, to common.Address, input, want []byte) {
	g.t.Helper()
	before := g.root()
	if r := g.send(from, to, input); r.ok || !bytes.Equal(r.output, want) || len(r.logs) > 0 || r.root != before {
		g.t.Fatalf("call %x gave %s\nwant a revert with %x, and the root %x", input, r, want, before[:4])
	}
}

func (g game) register(from common.Address, m schema.Model) {
	g.t.Helper()
	g.do(from, theWorld, "registerModel(address)", g.place(m.ClassCode()))
}

func (g game) deploy(from common.Address, salt string, code []byte) common.Address {
	g.t.Helper()
	return common.BytesToAddress(g.do(from, theWorld, "deployContract(bytes32,address)", name(salt), g.place(code)).output)
}

// model declares a model whose first member is its key.
func model(modelName string, members ...string) schema.Model {
	named := map[string]abitype.Type{
		"Side":  {Kind: abitype.Enum, Name: "Side", Variants: []string{"Left", "Right"}},
		"Side3": {Kind: abitype.Enum, Name: "Side", Variants: []string{"Left", "Right", "Middle"}},
	}
	var parsed []abitype.Member
	for _, text := range members {
		member, err := abitype.ParseMember(text, named)
		if err != nil {
			panic(err)
		}
		parsed = append(parsed, member)
	}
	return schema.Model{Name: modelName, Keys: parsed[:1:1], Fields: parsed[1:]}
}

func words(values ...any) (list []common.Hash) {
	for _, value := range values {
		list = append(list, word(value))
	}
	return list
}

func unauthorized(caller common.Address, role string, resource any) []byte {
	return data("Unauthorized(address,string,bytes32)", caller, role, resource)
}
