package node

import (
	"cmp"
	"context"
	"errors"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/internal/limit"
	"github.com/tatami/tatami/node/internal/ledger"
)

// Simulation is a series of imagined blocks, as eth_simulateV1 takes it.
type Simulation struct {
	Blocks         []SimulatedBlock
	TraceTransfers bool // log each movement of ether as an ERC-20 Transfer (ERC-7528)
	Validation     bool // check nonces and fees as a real block would
}

// SimulatedBlock is one block of a Simulation.
type SimulatedBlock struct {
	Overrides
	Calls []Request
}

// The refusals that eth_simulateV1 tells apart, to test for with errors.Is. The last two are of any [Overrides].
var (
	ErrBlockOrder        = errors.New("block numbers must be in order")
	ErrTimestampOrder    = errors.New("block timestamps must be in order")
	ErrSimulationSize    = errors.New("the simulation is too large")
	ErrPrecompileSelf    = errors.New("a precompile is moved to itself")
	ErrPrecompileOverlap = errors.New("two precompiles are moved to one address")
)

const (
	maxSimulatedBlocks = 256
	simulatedBlockTime = 12
)

// simulator is a Simulation under way.
type simulator struct {
	Simulation
	node   *Node
	base   blockEnv
	parent *Block
	state  ledger.State
	blocks []*Block
	gas    uint64 // what is left of the limit for all calls together
}

// Simulate runs imagined blocks on top of a real one, and returns them with any
// empty ones that fill the gaps between their numbers.
func (n *Node) Simulate(ctx context.Context, simulation Simulation, at BlockRef) ([]*Block, error) {
	if len(simulation.Blocks) == 0 {
		return nil, invalid("there are no blocks to simulate")
	}
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	base, err := n.parentEnv(ctx, at)
	if err != nil {
		return nil, err
	}
	base.rules = base.rules.withSigners(n.view().rules.signers)
	s := &simulator{
		Simulation: simulation, node: n, base: base, state: base.state.Top(), gas: n.config.CallGas,
		parent: &Block{Header: base.header, Hash: base.header.Hash(), rules: base.rules},
	}
	if number := base.header.Number.Uint64(); base.remote.origin != nil && number <= base.remote.number {
		// A remote header need not hash to its block's hash under Ethereum's rules.
		if s.parent.Hash, err = readIn(&base, func() (common.Hash, error) { return base.hash(number) }); err != nil {
			return nil, err
		}
	}
	for _, block := range simulation.Blocks {
		number := s.parent.Number() + 1
		assign(&number, block.Block.Number)
		if number <= s.parent.Number() {
			return nil, invalid("%w: %d <= %d", ErrBlockOrder, number, s.parent.Number())
		}
		if number-base.header.Number.Uint64() > maxSimulatedBlocks {
			return nil, &kindError{ErrSimulationSize, invalid("too many blocks: the limit is %d", maxSimulatedBlocks)}
		}
		for s.parent.Number()+1 < number {
			if err := s.add(ctx, SimulatedBlock{}); err != nil {
				return nil, err
			}
		}
		if err := s.add(ctx, block); err != nil {
			return nil, err
		}
	}
	return s.blocks, nil
}

func (s *simulator) hash(number uint64) (common.Hash, error) {
	if base := s.base.header.Number.Uint64(); number > base && number-base <= uint64(len(s.blocks)) {
		return s.blocks[number-base-1].Hash, nil
	}
	return s.base.hash(number)
}

func (s *simulator) add(ctx context.Context, block SimulatedBlock) error {
	rules, parent := s.base.rules, s.parent.Header
	p := nextBlock{BaseFee: common.Big0, GasLimit: parent.GasLimit, Coinbase: parent.Coinbase, PrevRandao: new(common.Hash)}
	next := blockEnv{state: s.base.state.WithTop(s.state), rules: rules, hash: s.hash, blobFee: common.Big0, remote: s.base.remote, wait: s.base.wait}
	if s.Validation {
		p.BaseFee, next.blobFee = rules.baseFeeAfter(parent), nil
	}
	next.header = rules.childHeader(s.parent, p, parent.Time+simulatedBlockTime)
	if err := next.override(block.Overrides); err != nil {
		return err
	}
	if next.header.Time <= parent.Time {
		return invalid("%w: %d <= %d", ErrTimestampOrder, next.header.Time, parent.Time)
	}
	var r *run
	var tracer *tracing.Hooks
	if s.TraceTransfers {
		next.transfer = func(db vm.StateDB, from, to common.Address, amount *uint256.Int, rules *params.Rules) {
			core.Transfer(db, from, to, amount, rules)
			logTransfer(db, from, to, amount.ToBig())
		}
		tracer = &tracing.Hooks{OnEnter: func(_ int, op byte, from, to common.Address, _ []byte, _ uint64, value *big.Int) {
			if vm.OpCode(op) == vm.SELFDESTRUCT {
				logTransfer(r.session.DB, from, to, value)
			}
		}}
	}
	r = s.node.begin(next, tracer)
	defer r.release()
	for _, request := range block.Calls {
		if err := s.call(ctx, r, request); err != nil {
			return err
		}
	}
	s.parent = r.seal()
	s.state, s.blocks = s.parent.states.end, append(s.blocks, s.parent)
	return nil
}

func (s *simulator) call(ctx context.Context, r *run, request Request) error {
	if err := request.prepare(r.rules); err != nil {
		return err
	}
	nonce, gas := r.session.DB.GetNonce(request.From), min(r.gas.Available(false), s.gas)
	if err := r.readError(); err != nil {
		return err
	}
	assign(&nonce, request.Nonce)
	assign(&gas, request.Gas)
	if gas <= r.gas.Available(false) && (gas > s.gas || s.gas < params.TxGas) {
		return &kindError{ErrSimulationSize, limit.CallGas.Errorf("a simulation may have at most %d gas in all", s.node.config.CallGas)}
	}
	tx := request.unsigned(r.rules, nonce, gas)
	msg := r.message(tx)
	var err error
	if s.Validation {
		err = r.underpriced(tx)
	} else {
		msg.SkipNonceCheck()
	}
	if err = cmp.Or(err, r.rules.checkForm(tx.Transaction)); err != nil {
		return err
	}
	done, result, err := r.include(ctx, tx, msg)
	if err != nil {
		return err
	}
	done.Output = result.ReturnData
	s.gas -= result.UsedGas
	return budget.MeterOf(ctx).Count(2*len(done.Output) + budget.LogBytes(done.Receipt.Logs))
}

var (
	etherAddress  = common.HexToAddress("0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE")
	transferTopic = crypto.Keccak256Hash([]byte("Transfer(address,address,uint256)"))
)

// logTransfer goes through the state, so that a revert takes the log with it.
func logTransfer(db interface{ AddLog(*types.Log) }, from, to common.Address, amount *big.Int) {
	if amount.Sign() > 0 {
		db.AddLog(&types.Log{
			Address: etherAddress,
			Topics:  []common.Hash{transferTopic, common.BytesToHash(from[:]), common.BytesToHash(to[:])},
			Data:    common.BigToHash(amount).Bytes(),
		})
	}
}
