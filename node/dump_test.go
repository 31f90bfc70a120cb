package node

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rlp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tatami/tatami/node/internal/format"
)

func TestDumpsHoldAllThatASnapshotDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 3))
	n := start(t, Config{NoMining: true, GenesisLogs: someLogs})
	for round := range 20 {
		for range 6 {
			n.churn(random)
		}
		history := round%2 == 0
		other := start(t, Config{NoMining: true, Number: 77})
		other.record(1)
		check(t, other.LoadState(must(n.DumpState(history))))
		sameLines(t, fmt.Sprint("round ", round), other.describe(history), n.describe(history))
		other.mineBlocks(1)
		other.checkLinks()
	}
}

func TestLoadKeepsTheBlocksThatBothChainsHave(t *testing.T) {
	n := start(t, Config{})
	n.record(1)
	n.record(2)
	dump := must(n.DumpState(false))
	n.record(3)
	events := n.Subscribe(Blocks)
	check(t, n.LoadState(dump))
	equal(t, "events", heard(t, events), "-3 rewound:2")
	equal(t, "old state", n.slot(recorder, 1, AtNumber(1)), 1)

	other := start(t, Config{Timestamp: new(uint64)})
	check(t, other.LoadState(dump))
	wantError(t, errorOf(other.Balance(t.Context(), alice, AtNumber(1))), ErrPruned, "loaded without its state")
}

func TestLoadBringsBackStatesThatWerePruned(t *testing.T) {
	n := start(t, Config{PruneHistory: 3, Dir: t.TempDir()})
	n.record(1)
	n.record(2)
	dump := must(n.DumpState(true))
	n.record(3)
	n.record(4)
	check(t, n.LoadState(dump))
	equal(t, "old state", n.slot(recorder, 1, AtNumber(1)), 1)
}

func TestLoadUnderAutomineMinesWhatIsReady(t *testing.T) {
	waiting := start(t, Config{NoMining: true})
	tx := waiting.record(1)
	n := start(t, Config{})
	check(t, n.LoadState(must(waiting.DumpState(false))))
	equal(t, "mined", n.tx(tx.Hash()).Receipt != nil, true)
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(data))
	must(0, w.Close())
	return packed.Bytes()
}

// sample returns a node whose dump has a little of everything, and that dump as JSON.
func sample(t testing.TB) (testNode, []byte) {
	n := start(t, Config{GenesisLogs: someLogs, Timestamp: new(uint64(year))})
	n.record(1)
	n.send(Request{To: &reverter})
	n.mineBlocks(3)
	n.send(Request{To: &bob, Nonce: new(uint64(9))})
	check(t, n.SetStorage(eraser, word(0), word(0xabc)))
	var plain bytes.Buffer
	check(t, n.writeState(t.Context(), &plain, n.view(), true))
	return n, plain.Bytes()
}

func TestStateFilesAsToolsSaveThem(t *testing.T) {
	n, plain := sample(t)
	var members map[string]any
	check(t, json.Unmarshal(plain, &members))
	for name, data := range map[string][]byte{
		"sorted, indented, with a byte order mark and CRLF": bytes.ReplaceAll(slices.Concat([]byte("\ufeff"), must(json.MarshalIndent(members, "", "\t"))), []byte("\n"), []byte("\r\n")),
		"sorted, gzipped":             gzipped(must(json.MarshalIndent(members, "", "  "))),
		"hex, as PowerShell saves it": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(hexutil.Encode(gzipped(plain)) + "\r\n"))),
		"gzipped":                     gzipped(plain),
		"as cast rpc prints it":       fmt.Appendf(nil, "%q\n", hexutil.Encode(gzipped(plain))),
	} {
		path := filepath.Join(t.TempDir(), "saved")
		check(t, os.WriteFile(path, data, 0o644))
		sameLines(t, name, start(t, Config{LoadState: path}).describe(true), n.describe(true))
	}
}

func TestDamagedStateIsRefusedAndLeftAsItIs(t *testing.T) {
	n, plain := sample(t)
	replace := func(pattern, with string) []byte { return regexp.MustCompile(pattern).ReplaceAll(plain, []byte(with)) }
	foreign, before := must(os.ReadFile(anvilFile)), n.describe(true)
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"empty":                      {nil, "damaged"},
		"cut short":                  {plain[:len(plain)-2], "the file ends too soon"},
		"gzip cut short":             {gzipped(plain)[:200], "damaged"},
		"anvil's cut short":          {foreign[:len(foreign)/2], "damaged"},
		"other JSON":                 {[]byte(`{"name":"game"}`), "no accounts"},
		"a changed slot":             {replace(`0abc"`, `0abd"`), "checksum"},
		"a changed chain":            {replace(`("chain":\[\s".{40})....`, "${1}ZZZZ"), ": checksum: "},
		"a changed head":             {replace(`("head":".{40})....`, "${1}ZZZZ"), ": checksum: "},
		"a chain that is not base64": {replace(`("chain":\[\s".{40})....`, "${1}????"), ": chain.0: "},
		"bad hex":                    {[]byte(hexutil.Encode(gzipped(plain))[:99] + "?"), "invalid byte"},
		"a changed height":           {replace(`_number":5`, `_number":6`), "its last block is 5"},
		"a newer format":             {replace(`"tatami":2`, `"tatami":3`), "format version 3, newer than this release's 2"},
		"a null version":             {replace(`"tatami":2`, "\n\"tatami\":null"), "line 2: tatami: expected the format's version"},
		"no version":                 {replace(`"tatami":2,`, ""), "line 1: tatami: it is missing"},
		"a bad balance":              {replace(`"balance":"0x0"`, `"balance":"much"`), ".balance: "},
	} {
		wantError(t, n.LoadState(c.data), ErrInvalid, c.want)
		path := filepath.Join(t.TempDir(), "state.json")
		check(t, os.WriteFile(path, c.data, 0o644))
		wantError(t, errorOf(New(Config{State: path})), ErrInvalid, path)
		equal(t, name+": the file is as it was", bytes.Equal(must(os.ReadFile(path)), c.data), true)
	}
	sameLines(t, "after the refusals", n.describe(true), before)
	wantError(t, errorOf(New(Config{LoadState: "testdata/missing"})), os.ErrNotExist, "testdata/missing")
}

// FuzzLoadState gives a node any bytes as a state. With sealed they are instead
// the fuzzedChain inside one whose checksum fits, which chance would never find.
// A refusal must change nothing, and after a load the node must work.
func FuzzLoadState(f *testing.F) {
	_, plain := sample(f)
	own := must(format.ReadState(func() io.Reader { return bytes.NewReader(plain) }))
	content := fuzzedChain{Head: own.Head}
	check(f, own.Blocks(func(b format.Block) error {
		content.Blocks = append(content.Blocks, b)
		return nil
	}))
	f.Add(plain, false)
	f.Add(gzipped(plain), false)
	f.Add(must(rlp.EncodeToBytes(content)), true)
	f.Add([]byte(`{"block":{"number":"0x5","timestamp":"0x9","gas_limit":30000000,"basefee":7},"accounts":{}}`), false)
	var foreign map[string]any
	check(f, json.Unmarshal(must(os.ReadFile(anvilFile)), &foreign))
	foreign["accounts"] = map[string]any{} // so that more of the changes fall in its blocks
	f.Add(must(json.Marshal(foreign)), false)

	f.Fuzz(func(t *testing.T, data []byte, sealed bool) {
		if sealed {
			var c fuzzedChain
			if rlp.DecodeBytes(data, &c) != nil {
				return
			}
			data = c.seal(own.State)
		}
		n := start(t, Config{CallTimeout: time.Second})
		if before := n.view(); n.LoadState(data) != nil {
			equal(t, "view after a refusal", n.view(), before)
			return
		}
		for b, err := range n.BlocksWithTxs(t.Context(), 0, math.MaxUint64, false) {
			check(t, err)
			_ = n.TraceBlock(t.Context(), AtHash(b.Hash), noTracer)
		}
		must(n.FeeHistory(t.Context(), 100, Latest, []float64{50}))
		_, _ = n.Send(t.Context(), Request{From: bob, To: &recorder}) // the state may have left bob nothing
		n.mineBlocks(2)
		check(t, n.LoadState(must(n.DumpState(true))))
	})
}

type fuzzedChain struct {
	Blocks []format.Block
	Head   format.Head
}

// seal returns a state file with c in it. It links the blocks again, so that changes to their headers get past their hashes.
func (c fuzzedChain) seal(file format.State) []byte {
	for i, b := range c.Blocks {
		if file.Height++; b.Body != nil {
			if i > 0 {
				b.Body.Header.ParentHash = c.Blocks[i-1].Hash
			}
			c.Blocks[i].Hash, file.Height = b.Body.Header.Hash(), b.Body.Header.Number.Uint64()
		}
	}
	file.Head, file.Blocks = c.Head, func(visit func(format.Block) error) error {
		for _, b := range c.Blocks {
			must(0, visit(b))
		}
		return nil
	}
	var sealed bytes.Buffer
	must(0, file.Write(&sealed))
	return sealed.Bytes()
}
