package node

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/node/internal/console"
	"github.com/tatami/tatami/node/internal/ledger"
)

// blockEnv is the block and the state in which messages run.
type blockEnv struct {
	header *types.Header
	state  ledger.Overlay
	rules  *rules
	hash   func(number uint64) (common.Hash, error)

	// On a fork; else zero.
	remote      remoteState       // the lowest layer of state
	wait        func(*miss) error // fetches what a read has missed; nil: the read fails with the miss
	cold        *coldTxs          // see view.cold
	provisional bool              // state may hold guesses

	// Overrides; zero for the usual.
	blobFee     *big.Int
	precompiles vm.PrecompiledContracts
	transfer    vm.TransferFunc
	asBytecode  bool               // twins run as bytecode, whatever the chain's engine
	readTime    *bool              // set if a message reads the block's timestamp
	forecast    *executor.Forecast // see executor.Env.Forecast
}

// env returns the environment of a header on one of the chain's states.
func (c *chain) env(header *types.Header, state ledger.State, r *rules) blockEnv {
	return c.envOn(header, c.over(state), r)
}

func (c *chain) envOn(header *types.Header, state ledger.Overlay, r *rules) blockEnv {
	return blockEnv{header: header, state: state, rules: r, hash: c.blockHash, remote: c.pinned()}
}

// headEnv is the environment at the end of the head, with the cheats made since.
func (v *view) headEnv() blockEnv { return v.chain.env(v.head.Header, v.state, v.rules) }

// ownPrecompiles returns a copy of the environment's precompiles.
func (s *blockEnv) ownPrecompiles() vm.PrecompiledContracts {
	if s.precompiles != nil {
		return maps.Clone(s.precompiles)
	}
	return vm.ActivePrecompiledContracts(s.rules.Rules)
}

// run executes messages one after another in an environment. Mining, calls,
// simulations and replays all go through it.
type run struct {
	blockEnv
	executor *executor.Executor
	session  *ledger.Session
	vm       *executor.VM
	tracer   *tracing.Hooks
	console  console.Collector
	gas      *core.GasPool
	txs      []*Tx
	loan     *gasLoan // nil but in the replay of a block that ran other twins

	recovered signers // the impersonated signatures that its messages have used
	hashError error   // of the first BLOCKHASH that could not be read

	// What a fork runs ahead on when a read misses.
	messages []*core.Message // those that have run, and the one that is running
	upcoming func() []*Tx    // those that are likely to follow; may be nil
}

// begin starts a run. The caller must release it.
func (n *Node) begin(s blockEnv, tracer *tracing.Hooks) *run {
	r := &run{blockEnv: s, executor: n.config.Executor, gas: core.NewGasPool(s.header.GasLimit)}
	if s.remote.origin != nil {
		s.state = s.state.On(runState{r})
	}
	r.session = s.state.Open(historyContract(s.header.Number.Uint64(), r.readHash))
	r.trace(tracer)
	return r
}

// trace gives the messages that follow to tracer, which may be nil.
func (r *run) trace(tracer *tracing.Hooks) {
	r.release()
	precompiles := r.ownPrecompiles()
	precompiles[console.Address] = &r.console
	h := r.header
	block := vm.BlockContext{
		CanTransfer: core.CanTransfer, Transfer: r.transfer, GetHash: r.blockHash,
		Coinbase: h.Coinbase, GasLimit: h.GasLimit, BlockNumber: h.Number, Time: h.Time,
		Difficulty: h.Difficulty, BaseFee: h.BaseFee, BlobBaseFee: r.blobFee,
	}
	if r.rules.IsMerge { // go-ethereum goes by this field
		block.Random = &h.MixDigest
	}
	if block.Transfer == nil {
		block.Transfer = core.Transfer
	}
	if block.BlobBaseFee == nil {
		block.BlobBaseFee = r.rules.chargedBlobFee(h)
	}
	r.tracer = tracer
	// NoBaseFee only lets through a message that offers nothing; the miner
	// checks a transaction's fee cap before it gets here.
	env := executor.Env{
		Chain: r.rules.chain, Block: block, State: r.session.DB, Engine: r.rules.Engine,
		NoBaseFee: true, Tracer: tracer, Precompiles: precompiles, Limits: r.rules.limits(), ReadTime: r.readTime,
		Forecast: r.forecast, Provisional: r.provisional,
	}
	if r.asBytecode {
		env.Engine = executor.EVM
	}
	if r.rules.signers != (signers{}) {
		env.Impersonator = r.signerOf
	}
	r.vm = r.executor.NewVM(env)
}

func (r *run) readHash(number uint64) (common.Hash, error) {
	return readInRun(r, func() (common.Hash, error) { return r.hash(number) })
}

func (r *run) blockHash(number uint64) (hash common.Hash) {
	if r.hashError == nil {
		hash, r.hashError = r.readHash(number)
	}
	return hash
}

// readError is the first read of the disk or the origin that failed. The EVM has gone on with a zero in its place.
func (r *run) readError() error { return cmp.Or(r.session.Err(), r.hashError) }

// recover lets the run go on after a message has failed with a read error.
func (r *run) recover() {
	r.session.Recover()
	r.hashError = nil
	r.trace(r.tracer) // a new VM, as that stopped this one for good
}

func (r *run) release() {
	if r.vm != nil {
		r.vm.Release()
		r.vm = nil
	}
}

// apply runs one message. An error means that it was not run to its end, and
// has left no trace; it matches ErrRejected unless ctx ended or a read failed.
func (r *run) apply(ctx context.Context, msg *core.Message) (*core.ExecutionResult, error) {
	mark, gas := r.session.DB.Snapshot(), *r.gas
	earlier := r.messages
	if r.remote.origin != nil {
		r.messages = append(earlier, msg)
	}
	result, err := r.applyMetered(ctx, msg)
	if err == nil && r.readError() == nil {
		return result, nil
	}
	r.session.DB.RevertToSnapshot(mark)
	*r.gas, r.messages = gas, earlier
	r.console.Take()
	if err := cmp.Or(context.Cause(ctx), r.readError()); err != nil {
		return nil, err
	}
	return nil, rejection(err)
}

// applyMetered holds a message to the gas that its request may use without a turn, if it is waiting for one.
func (r *run) applyMetered(ctx context.Context, msg *core.Message) (*core.ExecutionResult, error) {
	meter := budget.MeterOf(ctx)
	allowance, bounded := meter.Gas()
	if !bounded {
		return r.vm.Apply(ctx, msg, r.gas)
	}
	result, err := r.vm.ApplyWithin(ctx, msg, r.gas, allowance)
	if errors.Is(err, executor.ErrOverAllowance) {
		return nil, meter.NeedTurn()
	} else if err == nil {
		meter.UseGas(result.MaxUsedGas)
	}
	return result, err
}

// include runs msg as the next transaction of the block, and returns a copy of
// tx with its outcome. Errors are as for apply.
func (r *run) include(ctx context.Context, tx *Tx, msg *core.Message) (*Tx, *core.ExecutionResult, error) {
	db := r.session.DB
	db.SetTxContext(tx.Hash(), len(r.txs), 0)
	if r.tracer != nil && r.tracer.OnTxStart != nil {
		r.tracer.OnTxStart(r.vm.Context(), tx.Transaction, tx.From)
	}
	earlier := len(db.GetLogs(tx.Hash(), 0, common.Hash{}, 0)) // a simulation may repeat a hash
	result, err := r.applyWithLoan(ctx, msg)
	if err != nil {
		return nil, nil, err
	}
	db.Finalise(r.rules.Rules)
	receipt := &types.Receipt{
		Type: tx.Type(), Status: types.ReceiptStatusSuccessful, GasUsed: result.UsedGas, CumulativeGasUsed: r.gas.CumulativeUsed(),
		Logs: db.GetLogs(tx.Hash(), 0, common.Hash{}, 0)[earlier:],
	}
	receipt.Bloom = types.CreateBloom(receipt)
	done := tx.withoutOutcome()
	done.Receipt, done.Console = receipt, r.console.Take()
	if result.Failed() {
		receipt.Status, done.Err, done.Output = types.ReceiptStatusFailed, result.Err.Error(), result.Revert()
	}
	if r.tracer != nil && r.tracer.OnTxEnd != nil {
		r.tracer.OnTxEnd(receipt, nil)
	}
	if err := r.readError(); err != nil { // a tracer reads the state too
		return nil, nil, err
	}
	r.txs = append(r.txs, done)
	return done, result, nil
}

// seal makes the block of the included transactions, completing r's header.
func (r *run) seal() *Block {
	s := r.blockEnv
	if r.recovered != (signers{}) {
		s.rules = s.rules.recording(r.recovered)
	}
	return s.seal(r.txs, r.session.Seal(r.rules.Rules).Top())
}

func (s *blockEnv) seal(txs []*Tx, end ledger.State) *Block {
	commitTo(s.header, txs)
	s.header.Root = end.Root()
	return newBlock(s.header, txs, s.rules, &states{start: s.state.Top(), end: end, replayable: true})
}

// message returns what tx asks of the EVM in this environment. As on any devnet, a
// sender may have code, and whoever admitted tx has seen to the cap of EIP-7825.
func (s *blockEnv) message(tx *Tx) *core.Message {
	feeCap, tip := tx.GasFeeCap(), tx.GasTipCap()
	msg := &core.Message{
		From: tx.From, To: tx.To(), Nonce: tx.Nonce(), Value: uint256.MustFromBig(tx.Value()), Data: tx.Data(),
		GasLimit: tx.Gas(), GasFeeCap: uint256.MustFromBig(feeCap), GasTipCap: uint256.MustFromBig(tip),
		GasPrice:   uint256.MustFromBig(effectivePrice(feeCap, tip, s.header.BaseFee)),
		AccessList: tx.AccessList(), SetCodeAuthorizations: tx.SetCodeAuthorizations(),
		BlobHashes: tx.BlobHashes(), BlobGasFeeCap: uint256.MustFromBig(tx.BlobGasFeeCap()),
	}
	if s.rules.Free {
		msg.GasPrice.Clear()
		msg.GasFeeCap.Clear()
		msg.GasTipCap.Clear()
		if msg.BlobGasFeeCap != nil {
			msg.BlobGasFeeCap.Clear()
		}
	}
	return msg.SkipEOACheck().SkipGasLimitCapCheck()
}

// underpriced says why tx cannot pay for a place in this environment's block, or nil.
func (s *blockEnv) underpriced(tx *Tx) error {
	switch {
	case s.rules.Free:
		return nil
	case tx.GasFeeCapIntCmp(s.header.BaseFee) < 0:
		return rejected("%w: have %v, want %v", core.ErrFeeCapTooLow, tx.GasFeeCap(), s.header.BaseFee)
	case tx.Type() == types.BlobTxType && tx.BlobGasFeeCapIntCmp(s.rules.blobFee(s.header)) < 0:
		return rejected("%w: have %v, want %v", core.ErrBlobFeeCapTooLow, tx.BlobGasFeeCap(), s.rules.blobFee(s.header))
	}
	return nil
}

// intrinsicGas is the least gas that a message can start with.
func intrinsicGas(msg *core.Message, r params.Rules) (uint64, error) {
	gas, err := core.IntrinsicGas(msg.Data, msg.AccessList, msg.SetCodeAuthorizations, msg.From, msg.To, msg.Value, r)
	if err != nil || !r.IsPrague {
		return gas, err
	}
	floor, err := core.FloorDataGas(r, msg.From, msg.To, msg.Value, msg.Data, msg.AccessList)
	return max(gas, floor), err
}
