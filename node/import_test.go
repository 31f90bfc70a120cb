package node

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/beacon"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/consensus/misc/eip1559"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
)

// TestGoEthereumImportsTheChain gives mined blocks to a real core.BlockChain, which verifies each header, runs
// the transactions on its own trie, and compares gas, blooms and roots.
func TestGoEthereumImportsTheChain(t *testing.T) {
	// diary logs and stores what it sees of its block and transaction, and clears the slot of the block before.
	diary, code := common.HexToAddress("0x2003"), program.New()
	for slot, op := range []vm.OpCode{vm.TIMESTAMP, vm.COINBASE, vm.BASEFEE, vm.GASPRICE, vm.GASLIMIT, vm.CHAINID, vm.ORIGIN, vm.GAS} {
		code.Op(op).Push(1000 + slot).Op(vm.SSTORE)
	}
	code.Push(1).Op(vm.NUMBER, vm.SUB, vm.DUP1, vm.BLOCKHASH, vm.NUMBER, vm.SSTORE).Push(0).Op(vm.SWAP1, vm.SSTORE)
	code.Op(vm.CALLER).Push(32).Push(0).Op(vm.LOG1)
	mortal := program.New().Sstore(1, 1).ReturnViaCodeCopy(program.New().Op(vm.CALLER, vm.SELFDESTRUCT).Bytes()).Bytes()

	alloc := types.GenesisAlloc{diary: {Code: code.Bytes(), Balance: common.Big0}}
	for _, account := range dev {
		alloc[account.Address] = types.Account{Balance: gwei(params.GWei)}
	}
	// Tatami makes no system calls. go-ethereum does, so the contracts that it calls do nothing here.
	for _, system := range []common.Address{params.HistoryStorageAddress, params.WithdrawalQueueAddress, params.ConsolidationQueueAddress} {
		alloc[system] = types.Account{Code: []byte{byte(vm.STOP)}, Balance: common.Big0}
	}

	for _, fork := range hardforks {
		t.Run(string(fork), func(t *testing.T) {
			const born = 1_700_000_000
			n := start(t, Config{Hardfork: fork, Alloc: alloc, NoCreate2Deployer: true, NoMining: true, Timestamp: new(uint64(born))})
			chain, rules := *n.ChainConfig(), n.view().rules
			// Unlike a real chain's, the first block keeps the base fee of genesis, and blocks may share a time.
			check(t, n.SetNextBaseFee(eip1559.CalcBaseFee(&chain, n.Head().Header)))
			check(t, n.SetBlockTimestampInterval(12))
			check(t, n.SetCoinbase(stranger))

			send := func(r Request) {
				r.Gas = new(uint64(400_000))
				n.send(r)
			}
			for round := range uint64(3) {
				send(Request{To: &diary, GasPrice: gwei(3)})
				send(Request{To: &diary, GasPrice: gwei(3), AccessList: types.AccessList{{Address: diary, StorageKeys: []common.Hash{word(1000)}}}})
				send(Request{To: &diary, Value: big.NewInt(7), Data: make([]byte, 3000)})
				send(Request{To: new(common.BytesToAddress([]byte{0x77, byte(round)})), Value: big.NewInt(int64(round))})
				send(Request{Data: []byte{byte(vm.INVALID)}})
				send(Request{Data: program.New().Sstore(1, 1).Push(0).Push(0).Op(vm.REVERT).Bytes()})
				send(Request{Data: program.New().Push(1).Op(vm.PUSH0, vm.TSTORE).Bytes()}) // valid from Cancun on
				send(Request{From: bob, Data: mortal, Value: big.NewInt(9)})
				send(Request{From: bob, To: new(crypto.CreateAddress(bob, 2*round))})
				if rules.IsCancun {
					send(blobs(6))
				}
				if rules.IsPrague {
					authorization := must(types.SignSetCode(dev[2].Key, types.SetCodeAuthorization{Address: diary, Nonce: round}))
					send(Request{To: &dev[2].Address, AuthorizationList: []types.SetCodeAuthorization{authorization}})
				}
				n.mineBlocks(1 + round*round) // later rounds end in a run of empty blocks
			}
			equal(t, "left in the pool", len(must(n.Block(t.Context(), Pending)).Txs), 0)

			// go-ethereum tells London from Paris by a difficulty of zero, which all our blocks have. The two
			// differ only in opcode 0x44, which nothing here uses.
			chain.TerminalTotalDifficulty = common.Big0
			genesis := &core.Genesis{Config: &chain, Alloc: alloc, Timestamp: born, GasLimit: DefaultGasLimit, Difficulty: common.Big0}
			geth := must(core.NewBlockChain(rawdb.NewMemoryDatabase(), genesis, beacon.New(ethash.NewFaker()), &core.BlockChainConfig{StateScheme: rawdb.HashScheme, ArchiveMode: true, TxLookupLimit: -1}))
			defer geth.Stop()
			equal(t, "genesis", n.blockAt(0).Hash, geth.Genesis().Hash())
			for number := uint64(1); number <= n.Head().Number(); number++ {
				b := n.blockAt(number)
				check(t, errorOf(geth.InsertChain(types.Blocks{b.Eth()})))
				receipts := geth.GetReceiptsByHash(b.Hash)
				equal(t, "receipts", len(receipts), len(b.Txs))
				for i, tx := range b.Txs {
					theirs := *receipts[i]
					theirs.Logs = append([]*types.Log{}, theirs.Logs...)
					equal(t, "receipt", text(tx.Receipt), text(&theirs))
				}
			}
			equal(t, "head", geth.CurrentBlock().Hash(), n.Head().Hash)
		})
	}
}
