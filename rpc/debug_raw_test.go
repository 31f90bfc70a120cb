package rpc

import (
	"bytes"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"

	"github.com/tatami/tatami/node"
)

// rawList is encoded transactions or receipts, as a trie's leaves.
type rawList list

func (l rawList) Len() int                           { return len(l) }
func (l rawList) EncodeIndex(i int, w *bytes.Buffer) { w.Write(common.FromHex(l[i].(string))) }

func TestRawFormsHashToTheirRoots(t *testing.T) {
	for _, fork := range []node.Hardfork{node.London, node.Osaka} {
		d := startWith(t, node.Config{Hardfork: fork, NoMining: true}, Config{})
		d.call("eth_sendTransaction", object{"to": bob, "gasPrice": 2e9})
		d.call("eth_sendTransaction", object{"data": "0x60006000a0"})
		d.call("evm_mine")
		raw := func(method string) []byte { return common.FromHex(d.call(method, "latest").(string)) }
		root := func(method string) common.Hash {
			return types.DeriveSha(rawList(d.call(method, d.latest("hash")).(list)), trie.NewStackTrie(nil))
		}
		var block types.Block
		if err := rlp.DecodeBytes(raw("debug_getRawBlock"), &block); err != nil {
			t.Fatal(err)
		}
		d.expect(object{
			"hash": crypto.Keccak256Hash(raw("debug_getRawHeader")), "size": hexutil.Uint(len(raw("debug_getRawBlock"))),
			"transactionsRoot": root("debug_getRawTransactions"), "receiptsRoot": root("debug_getRawReceipts"),
			"transactions": list{block.Transactions()[0].Hash(), block.Transactions()[1].Hash()},
		}, "eth_getBlockByHash", block.Hash(), false)
		if has, want := d.latest("withdrawals") != nil, fork != node.London; has != want || (block.Withdrawals() != nil) != want {
			t.Errorf("%s: withdrawals are %v in JSON and %v in RLP", fork, d.latest("withdrawals"), block.Withdrawals())
		}
		d.expect(list{}, "debug_getRawReceipts", 0)
		d.refused(codeInvalid, "block not found", "debug_getRawBlock", 9)
	}
}

func TestCodeByHash(t *testing.T) {
	d := start(t)
	d.call("eth_sendTransaction", object{"data": deploysStop})
	d.expect("0x00", "debug_codeByHash", crypto.Keccak256Hash([]byte{0}))
	d.expect("0x", "debug_codeByHash", crypto.Keccak256Hash([]byte{0}), "earliest")
}
