package ledger

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
	"pgregory.net/rapid"

	"github.com/tatami/tatami/internal/rapidtest"
)

func TestMain(m *testing.M) { rapidtest.Main(m) }

// The same random blocks go to a Session and to go-ethereum's own database,
// under rules that still let a contract be destroyed and made again.
func TestSessionsAgreeWithGoEthereum(t *testing.T) {
	rules := params.Rules{IsEIP158: true}
	small := rapid.ByteRange(0, 2)
	rapid.Check(t, func(t *rapid.T) {
		var ours State
		disk, root := state.NewDatabaseForTesting(), types.EmptyRootHash
		for block := range uint64(4) {
			session := ours.Overlay().Open(nil)
			theirs, err := state.New(root, disk)
			if err != nil {
				t.Fatal(err)
			}
			for range rapid.IntRange(0, 15).Draw(t, "steps") {
				address, slot := common.Address{1, small.Draw(t, "address")}, common.Hash{small.Draw(t, "slot")}
				n, op := small.Draw(t, "value"), rapid.IntRange(0, 6).Draw(t, "op")
				if session.DB.GetState(address, slot) != theirs.GetState(address, slot) || string(session.DB.GetCode(address)) != string(theirs.GetCode(address)) {
					t.Fatalf("%s reads differently", address)
				}
				for _, db := range []*state.StateDB{session.DB, theirs} {
					switch op {
					case 0:
						db.SetBalance(address, uint256.NewInt(uint64(n)), tracing.BalanceChangeUnspecified)
					case 1:
						db.SetNonce(address, uint64(n), tracing.NonceChangeUnspecified)
					case 2:
						db.SetCode(address, make([]byte, n), tracing.CodeChangeUnspecified)
					case 3, 4:
						db.SetState(address, slot, common.Hash{31: n})
					case 5:
						db.SelfDestruct(address)
					case 6:
						db.Finalise(rules)
					}
				}
			}
			if root, err = theirs.Commit(rules, block); err != nil {
				t.Fatal(err)
			}
			next := session.Seal(rules).Top()
			if next.Root() != root {
				t.Fatalf("root %s, want %s", next.Root(), root)
			}
			if ours.Apply(ours.Diff(next)).Root() != root || next.Apply(next.Diff(ours)).Root() != ours.Root() {
				t.Fatal("a diff does not lead to the other state")
			}
			ours = next
		}
	})
}
