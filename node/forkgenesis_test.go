package node

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/origin"
)

func TestHardforkOfARemoteHeader(t *testing.T) {
	mainnet, arbitrum := params.MainnetChainConfig, uint64(42161)
	since := func(time *uint64) *types.Header {
		return &types.Header{Number: big.NewInt(30_000_000), Time: *time, Difficulty: common.Big0, RequestsHash: new(common.Hash)}
	}
	equal(t, "mainnet at Prague", hardforkOf(1, since(mainnet.PragueTime)), Prague)
	equal(t, "mainnet at Osaka", hardforkOf(1, since(mainnet.OsakaTime)), Osaka)
	equal(t, "mainnet at BPO2", hardforkOf(1, since(mainnet.BPO2Time)), BPO2)
	equal(t, "another chain with Prague's header", hardforkOf(10, since(mainnet.PragueTime)), Osaka)
	withDifficulty := &types.Header{Number: big.NewInt(14_000_000), Difficulty: common.Big1}
	equal(t, "mainnet before the merge", hardforkOf(1, withDifficulty), London)
	equal(t, "a chain with a header of its own", hardforkOf(arbitrum, withDifficulty), Osaka)
}

func TestRemoteHeaderWithGapsCanBeStored(t *testing.T) {
	given := &types.Header{Number: common.Big1, Difficulty: common.Big1, ExcessBlobGas: new(uint64(5)), SlotNumber: new(uint64)}
	b := newRemoteBlock(origin.Header{Header: given, Hash: word(1)}, nil)
	var back types.Header
	check(t, rlp.DecodeBytes(must(rlp.EncodeToBytes(b.Header)), &back))
	check(t, checkHeader(&back))
	equal(t, "its excess blob gas", *back.ExcessBlobGas, 5)
}
