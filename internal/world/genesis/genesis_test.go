package genesis_test

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/world/genesis"
)

func TestAddressesDoNotDependOnTheOwner(t *testing.T) {
	want := map[string][2]common.Address{
		"world":    {genesis.World, common.HexToAddress("0x7a7a000000000000000000000000000000000001")},
		"executor": {genesis.Executor, common.HexToAddress("0x7a7a000000000000000000000000000000000002")},
		"base":     {genesis.Base, common.HexToAddress("0x7a7a000000000000000000000000000000000003")},
		"rooms":    {genesis.Rooms, common.HexToAddress("0x3E0D07340B9436ab0977d9259e08DfcbeD2C07Fd")},
	}
	for _, owner := range []common.Address{{1}, {2}} {
		accounts, _, err := genesis.Build(owner)
		if err != nil {
			t.Fatal(err)
		}
		if _, ok := accounts[owner]; ok {
			t.Error("the owner's account is in the result, so its nonce would not be 0")
		}
		for name, pair := range want {
			if pair[0] != pair[1] || len(accounts[pair[1]].Code) == 0 {
				t.Errorf("%s is at %s, want a contract at %s", name, pair[0], pair[1])
			}
		}
	}
}

func BenchmarkBuild(b *testing.B) {
	for b.Loop() {
		if _, _, err := genesis.Build(common.Address{1}); err != nil {
			b.Fatal(err)
		}
	}
}
