package rpc

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/ethdb/memorydb"
	"github.com/ethereum/go-ethereum/trie"

	"github.com/tatami/tatami/node"
)

func TestFacts(t *testing.T) {
	world := common.HexToAddress(emitter)
	d := startWith(t, node.Config{GenesisLogs: []*types.Log{{Address: world}, {Address: world, Data: []byte{7}}}},
		Config{Version: "v1.2.3", Info: Info{World: world, Engine: "native"}})
	genesis := d.latest("hash")
	for method, want := range map[string]any{
		"web3_clientVersion": "anvil-compatible/tatami/v1.2.3",
		"eth_chainId":        "0x7a69", "net_version": "31337", "eth_networkId": "31337",
		"eth_blockNumber": "0x0", "eth_syncing": false, "eth_mining": true, "eth_hashrate": "0x0",
		"eth_protocolVersion": 1, "net_listening": true, "net_peerCount": "0x0",
		"eth_coinbase": common.Address{}, "eth_accounts": list{alice, bob}, "eth_requestAccounts": list{alice, bob},
		"eth_gasPrice": "0x77359400", "eth_maxPriorityFeePerGas": "0x3b9aca00", "eth_blobBaseFee": "0x1",
		"eth_pendingTransactions": list{},
		"tatami_info":             object{"world": emitter, "engine": "native", "chainId": "0x7a69", "version": "v1.2.3"},
		"tatami_genesisLogs": list{
			object{"address": emitter, "topics": list{}, "blockHash": genesis, "blockNumber": "0x0", "logIndex": "0x0"},
			object{"data": "0x07", "logIndex": "0x1"},
		},
	} {
		d.expect(want, method)
	}
	d.expect("0xc5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470", "web3_sha3", "0x")
}

// go-ethereum's client rebuilds hashes and roots from the JSON, so a member that
// is missing or wrong shows.
func TestRepliesRebuildTheirHashes(t *testing.T) {
	d := startWith(t, node.Config{NoMining: true}, Config{})
	auth := must(types.SignSetCode(d.keys[1].Key, types.SetCodeAuthorization{Address: common.HexToAddress(reader)}))
	for _, fields := range []object{
		{"gasPrice": 2e9},
		{"gasPrice": 2e9, "accessList": list{object{"address": emitter, "storageKeys": list{word(0)}}}},
		{"maxFeePerGas": 3e9},
		{"blobs": list{hexutil.Bytes(make([]byte, 1<<17))}},
		{"authorizationList": list{auth}},
	} {
		fields["from"], fields["to"], fields["data"], fields["gas"] = alice, emitter, word(1), 200_000
		d.call("eth_sendTransaction", fields)
	}
	d.call("evm_mine")

	client, ctx := ethclient.NewClient(d.server.Client()), t.Context()
	block := must(client.BlockByNumber(ctx, nil))
	d.match("hash", d.latest("hash"), block.Hash())
	d.match("size", d.latest("size"), hexutil.Uint64(block.Size()))
	d.match("transactionsRoot", d.latest("transactionsRoot"), types.DeriveSha(block.Transactions(), trie.NewStackTrie(nil)))
	var receipts types.Receipts
	for i, tx := range block.Transactions() {
		if int(tx.Type()) != i {
			t.Errorf("transaction %d has type %d", i, tx.Type())
		}
		receipts = append(receipts, must(client.TransactionReceipt(ctx, tx.Hash())))
		d.match("logIndex", float64(receipts[i].Logs[0].Index), i)
		raw, want := hexutil.Bytes(must(tx.MarshalBinary())), object{"hash": tx.Hash(), "from": alice, "transactionIndex": hexutil.Uint(i)}
		d.expect(want, "eth_getTransactionByHash", tx.Hash())
		d.expect(want, "eth_getTransactionByBlockNumberAndIndex", "0x1", i)
		d.expect(want, "eth_getTransactionByBlockHashAndIndex", block.Hash(), i)
		d.expect(want, "eth_getTransactionBySenderAndNonce", alice, i)
		d.expect(raw, "eth_getRawTransactionByHash", tx.Hash())
		d.expect(raw, "debug_getRawTransaction", tx.Hash())
		d.expect(raw, "eth_getRawTransactionByBlockNumberAndIndex", "0x1", i)
		d.expect(raw, "eth_getRawTransactionByBlockHashAndIndex", block.Hash(), i)
	}
	d.match("receiptsRoot", d.latest("receiptsRoot"), types.DeriveSha(receipts, trie.NewStackTrie(nil)))
	d.expect("0x5", "eth_getBlockTransactionCountByHash", block.Hash())
	d.expect("0x0", "eth_getUncleCountByBlockNumber", "latest")
	d.expect(object{"hash": block.Hash()}, "eth_getHeaderByNumber", 1)
	d.expect(list{object{"type": "0x0"}, object{"type": "0x1"}, object{"type": "0x2"},
		object{"type": "0x3", "blobGasUsed": "0x20000", "blobGasPrice": "0x1"}, object{"type": "0x4"}}, "eth_getBlockReceipts", block.Hash())
	blobTx := block.Transactions()[3]
	blob := d.call("anvil_getBlobByHash", blobTx.BlobHashes()[0])
	d.match("blob", blob, hexutil.Bytes(make([]byte, 1<<17)))
	d.expect(list{blob}, "anvil_getBlobsByTransactionHash", blobTx.Hash())
	d.expect("0xef0100"+reader[2:], "eth_getCode", bob)

	history := must(client.FeeHistory(ctx, 1, nil, []float64{50}))
	if history.OldestBlock.Uint64() != 1 || len(history.BaseFee) != 2 || len(history.Reward) != 1 {
		t.Errorf("fee history = %+v", history)
	}
	if logs := must(client.FilterLogs(ctx, ethereum.FilterQuery{})); len(logs) != 5 {
		t.Errorf("got %d logs, want 5", len(logs))
	}
}

func TestWhatIsNotThereIsNull(t *testing.T) {
	d := start(t)
	for _, method := range []string{
		"eth_getBlockByHash", "eth_getHeaderByHash", "eth_getTransactionByHash", "eth_getTransactionReceipt",
		"eth_getBlockReceipts", "eth_getBlockTransactionCountByHash", "eth_getUncleCountByBlockHash",
		"eth_getRawTransactionByHash", "anvil_getBlobByHash", "anvil_getBlobsByTransactionHash", "anvil_dropTransaction",
	} {
		d.expect(nil, method, word(9))
	}
	d.expect(nil, "eth_getBlockByNumber", "0x9", true)
	d.expect(nil, "eth_getTransactionByBlockNumberAndIndex", "0x0", "0xffffffffffffffff")
	d.expect(nil, "eth_getUncleByBlockNumberAndIndex", "0x0", "0x0")
}

func TestEveryWayToNameABlock(t *testing.T) {
	d := start(t)
	d.emit(1)
	hash := d.latest("hash")
	d.emit(2)
	d.call("evm_setAutomine", false)
	pooled := d.emit(3)
	for _, c := range []struct {
		block any
		want  uint64
	}{
		{"earliest", 0}, {"safe", 0}, {"finalized", 0}, {"0x1", 1}, {"0x01", 1}, {1, 1}, {hash, 1},
		{object{"blockHash": hash, "requireCanonical": true}, 1}, {object{"blockNumber": "0x1"}, 1},
		{"latest", 2}, {nil, 2}, {"pending", 3},
	} {
		d.expect(word(c.want), "eth_getStorageAt", emitter, "0x0", c.block)
		d.expect(hexutil.Uint64(c.want), "eth_getTransactionCount", alice, c.block)
	}
	d.expect(object{"number": "0x3", "transactions": list{object{"hash": pooled}}}, "eth_getBlockByNumber", "pending", true)
	d.expect(nil, "eth_getTransactionReceipt", pooled)
	d.refused(codeInvalid, "block", "eth_getBalance", alice, "0x99")
	d.refused(codeInvalid, "not a block number, hash or tag", "eth_getBalance", alice, "newest")
}

func TestAccountsAndProofs(t *testing.T) {
	d := start(t)
	d.emit(7)
	codeHash := crypto.Keccak256Hash(common.FromHex(contracts[emitter]))
	d.expect(object{"balance": "0x0", "nonce": "0x0", "code": contracts[emitter]}, "eth_getAccountInfo", emitter, "latest")
	d.expect(object{"balance": "0x0", "code": "0x"}, "eth_getAccountInfo", stranger)
	proof := d.call("eth_getProof", emitter, list{"0x0"}, "latest")
	d.match("proof", proof, object{"codeHash": codeHash, "storageProof": list{object{"key": word(0), "value": "0x7"}}})
	d.expect(object{"codeHash": codeHash, "storageRoot": member(proof, "storageHash")}, "eth_getAccount", emitter)

	nodes := memorydb.New()
	for _, n := range member(proof, "accountProof").(list) {
		data := common.FromHex(n.(string))
		if err := nodes.Put(crypto.Keccak256(data), data); err != nil {
			t.Fatal(err)
		}
	}
	root := common.HexToHash(d.latest("stateRoot").(string))
	if account, err := trie.VerifyProof(root, crypto.Keccak256(common.FromHex(emitter)), nodes); err != nil || account == nil {
		t.Errorf("the proof does not lead from the state root to the account: %v", err)
	}
}

func TestCalls(t *testing.T) {
	d := start(t)
	d.expect(word(5)+word(100)[2:]+word(200)[2:], "eth_call", object{"from": stranger, "to": reader}, "latest",
		object{reader: object{"stateDiff": object{"0x0": "0x5"}}}, object{"number": "0x64", "time": 200})
	d.expect("0x00", "eth_call", object{"to": nil, "input": "0x60015ff3"})
	d.expect("0x5208", "eth_estimateGas", object{"from": alice, "to": bob, "chain": "mainnet", "networkId": 1})
	d.expect(object{"accessList": list{object{"address": reader, "storageKeys": list{word(0)}}}}, "eth_createAccessList", object{"to": reader})
	d.expect(object{"accessList": list{}, "gasUsed": "0x5208"}, "eth_createAccessList", object{"to": bob})

	for _, method := range []string{"eth_call", "eth_estimateGas", "eth_fillTransaction"} {
		reply := d.refused(codeReverted, "execution reverted: nope", method, object{"from": alice, "to": reverter})
		d.match(method+" data", reply.Error.Data, nope)
	}
	d.match("data", d.refused(codeReverted, "execution reverted", "eth_call", object{"data": "0x5f5ffd"}).Error.Data, "0x")
	d.refused(codeRejected, "out of gas", "eth_call", object{"to": spinner, "gas": 30_000})
	d.refused(codeRejected, "gas required exceeds allowance", "eth_estimateGas", object{"to": spinner, "gas": 30_000})
}

func TestSimulate(t *testing.T) {
	d := start(t)
	d.expect(list{
		object{"number": "0x1", "calls": list{
			object{"status": "0x1", "logs": list{object{"topics": list{word(4)}}}},
			object{"status": "0x0", "error": object{"code": 3, "message": "execution reverted: nope", "data": nope}},
		}},
		object{"number": "0x2", "calls": list{object{"returnData": word(8) + word(2)[2:] + word(1 << 40)[2:]}}},
	}, "eth_simulateV1", object{"blockStateCalls": list{
		object{"calls": list{object{"to": emitter, "data": word(4)}, object{"to": reverter}}},
		object{
			"calls": list{object{"to": reader}}, "blockOverrides": object{"time": 1 << 40},
			"stateOverrides": object{reader: object{"state": object{word(0): word(8)}}},
		},
	}})
	d.expect("0x0", "eth_blockNumber")
	d.refused(-38020, "", "eth_simulateV1", object{"blockStateCalls": list{object{"blockOverrides": object{"number": 0}}}})
}

func TestRefusedTransactions(t *testing.T) {
	d := start(t)
	to := common.HexToAddress(bob)
	tx := func(change func(*types.DynamicFeeTx)) string {
		tx := &types.DynamicFeeTx{ChainID: big.NewInt(node.DefaultChainID), Nonce: 1, To: &to, Gas: 21_000, GasFeeCap: big.NewInt(2e9), GasTipCap: big.NewInt(1)}
		change(tx)
		return d.sign(tx)
	}
	d.expect(object{"status": "0x1", "to": bob}, "eth_sendRawTransactionSync", tx(func(tx *types.DynamicFeeTx) { tx.Nonce = 0 }))
	d.call("eth_sendRawTransaction", tx(func(tx *types.DynamicFeeTx) { tx.Nonce = 5 }))
	for _, c := range []struct {
		code   int
		text   string
		change func(*types.DynamicFeeTx)
	}{
		{codeRejected, "nonce too low", func(tx *types.DynamicFeeTx) { tx.Nonce, tx.Gas = 0, 22_000 }},
		{codeRejected, "already", func(tx *types.DynamicFeeTx) { tx.Nonce = 5 }},
		{codeRejected, "replacement transaction underpriced", func(tx *types.DynamicFeeTx) { tx.Nonce, tx.Gas = 5, 22_000 }},
		{codeRejected, "insufficient funds for gas * price + value", func(tx *types.DynamicFeeTx) { tx.Value = new(big.Int).Lsh(common.Big1, 100) }},
		{codeRejected, "max fee per gas less than block base fee", func(tx *types.DynamicFeeTx) { tx.GasFeeCap = common.Big1 }},
		{codeRejected, "max priority fee per gas higher than max fee per gas", func(tx *types.DynamicFeeTx) { tx.GasTipCap = big.NewInt(3e9) }},
		{codeServer, "intrinsic gas too low", func(tx *types.DynamicFeeTx) { tx.Gas = 20_999 }},
		{codeServer, "intrinsic gas too high", func(tx *types.DynamicFeeTx) { tx.Gas = 30_000_001 }},
	} {
		d.refused(c.code, c.text, "eth_sendRawTransaction", tx(c.change))
	}
	d.refused(codeInvalid, "empty transaction", "eth_sendRawTransaction", "0x")
	d.refused(codeInvalid, "failed to decode transaction", "eth_sendRawTransaction", "0x01")
	d.refused(codeInvalid, "igner", "eth_sendTransaction", object{"from": stranger, "to": bob})
	d.expect("0x1", "eth_blockNumber")
}

func TestSends(t *testing.T) {
	d := start(t)
	created := crypto.CreateAddress(common.HexToAddress(alice), 0)
	d.expect(object{"from": alice, "to": nil, "contractAddress": created}, "eth_sendTransactionSync", object{"data": "0x00"})
	d.expect(object{"status": "0x0", "contractAddress": nil}, "eth_sendTransactionSync", object{"to": reverter, "gas": 50_000})
	signed := d.call("eth_signTransaction", object{"from": bob, "to": alice})
	d.expect(object{"from": bob, "status": "0x1"}, "eth_sendRawTransactionSync", signed)

	d.call("evm_setAutomine", false)
	late := d.refused(codeTimedOut, "not mined within 1ms", "eth_sendTransactionSync", object{"to": bob}, 1)
	d.expect(object{"blockHash": nil, "blockNumber": nil}, "eth_getTransactionByHash", late.Error.Data)
}

func TestFilledTransactionsAreReadyToSign(t *testing.T) {
	d := start(t)
	for _, fields := range []object{{"from": alice, "to": bob}, {"from": alice, "to": bob, "gasPrice": 2e9}} {
		filled := d.call("eth_fillTransaction", fields)
		d.match("tx", member(filled, "tx"), object{"nonce": "0x0", "gas": "0x5208", "chainId": "0x7a69", "from": alice})
		parse := func(raw any) *types.Transaction {
			tx := new(types.Transaction)
			if err := tx.UnmarshalBinary(common.FromHex(raw.(string))); err != nil {
				t.Fatal(err)
			}
			return tx
		}
		unsigned, signed := parse(member(filled, "raw")), parse(d.call("eth_signTransaction", member(filled, "tx")))
		if signer := types.LatestSignerForChainID(signed.ChainId()); signer.Hash(unsigned) != signer.Hash(signed) {
			t.Errorf("type %d: raw and tx are different transactions", signed.Type())
		}
	}
}

func TestSigning(t *testing.T) {
	d := start(t)
	signed := func(digest []byte) hexutil.Bytes {
		signature := must(crypto.Sign(digest, d.keys[0].Key))
		signature[64] += 27
		return signature
	}
	want := signed(crypto.Keccak256([]byte("\x19Ethereum Signed Message:\n2hi")))
	d.expect(want, "eth_sign", alice, "0x6869")
	d.expect(want, "personal_sign", "0x6869", alice)
	d.expect(want, "personal_sign", "0x6869", alice, "")
	d.refused(codeInvalid, "igner", "eth_sign", stranger, "0x")

	// The example in EIP-712, and its digest.
	const mail = `{"types":{"Person":[{"name":"name","type":"string"},{"name":"wallet","type":"address"}],
		"Mail":[{"name":"from","type":"Person"},{"name":"to","type":"Person"},{"name":"contents","type":"string"}]},
		"primaryType":"Mail","domain":{"name":"Ether Mail","version":"1","chainId":1,"verifyingContract":"0xCcCCccccCCCCcCCCCCCcCcCccCcCCCcCcccccccC"},
		"message":{"from":{"name":"Cow","wallet":"0xCD2a3d9F938E13CD947Ec05AbC7FE734Df8DD826","undeclared":1},
		"to":{"name":"Bob","wallet":"0xbBbBBBBbbBBBbbbBbbBbbbbBBbBbbbbBbBbbBBbB"},"contents":"Hello, Bob!"}}`
	want = signed(common.FromHex("0xbe609aee343fb3c4b28e1df9e632fca64fcfaede20f02e86244efddf30957bd2"))
	d.expect(want, "eth_signTypedData_v4", alice, mail)
	d.expect(want, "eth_signTypedData", alice, decode[any]([]byte(mail)))
}

func TestPool(t *testing.T) {
	d := startWith(t, node.Config{NoMining: true}, Config{})
	ready := d.call("eth_sendTransaction", object{"from": alice, "to": bob, "value": 5, "gasPrice": 2e9})
	waiting := d.call("eth_sendTransaction", object{"from": bob, "nonce": 32, "gas": 60_000, "gasPrice": 2e9})
	d.expect(object{"pending": "0x1", "queued": "0x1"}, "txpool_status")
	d.expect(object{
		"pending": object{alice: object{"0": object{"hash": ready}}},
		"queued":  object{bob: object{"32": object{"hash": waiting}}},
	}, "txpool_content")
	d.expect(object{"pending": object{}, "queued": object{"32": object{"hash": waiting}}}, "txpool_contentFrom", bob)
	d.expect(object{
		"pending": object{alice: object{"0": bob + ": 5 wei + 21000 gas × 2000000000 wei"}},
		"queued":  object{bob: object{"32": "contract creation: 0 wei + 60000 gas × 2000000000 wei"}},
	}, "txpool_inspect")
	d.expect(list{object{"hash": ready}}, "eth_pendingTransactions")

	d.expect(ready, "anvil_dropTransaction", ready)
	d.expect(nil, "anvil_removePoolTransactions", bob)
	d.expect(object{"pending": "0x0", "queued": "0x0"}, "txpool_status")
	d.emit(1)
	d.expect(nil, "anvil_dropAllTransactions")
	d.expect(object{"pending": object{}, "queued": object{}}, "txpool_content")
}
