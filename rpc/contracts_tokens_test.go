package rpc

import (
	"fmt"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node"
)

// multiToken passes for an ERC-1155. Called with one word, it logs that the caller got that id. Any balance is 7.
func multiToken() string {
	code := "0x36602014601157" + "60075f5260205ff3" + "0000" + // unless the calldata is one word, return 7
		fmt.Sprintf("5b5f355f52"+"335f337f%x"+"60405fa400", crypto.Keccak256([]byte("TransferSingle(address,address,address,uint256,uint256)")))
	for _, signature := range []string{
		"balanceOf(address,uint256)", "balanceOfBatch(address[],uint256[])", "setApprovalForAll(address,bool)", "isApprovedForAll(address,address)",
		"safeTransferFrom(address,address,uint256,uint256,bytes)", "safeBatchTransferFrom(address,address,uint256[],uint256[],bytes)",
	} {
		code += fmt.Sprintf("5b63%x14", crypto.Keccak256([]byte(signature))[:4])
	}
	return code
}

func TestTokenBalancesAreNotBoundByTheLogLimit(t *testing.T) {
	d := startWith(t, node.Config{MaxLogs: 2}, Config{Artifacts: NewArtifacts(t.TempDir(), nil)})
	busy, quiet := "0x0000000000000000000000000000000000001155", "0x0000000000000000000000000000000000002155"
	d.call("evm_setAutomine", false) // so that even one block passes the limit
	for token, ids := range map[string][]uint64{busy: {5, 5, 5, 3}, quiet: {9}} {
		d.call("anvil_setCode", token, multiToken())
		for _, id := range ids {
			d.call("eth_sendTransaction", object{"from": alice, "to": token, "data": word(id), "gas": "0x10000"})
		}
	}
	d.call("evm_mine")
	held := func(token, id string) object {
		return object{"token": token, "standard": "ERC1155", "id": id, "amount": "0x7"}
	}
	d.expect(object{"balances": list{held(busy, "0x3"), held(busy, "0x5"), held(quiet, "0x9")}, "truncated": false}, "tatami_tokenBalances", alice)
}
