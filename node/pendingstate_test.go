package node

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"
)

// The pending state is extended, and the ready index is patched. Both must equal what starting again gives.
func TestPendingStateEqualsAFreshBlock(t *testing.T) {
	// mixer hashes its caller into slot 0, so the state shows the order of its calls. clock stores the time.
	mixer, clock := common.HexToAddress("0x2001"), common.HexToAddress("0x2002")
	alloc := types.GenesisAlloc{mixer: {Code: common.FromHex("5f545f523360205260405f205f5500")}, clock: {Code: common.FromHex("425f5500")}}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		n := start(t, Config{
			NoMining: true, Alloc: alloc, GasLimit: 1_000_000, MaxTransactions: int(seed / 6 * 12),
			Order: []Order{OrderFees, OrderFees, OrderFIFO}[seed%3],
		})
		var snapshot uint64
		for step := range 80 {
			check(t, n.SetNextBlockTimestamp(1<<32+uint64(step)))
			account := dev[random.IntN(4)]
			r := Request{
				From: account.Address, To: &mixer, Gas: new(uint64(80_000)), MaxFeePerGas: gwei(10),
				Nonce: new(n.view().nextNonce(account.Address)),
			}
			switch choice := random.IntN(40); {
			case choice == 0:
				n.mineBlocks(1)
			case choice == 1:
				snapshot = must(n.Snapshot())
			case choice == 2:
				must(n.Revert(snapshot))
			case choice == 3:
				check(t, n.SetNonce(account.Address, *r.Nonce/2))
			case choice == 4:
				r.To = &clock
			case choice == 5:
				r.Gas = new(uint64(700_000))
			case choice == 6:
				r.Value = new(big.Int).Mul(gwei(6000), gwei(1)) // most of the balance, so a second cannot run
			case choice < 10:
				authorization := types.SetCodeAuthorization{ChainID: *uint256.NewInt(DefaultChainID), Nonce: *r.Nonce + 1}
				r.AuthorizationList = []types.SetCodeAuthorization{must(types.SignSetCode(account.Key, authorization))}
			case choice < 16:
				*r.Nonce = max(*r.Nonce+random.Uint64N(5), 2) - 2
				fallthrough
			case choice < 26:
				r.MaxFeePerGas = gwei(8 + random.Int64N(5))
			}
			if _, err := n.Send(t.Context(), r); err != nil {
				wantError(t, err, ErrRejected, "")
			}
			check(t, n.SetNextBlockTimestamp(1<<32+uint64(step))) // again, since a block uses it up
			pending, queued := n.Pool()
			equal(t, "pending and queued", [2]int{n.Info().Pending, n.Info().Queued}, [2]int{len(pending), len(queued)})
			if random.IntN(4) > 0 {
				root := must(n.pendingEnv(t.Context(), n.view())).state.Top().Root()
				if want := must(n.Block(t.Context(), Pending)).Header.Root; root != want {
					t.Fatalf("seed %d, step %d: the pending state is not the pending block's", seed, step)
				}
			}
		}
	}
}
