package main

import (
	"fmt"
	"math/big"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node/wallet"
)

// The plain contracts, and where every node is given them. Each takes one word of input.
var (
	writer = common.HexToAddress("0xbe0001")
	looper = common.HexToAddress("0xbe0002")
	reader = common.HexToAddress("0xbe0003")
)

var eventWritten = executor.Sig("Written(uint256)").Topic()

// writerCode stores its input in the slot of that number, and logs it as a topic.
func writerCode() []byte {
	return program.New().Op(vm.PUSH0, vm.CALLDATALOAD, vm.DUP1, vm.DUP1, vm.SSTORE).Push(eventWritten).Op(vm.PUSH0, vm.PUSH0, vm.LOG2).Bytes()
}

// readerCode returns the slot that its input names.
func readerCode() []byte {
	return program.New().Op(vm.PUSH0, vm.CALLDATALOAD, vm.SLOAD, vm.PUSH0, vm.MSTORE).Return(0, 32).Bytes()
}

// looperCode returns the sum of the squares from its input down to 1, which it keeps in memory.
func looperCode() []byte {
	p, turn := program.New().Op(vm.PUSH0, vm.CALLDATALOAD).Jumpdest()
	p.Op(vm.DUP1, vm.DUP1, vm.MUL, vm.PUSH0, vm.MLOAD, vm.ADD, vm.PUSH0, vm.MSTORE)
	return p.Push(1).Op(vm.SWAP1, vm.SUB, vm.DUP1).Push(turn).Op(vm.JUMPI).Return(0, 32).Bytes()
}

func (n *process) install(address common.Address, code []byte) error {
	return n.call(nil, n.cheats+"setCode", address, hexutil.Bytes(code))
}

func (n *process) setStorage(address common.Address, slot, value common.Hash) error {
	return n.expect("true", n.cheats+"setStorageAt", address, (*hexutil.Big)(slot.Big()), value)
}

// outsider is the one of accounts whose key no peer has.
const outsider = 20

// accounts begin with the dev accounts, which all the peers share.
var accounts = sync.OnceValue(func() []wallet.Account {
	list, err := wallet.Derive("", "", outsider+1)
	if err != nil {
		panic(err)
	}
	return list
})

// step is a transaction that has no nonce or signature yet.
type step struct {
	account int
	to      *common.Address
	data    []byte
	gas     uint64
}

const devChainID = 31337

func (s step) sign(chainID int64, nonce uint64) *types.Transaction {
	return types.MustSignNewTx(accounts()[s.account].Key, types.LatestSignerForChainID(big.NewInt(chainID)), &types.DynamicFeeTx{
		Nonce: nonce, To: s.to, Data: s.data, Gas: s.gas, GasFeeCap: big.NewInt(100 * params.GWei), GasTipCap: big.NewInt(params.GWei),
	})
}

// unsigned is the step as a client asks a node to estimate or sign it, with no gas.
func (s step) unsigned() map[string]any {
	request := callTo(*s.to, s.data)
	request["from"] = accounts()[s.account].Address
	return request
}

// transaction is a signed step, as the requests that send it and ask for its receipt.
type transaction struct {
	send, receipt request
	hash          []byte // in hex
}

// signAll signs steps for a new chain.
func signAll(steps []step) []transaction {
	signed, nonces := make([]transaction, len(steps)), map[int]uint64{}
	for i, s := range steps {
		tx := s.sign(devChainID, nonces[s.account])
		nonces[s.account]++
		raw, err := tx.MarshalBinary()
		if err != nil {
			panic(err)
		}
		signed[i] = transaction{
			newRequest("eth_sendRawTransaction", hexutil.Bytes(raw)), newRequest("eth_getTransactionReceipt", tx.Hash()), []byte(tx.Hash().Hex()),
		}
	}
	return signed
}

func write(account, slot int) step { return step{account, &writer, executor.Encode(slot), 60_000} }

// writes returns transactions that write the slots from 1 to count. The senders, which are among accounts, take turns.
func writes(count int, senders ...int) []transaction {
	steps := make([]step, count)
	for i := range steps {
		steps[i] = write(senders[i%len(senders)], i+1)
	}
	return signAll(steps)
}

type receipt struct {
	Status, GasUsed hexutil.Uint64
	Logs            []eventLog
}

type eventLog struct {
	Address common.Address
	Topics  []common.Hash
	Data    hexutil.Bytes
}

// anyLogs is a number of logs that checkReceipts does not check.
const anyLogs = -1

// checkReceipts wants each to be of a success, with so many logs.
func checkReceipts(receipts []reply, logs int) error {
	for _, answer := range receipts {
		var r receipt
		if err := answer.decode(&r); err != nil {
			return err
		}
		if r.Status != 1 || logs != anyLogs && len(r.Logs) != logs {
			return fmt.Errorf("a receipt has status %d and %d logs: %.300s", r.Status, len(r.Logs), []byte(answer))
		}
	}
	return nil
}

// transactAll returns the mean time of a transaction and its receipt, and checks the receipts.
func (n *process) transactAll(txs []transaction, logs int) (float64, error) {
	receipts := make([]reply, len(txs))
	mean, err := n.each(len(txs), func(i int) (err error) {
		receipts[i], err = n.transact(txs[i])
		return err
	})
	if err != nil {
		return 0, err
	}
	return mean, checkReceipts(receipts, logs)
}

// checkWrites wants the last slot written, and the chain to be so high.
func (c *connection) checkWrites(count, height int) error {
	if err := c.expect(quoted(executor.Word(count)), "eth_getStorageAt", writer, executor.Word(count), "latest"); err != nil {
		return err
	}
	return c.checkHeight(height)
}

func (c *connection) checkHeight(height int) error {
	return c.expect(quoted(hexutil.Uint64(height)), "eth_blockNumber")
}

func quoted(value fmt.Stringer) string { return `"` + value.String() + `"` }

func callTo(to common.Address, data []byte) map[string]any {
	return map[string]any{"to": to, "data": hexutil.Bytes(data)}
}
