package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"
)

// The client suite anvil-dumps loads what today's anvil writes. The tests here add older formats, and mistakes.

// anvil 1.7.1 wrote these: a file of --dump-state, and replies of anvil_dumpState as text and as bytes.
const (
	anvilFile = "testdata/anvil-1.7.1.json"
	anvilHex  = "testdata/anvil-1.7.1.hex"
	anvilBlob = "testdata/anvil-1.7.1-blob.json.gz"
)

func TestAnvilsStatesLoad(t *testing.T) {
	logger, impersonated := common.HexToAddress("0xe7f1725e7734ce288f8367e1bb143e90bb3f0512"), common.HexToAddress("0x2222222222222222222222222222222222222222")
	config := Config{GenesisLogs: someLogs}
	fromBlob := start(t, config)
	check(t, fromBlob.LoadState(must(os.ReadFile(anvilHex))))
	config.LoadState = anvilFile
	for _, n := range []testNode{fromBlob, start(t, config)} {
		equal(t, "height", n.Head().Number(), 9)
		equal(t, "balance", n.balance(bob, Latest), "10000000000000000000001")
		equal(t, "nonce", must(n.Nonce(t.Context(), alice, Latest)), 6)
		equal(t, "code", hexutil.Encode(must(n.Code(t.Context(), logger, Latest))), "0x5f35805f555f5fa10000")
		equal(t, "slot", n.slot(logger, 0, Latest), 7)
		equal(t, "a slot of our own genesis", n.slot(eraser, 0, Latest), 1)
		equal(t, "its logs", len(n.GenesisLogs()), 1)

		logged := n.tx(common.HexToHash("0xff91175435604d6b45b97dae9b0c25e165275ec46458847f30bf83a63dbf531c"))
		equal(t, "block hash", logged.Block.Hash.Hex(), "0x531fb59ee129965fb2a9bd0f1c4c2ba16a33da56c44c736b231b0687d12a2cd0")
		equal(t, "topic", must(n.Logs(t.Context(), LogQuery{From: Earliest}))[0].Topics[0], word(7))
		equal(t, "impersonated sender", n.blockAt(4).Txs[0].From, impersonated)
		equal(t, "revert data", common.Hash(n.blockAt(6).Txs[0].Output), word(42))
		wantError(t, n.TraceTransaction(t.Context(), logged.Hash(), nil), ErrPruned, "loaded without its state")

		equal(t, "the next block", n.record(1).Block.Number(), 10)
		n.checkLinks()
	}
	check(t, fromBlob.LoadState(must(os.ReadFile(anvilBlob))))
	equal(t, "blobs of its one transaction", len(fromBlob.Head().Txs[0].BlobHashes()), 1)
}

func TestLoadOfAnvilsStateKeepsTheLogsOfTheStateThatStays(t *testing.T) {
	n := start(t, Config{GenesisLogs: someLogs})
	n.record(5)
	for range 2 {
		check(t, n.LoadState(must(os.ReadFile(anvilFile))))
		equal(t, "the slot", n.slot(recorder, 5, Latest), 1)
		equal(t, "genesis logs", len(n.GenesisLogs()), 2)
		equal(t, "the slot's log", n.GenesisLogs()[1].Topics[0], word(5))
	}
}

type object = map[string]any

// anvilDump writes a state file as anvil did in the summer of 2024.
type anvilDump struct {
	blocks, receipts, states []any
	head                     int
}

// block adds a block and returns its hash. The header has members for blobs but no withdrawals root, and that anvil
// hashed an empty string in its place.
func (d *anvilDump) block(number int, parent common.Hash, time uint64, txs ...any) common.Hash {
	var zero common.Hash
	d.head, d.blocks = number, append(d.blocks, object{"transactions": txs, "header": object{
		"parentHash": parent, "ommersHash": types.EmptyUncleHash, "beneficiary": bob, "stateRoot": zero, "transactionsRoot": zero,
		"receiptsRoot": zero, "logsBloom": types.Bloom{}, "difficulty": "0x0", "number": hexutil.Uint(number), "gasLimit": "0x1c9c380",
		"gasUsed": "0x0", "timestamp": hexutil.Uint64(time), "extraData": "0x", "mixHash": zero, "nonce": "0x0000000000000000",
		"baseFeePerGas": "0x7", "blobGasUsed": "0x0", "excessBlobGas": "0x0",
	}})
	return crypto.Keccak256Hash(must(rlp.EncodeToBytes([]any{
		parent, types.EmptyUncleHash, bob, zero, zero, zero, types.Bloom{}, uint(0), uint(number), uint(30_000_000),
		uint(0), time, "", zero, types.BlockNonce{}, uint(7), "", uint(0), uint(0),
	})))
}

func (d *anvilDump) receipt(block common.Hash, index int, hash common.Hash, exit string) {
	d.receipts = append(d.receipts, object{
		"block_hash": block,
		"info":       object{"transaction_hash": hash, "transaction_index": index, "from": alice, "gas_used": 21_000, "exit": exit, "out": nil},
		"receipt": object{
			"status": map[bool]string{true: "0x1", false: "0x0"}[exit == "Stop"], "cumulativeGasUsed": hexutil.Uint(21_000 * (index + 1)),
			"logs": []any{object{"address": recorder, "topics": []any{hash}, "data": "0x"}},
		},
	})
}

// state adds an old state, in which the recorder has the given code and slots.
func (d *anvilDump) state(block common.Hash, code []byte, form any, slots object) {
	d.states = append(d.states, []any{block, object{
		"accounts": object{recorder.Hex(): object{"balance": "0x0", "nonce": 1, "code_hash": crypto.Keccak256Hash(code), "code": form}},
		"storage":  object{recorder.Hex(): slots},
	}})
}

func (d *anvilDump) text() []byte {
	return must(json.MarshalIndent(object{
		"block":             object{"number": hexutil.Uint(d.head), "coinbase": bob, "timestamp": "0x64", "gas_limit": "0x1c9c380", "basefee": "0x7"},
		"best_block_number": hexutil.Uint(d.head), "blocks": d.blocks, "transactions": d.receipts, "historical_states": d.states,
		"accounts": object{recorder.Hex(): object{"nonce": 1, "balance": "0x5", "code": "0x00", "storage": object{"0x1": "0x2"}}},
	}, "", " "))
}

// olderTx returns a transaction's members under their older names, inside the name of its type.
func olderTx(kind string, tx *types.Transaction) object {
	var members object
	must(0, json.Unmarshal(must(tx.MarshalJSON()), &members))
	members["gasLimit"] = members["gas"]
	if kind == "Legacy" {
		members["yParity"] = hexutil.Uint64(1 - hexutil.MustDecodeUint64(members["v"].(string))%2)
	}
	maps.DeleteFunc(members, func(name string, _ any) bool { return name == "gas" || name == "type" || name == "v" })
	return object{kind: members}
}

// olderDump returns three blocks. Of the second's transactions, one is bare and one is wrapped. The third has one
// that is impersonated.
func olderDump() (d *anvilDump, blocks, txs []common.Hash) {
	d, dynamic := new(anvilDump), signed(0, 0)
	legacy := types.MustSignNewTx(dev[1].Key, types.NewEIP155Signer(big.NewInt(DefaultChainID)), &types.LegacyTx{Gas: 21_000, GasPrice: gwei(1)})
	unsigned := types.NewTx(&types.AccessListTx{ChainID: big.NewInt(DefaultChainID), To: &bob, R: common.Big1, S: common.Big1})
	first := d.block(0, common.Hash{}, 1)
	second := d.block(1, first, 2, olderTx("EIP1559", dynamic), object{"transaction": olderTx("Legacy", legacy), "impersonated_sender": nil})
	third := d.block(2, second, 3, object{"transaction": olderTx("EIP2930", unsigned), "impersonated_sender": alice})
	d.receipt(third, 0, word(0xa11ce), "Stop")
	d.receipt(second, 1, legacy.Hash(), "OutOfGas")
	d.receipt(second, 0, dynamic.Hash(), "Stop")
	return d, []common.Hash{first, second, third}, []common.Hash{dynamic.Hash(), legacy.Hash(), word(0xa11ce)}
}

// loadAnvil returns a node that has loaded text and been restarted, and what the load left out.
func loadAnvil(t *testing.T, text []byte) (n testNode, leftOut string) {
	config := Config{Dir: t.TempDir(), OnError: func(err error) {
		equal(t, "the kind of "+err.Error(), errors.Is(err, ErrLeftOut), true)
		leftOut = err.Error()
	}}
	n = start(t, config)
	check(t, n.LoadState(text))
	return n.restart(config), leftOut
}

func TestAnOlderAnvilsStateLoads(t *testing.T) {
	d, blocks, txs := olderDump()
	n, leftOut := loadAnvil(t, d.text())
	equal(t, "left out", leftOut, "the load of anvil's state left out 3 traces, for want of old states, which anvil saves under --preserve-historical-states")
	equal(t, "a slot with no leading zeros", n.slot(recorder, 1, Latest), 2)
	equal(t, "coinbase", n.Info().Coinbase, bob)
	for number, hash := range blocks {
		equal(t, "a block by its hash", must(n.Block(t.Context(), AtHash(hash))).Number(), uint64(number))
	}
	logs := must(n.Logs(t.Context(), LogQuery{From: Earliest}))
	equal(t, "logs", len(logs), len(txs))
	for i, log := range logs {
		equal(t, "a log's transaction", [2]common.Hash{log.TxHash, log.Topics[0]}, [2]common.Hash{txs[i], txs[i]})
	}
	equal(t, "the signed bytes", n.tx(txs[1]).Transaction.Hash(), txs[1])
	equal(t, "a failure", n.tx(txs[1]).Err, "out of gas")
	equal(t, "the impersonated sender", n.tx(txs[2]).From, alice)
	wantError(t, errorOf(n.Proof(t.Context(), alice, nil, Latest)), ErrInvalid, "block 2 was mined by anvil")
	equal(t, "the next block's parent", n.mineBlocks(1).Header.ParentHash, blocks[2])
	must(n.Proof(t.Context(), alice, nil, Latest))
}

func TestAnvilsOldStatesAreExactWhateverTheNodeHeld(t *testing.T) {
	d, blocks, _ := olderDump()
	d.state(blocks[1], []byte{0}, nil, object{"0x1": "0x9", "0x3": "0x4"})
	d.state(blocks[0], []byte{0xfe}, object{"LegacyRaw": "0xfe"}, object{"0x3": "0x0"})
	n := start(t, Config{})
	n.record(7)
	for range 2 {
		check(t, n.LoadState(d.text()))
		var got []any
		for number := range uint64(3) {
			at := AtNumber(number)
			got = append(got, must(n.Code(t.Context(), recorder, at)), n.slot(recorder, 1, at), n.slot(recorder, 3, at), n.slot(recorder, 7, at))
		}
		equal(t, "code and slots at each block", fmt.Sprint(got...), "[254] 0 0 0 [0] 9 4 0 [0] 2 0 1")
		equal(t, "an account that only the node has", n.slot(eraser, 0, AtNumber(0)), 1)
	}
}

func TestALoadSaysWhatItLeavesOut(t *testing.T) {
	d, blocks, _ := olderDump()
	restart := d.block(0, common.Hash{}, 50)
	kept := signed(0, 5)
	// After a load, anvil once built on its new first block.
	last := d.block(3, restart, 51, object{"transaction": object{"Deposit": object{}}}, object{"type": "0x76"}, olderTx("EIP1559", signed(0, 4)), olderTx("EIP1559", kept))
	d.receipt(last, 3, kept.Hash(), "Stop")
	d.receipt(word(1), 0, word(2), "Stop")
	d.state(blocks[2], []byte{0}, nil, nil)
	d.state(blocks[1], []byte{1, 2, 3}, nil, nil) // its code is nowhere
	d.state(blocks[0], []byte{0}, nil, nil)

	n, leftOut := loadAnvil(t, d.text())
	for _, phrase := range []string{
		"1 block off the chain", "1 transaction that the file has no receipt for", "2 transactions of another network's type",
		"1 receipt of no transaction", "2 old states", "3 traces, for want of", "1 trace in blocks that",
	} {
		equal(t, leftOut+" has "+phrase, strings.Contains(leftOut, phrase), true)
	}
	equal(t, "the block before the break", n.blockAt(2).Hash, blocks[2])
	equal(t, "its state", n.balance(recorder, AtNumber(2)), "0")
	equal(t, "gas of the transaction that stays", n.tx(kept.Hash()).Receipt.GasUsed, 21_000)
	wantError(t, n.TraceTransaction(t.Context(), kept.Hash(), nil), ErrPruned, "block 3")
}

func TestAnvilsStateWithoutItsHeadLoads(t *testing.T) {
	d, blocks, _ := olderDump()
	for head, first := range map[int]uint64{3: 0, 9: 9} {
		d.head = head
		n, _ := loadAnvil(t, d.text())
		equal(t, "the chain", [2]uint64{n.Info().Genesis.Number(), n.Head().Number()}, [2]uint64{first, uint64(head)})
		equal(t, "joined", n.Head().Header.ParentHash == blocks[2], first == 0)
	}
}

func TestAMistakeInAnvilsStateNamesItsPlace(t *testing.T) {
	d, blocks, _ := olderDump()
	d.state(blocks[1], []byte{0xfe}, object{"LegacyRaw": "0xfe"}, nil)
	n, file := start(t, Config{}), string(d.text())
	before := n.view()
	for _, c := range []struct{ old, new, want string }{
		{`"balance": "0x5"`, `"balance": "5 ETH"`, ".balance: expected a whole number"},
		{`"0x1": "0x2"`, `"0x1": "0x2", "0x01": "0x3"`, ".storage.0x01: it is given twice"},
		{`"timestamp": "0x2"`, `"timestamp": null`, "blocks.1.header.timestamp: it is missing"},
		{`"status": "0x0"`, `"status": "0x2"`, "transactions.1.receipt.status: expected 0 or 1"},
		{`"transaction_index": 1`, `"transaction_index": -1`, "transactions.1.info.transaction_index: expected"},
	} {
		line := 1 + strings.Count(file[:strings.Index(file, c.old)], "\n")
		err := n.LoadState([]byte(strings.Replace(file, c.old, c.new, 1)))
		wantError(t, err, ErrInvalid, fmt.Sprintf("line %d: ", line))
		wantError(t, err, ErrInvalid, c.want)
	}
	for _, c := range []struct{ old, new, want string }{
		{`"balance": "0x5"`, `"funds": "0x5"`, `.funds: the account has no "balance"`},
		{`"gasPrice": "0x3b9aca00"`, `"gasPrice": "0x1"`, "blocks.1.transactions.1: it does not match its hash"},
		{`"LegacyRaw": "0xfe"`, `"LegacyRaw": "0xff"`, ".code: it does not match its hash"},
		{`"historical_states": [`, `"historical_states": [[],`, "historical_states.0: expected a pair"},
		{`"timestamp": "0x3"`, `"timestamp": "0xffffffffffffffff"`, "blocks.2: the header of block 2 is out of range"},
		{`"block": {`, `"env": {`, "block: it is missing"},
	} {
		wantError(t, n.LoadState([]byte(strings.Replace(file, c.old, c.new, 1))), ErrInvalid, c.want)
	}
	equal(t, "the view after the refusals", n.view(), before)
}

// FuzzAnvilState checks that a refusal changes nothing and names a line, and that after a load the node works.
func FuzzAnvilState(f *testing.F) {
	d, blocks, _ := olderDump()
	d.state(blocks[1], []byte{0}, object{"LegacyAnalyzed": object{"bytecode": "0x0000", "original_len": 1}}, object{"0x1": "0x9"})
	d.state(blocks[0], types.AddressToDelegation(bob), object{"Eip7702": object{"delegated_address": bob}}, nil)
	f.Add(d.text())
	f.Add(must(os.ReadFile(anvilFile)))
	f.Fuzz(func(t *testing.T, text []byte) {
		n := start(t, Config{CallTimeout: time.Second})
		load, err := n.decodeAnvilState(text, false)
		if before := n.view(); err == nil {
			if err = n.write(func(d *draft) error { return load(&d.view) }); err != nil {
				equal(t, "view after a refusal", n.view(), before)
			}
		}
		if err != nil {
			wantError(t, err, ErrInvalid, "line ")
			return
		}
		for b, err := range n.BlocksWithTxs(t.Context(), 0, math.MaxUint64, false) {
			check(t, err)
			_ = n.TraceBlock(t.Context(), AtHash(b.Hash), noTracer)
		}
		must(n.FeeHistory(t.Context(), 100, Latest, []float64{50}))
		n.mineBlocks(2)
		check(t, n.LoadState(must(n.DumpState(true))))
	})
}
