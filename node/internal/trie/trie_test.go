package trie

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"
	reference "github.com/ethereum/go-ethereum/trie"
	"github.com/ethereum/go-ethereum/trie/trienode"
	"pgregory.net/rapid"

	"github.com/tatami/tatami/internal/rapidtest"
)

func TestMain(m *testing.M) { rapidtest.Main(m) }

type item struct {
	key   common.Hash
	value string
}

func encode(w rlp.EncoderBuffer, i *item) { _, _ = w.Write([]byte(i.value)) }

// keys share long prefixes, so that extensions and embedded nodes are common.
var keys = rapid.Custom(func(t *rapid.T) (key common.Hash) {
	for _, i := range []int{0, 1, 15, 30, 31} {
		key[i] = rapid.SampledFrom([]byte{0, 0, 0, 1, 0x10, 0xf1}).Draw(t, "byte")
	}
	return key
})

type version struct {
	got  Map[item]
	want map[common.Hash]string
}

// versions are maps that each branch off a random earlier one.
func versions(t *rapid.T) []version {
	all := []version{{want: map[common.Hash]string{}}}
	for range rapid.IntRange(1, 40).Draw(t, "steps") {
		v := all[len(all)-1]
		if rapid.IntRange(0, 9).Draw(t, "branch") == 0 {
			v = rapid.SampledFrom(all).Draw(t, "base")
		}
		v.want = maps.Clone(v.want)
		key := keys.Draw(t, "key")
		if present := slices.SortedFunc(maps.Keys(v.want), common.Hash.Cmp); len(present) > 0 && rapid.IntRange(0, 2).Draw(t, "delete") == 0 {
			key = rapid.SampledFrom(append(present, key)).Draw(t, "deleted")
			v.got = v.got.Delete(key)
			delete(v.want, key)
		} else {
			v.want[key] = rapid.StringN(1, -1, 70).Draw(t, "value")
			v.got = v.got.Put(key, item{key, v.want[key]})
		}
		if rapid.Bool().Draw(t, "hash") {
			v.got.Hash(encode)
		}
		all = append(all, v)
	}
	return all
}

func TestEveryVersionAgreesWithGoEthereum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, v := range versions(t) {
			want := reference.NewEmpty(nil)
			key := keys.Draw(t, "asked")
			for k, value := range v.want {
				want.MustUpdate(k[:], []byte(value))
				if got := v.got.Get(k); got == nil || got.value != value {
					t.Fatalf("Get(%s) = %v, want %q", k, got, value)
				}
			}
			if _, present := v.want[key]; present != (v.got.Get(key) != nil) {
				t.Fatalf("Get(%s) finds it: %v", key, !present)
			}
			if got := v.got.Hash(encode); got != want.Hash() {
				t.Fatalf("root %s, want %s", got, want.Hash())
			}
			var proof trienode.ProofList
			if err := want.Prove(key[:], &proof); err != nil {
				t.Fatal(err)
			}
			if got := v.got.Prove(key, encode); !slices.EqualFunc(got, proof, func(a []byte, b rlp.RawValue) bool { return bytes.Equal(a, b) }) {
				t.Fatalf("proof %x, want %x", got, proof)
			}
			var order []common.Hash
			for i := range v.got.Values {
				order = append(order, i.key)
			}
			if !slices.Equal(order, slices.SortedFunc(maps.Keys(v.want), common.Hash.Cmp)) {
				t.Fatalf("Values gave the keys %v", order)
			}
		}
	})
}

func TestDiffTurnsAnyVersionIntoAnyOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SampledFrom(versions(t))
		from, to := all.Draw(t, "from"), all.Draw(t, "to")
		got := maps.Clone(from.want)
		from.got.Diff(to.got, func(before, after *item) {
			if after == nil {
				delete(got, before.key)
			} else {
				got[after.key] = after.value
			}
		})
		if !maps.Equal(got, to.want) {
			t.Fatalf("got %v, want %v", got, to.want)
		}
	})
}

func TestDiffVisitsOnlyWhatChanged(t *testing.T) {
	var m Map[item]
	for i := range 200 {
		m = m.Put(common.Hash{byte(i)}, item{})
	}
	visits := 0
	m.Diff(m.Put(common.Hash{7, 1}, item{}), func(_, _ *item) { visits++ })
	if visits != 1 {
		t.Fatalf("%d visits, want 1", visits)
	}
}
