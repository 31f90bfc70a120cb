package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
)

var (
	killCount = flag.Int("kills", 20, "how often TestKillsLoseNothing kills the node")
	loadSeed  = flag.Uint64("load-seed", 1, "the seed of TestKillsLoseNothing and TestSoak")
)

// withEachWindow runs a test with the default --history-window, and with one of a few blocks, which leaves all but those
// on disk. The test gets the flag.
func withEachWindow(t *testing.T, test func(t *testing.T, window string)) {
	t.Parallel()
	for name, size := range map[string]int{"default window": node.DefaultHistoryWindow, "small window": 40_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, fmt.Sprint("--history-window=", size))
		})
	}
}

// acknowledged is all that a node has told its clients is done.
type acknowledged struct {
	mu      sync.Mutex
	answers []answer
	sends   int
	cheats  uint64 // the last number that was stored in the stranger's slot 0
}

// answer is what a question must always get.
type answer struct {
	method string
	params []any
	result json.RawMessage
}

// send keeps the receipt, and the sender's balance in its block.
func (k *acknowledged) send(p *process, tx object) error {
	var receipt, balance json.RawMessage
	var fields struct{ TransactionHash, From, BlockNumber string }
	if err := p.client.CallContext(p.t.Context(), &receipt, "eth_sendTransactionSync", tx); err != nil {
		return err
	}
	if err := json.Unmarshal(receipt, &fields); err != nil {
		return err
	}
	err := p.client.CallContext(p.t.Context(), &balance, "eth_getBalance", fields.From, fields.BlockNumber)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.sends++
	k.answers = append(k.answers, answer{"eth_getTransactionReceipt", []any{fields.TransactionHash}, receipt})
	if err == nil {
		k.answers = append(k.answers, answer{"eth_getBalance", []any{fields.From, fields.BlockNumber}, balance})
	}
	return err
}

func (k *acknowledged) cheat(p *process) error {
	_, err := p.try("anvil_setStorageAt", stranger, 0, k.cheats+1)
	if err == nil {
		k.cheats++
	}
	return err
}

// check asks every question again, and for the last cheat.
func (k *acknowledged) check(p *process) {
	p.t.Helper()
	calls := make([]rpc.BatchElem, len(k.answers))
	for i, a := range k.answers {
		calls[i] = rpc.BatchElem{Method: a.method, Args: a.params, Result: new(json.RawMessage)}
	}
	for batch := range slices.Chunk(calls, 1000) {
		must(p.t, p.client.BatchCall(batch))
	}
	for i, call := range calls {
		if got := *call.Result.(*json.RawMessage); !bytes.Equal(got, k.answers[i].result) {
			p.t.Fatalf("%s of %v was\n%s\nand is now\n%s (%v)", call.Method, call.Args, k.answers[i].result, got, call.Error)
		}
	}
	stored := common.HexToHash(p.call("eth_getStorageAt", stranger, 0).(string)).Big().Uint64()
	if stored != k.cheats && stored != k.cheats+1 { // one more may have been under way
		p.t.Fatalf("cheat %d was acknowledged, but the slot holds %d", k.cheats, stored)
	}
	k.cheats = stored
}

// killUnderLoad has three clients send and one cheat, and kills the node while they are at it.
func killUnderLoad(a arena, k *acknowledged, random *rand.Rand) {
	sends, delay := random.IntN(12), time.Duration(random.IntN(3000))*time.Microsecond
	enough, sent := make(chan struct{}), make(chan struct{}, sends)
	var clients sync.WaitGroup
	work := func(step func() error) {
		clients.Go(func() {
			err := step()
			for err == nil {
				err = step()
			}
			select {
			case <-enough:
			default:
				a.t.Errorf("before the kill: %v", err)
			}
		})
	}
	work(func() error { return k.cheat(a.process) })
	for range 3 {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		work(func() error {
			defer func() {
				select {
				case sent <- struct{}{}:
				default:
				}
			}()
			return k.send(a.process, a.turn(own))
		})
	}
	until(a.t, "the sends", func() bool { return len(sent) == sends || a.t.Failed() })
	time.Sleep(delay)
	close(enough)
	a.stop(os.Kill)
	clients.Wait()
}

func TestKillsLoseNothing(t *testing.T) { withEachWindow(t, killsLoseNothing) }

func killsLoseNothing(t *testing.T, window string) {
	// Each window has its own moves and delays.
	random, dir := rand.New(rand.NewPCG(*loadSeed, uint64(crc32.ChecksumIEEE([]byte(window))))), t.TempDir()
	a, k := newArena(t, "--db", dir, window), new(acknowledged)
	for kill := 1; kill <= *killCount && !t.Failed(); kill++ {
		killUnderLoad(a, k, random)
		began := time.Now()
		a.process = startNode(t, "--example", "--db", dir, window)
		if kill%5 == 0 { // two more: of an idle node, and of one that is recovering
			startTime := time.Since(began)
			a.stop(os.Kill)
			starting := launch(t, nodeCommand("--example", "--db", dir, window))
			time.Sleep(time.Duration(random.Float64() * float64(startTime)))
			starting.stop(os.Kill)
			a.process = startNode(t, "--example", "--db", dir, window)
		}
		k.check(a.process)
		a.checkIndex()
	}
	t.Logf("%d kills under load; %d receipts and %d cheats acknowledged", *killCount, k.sends, k.cheats)
}

// The first start makes the store and deploys the game, in several steps.
func TestKillDuringTheFirstStart(t *testing.T) { withEachWindow(t, killDuringTheFirstStart) }

func killDuringTheFirstStart(t *testing.T, window string) {
	random, began := rand.New(rand.NewPCG(*loadSeed, 1)), time.Now()
	startNode(t, "--example", "--db", t.TempDir(), window).stop(os.Kill)
	startTime := time.Since(began)
	for range 1 + *killCount/10 {
		dir := t.TempDir()
		p := launch(t, nodeCommand("--example", "--db", dir, window))
		time.Sleep(time.Duration((0.5 + random.Float64()/2) * float64(startTime))) // the first half only loads the program
		p.stop(os.Kill)
		a := newArena(t, "--db", dir, window)
		a.checkIndex()
		a.stop(os.Interrupt)
	}
}

func TestKillDuringASaveLeavesTheLastWholeOne(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "state.json")
	p := startNode(t, "--state", file)
	p.call("anvil_setCode", stranger, make(hexutil.Bytes, 200_000))
	first := p.call("eth_getTransactionReceipt", p.send(object{"to": account1}))
	p.stop(os.Interrupt)

	files := func() int {
		entries, err := os.ReadDir(dir)
		must(t, err)
		return len(slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".tatami-lock" }))
	}
	// A save has a second file until it ends, so one that is left over shows that the kill fell inside a save.
	until(t, "a kill inside a save", func() bool {
		p = startNode(t, "--state", file, "--state-interval", "0.001", "--block-time", "0.01")
		for end := time.Now().Add(deadline); files() == 1 && time.Now().Before(end); {
			time.Sleep(100 * time.Microsecond)
		}
		p.stop(os.Kill)
		return files() > 1
	})
	p = startNode(t, "--state", file)
	equal(t, p.call("eth_getTransactionReceipt", first.(object)["transactionHash"]), first)
	equal(t, files(), 1)
}

func TestRestartGivesTheSameAnswers(t *testing.T) { withEachWindow(t, restartGivesTheSameAnswers) }

func restartGivesTheSameAnswers(t *testing.T, window string) {
	dir, file := t.TempDir(), filepath.Join(t.TempDir(), "state.json")
	a := newArena(t, "--db", dir, window, "--dump-state", file, "--preserve-historical-states")
	before := a.call("eth_blockNumber")
	a.call("anvil_setBalance", stranger, 5)
	a.call("evm_increaseTime", 1e8)
	move := a.succeeds(invocation(a.players[0], a.actions, "move(uint8)", uint64(2)))["transactionHash"]
	a.call("anvil_mine", 300)
	answers := func(p *process) []any {
		return []any{
			p.block("latest"), p.block("earliest"), p.block("0x20"), p.call("tatami_genesisLogs"),
			p.call("eth_getBalance", stranger, before), p.call("eth_getBalance", stranger, "0x20"),
			p.call("eth_getProof", genesis.World, []int{0}, before),
			p.call("eth_getLogs", object{"fromBlock": 0}),
			p.call("debug_traceTransaction", move, object{"tracer": "callTracer"}),
		}
	}
	want, last := answers(a.process), a.block("latest")["timestamp"].(string)

	second := launch(t, nodeCommand("--db", dir, window))
	if second.wait() == 0 || !strings.Contains(second.output(), "in use by another node") {
		t.Errorf("a second node on the store:\n%s", second.output())
	}
	a.stop(os.Interrupt)

	// Each block keeps its engine, and the chain its genesis, whatever the flags are now.
	for _, flags := range [][]string{{"--db", dir, window, "--engine", "evm", "--balance", "1"}, {"--load-state", file, window}} {
		a.process = startNode(t, flags...)
		equal(t, answers(a.process), want)
		a.succeeds(invocation(a.players[0], a.actions, "move(uint8)", uint64(2)))
		if now := a.block("latest")["timestamp"].(string); hexutil.MustDecodeUint64(now) < hexutil.MustDecodeUint64(last) {
			t.Errorf("%s: time went back from %s to %s", flags, last, now)
		}
		a.checkIndex()
	}
}

// A later release knows no Go for the twins that an earlier one stored. A byte more of code has the same effect.
func TestStoredWorldRunsWhenItsTwinsAreUnknown(t *testing.T) {
	t.Parallel()
	const classSlot = "0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc" // ERC-1967
	dir := t.TempDir()
	a := newArena(t, "--db", dir)
	move := invocation(a.players[0], a.actions, "move(uint8)", uint64(2))
	a.succeeds(move)
	native := a.succeeds(move)["gasUsed"].(string)
	twins := []common.Address{genesis.Executor, genesis.Base, a.actions}
	for _, base := range []common.Address{genesis.World, genesis.Rooms} {
		twins = append(twins, base, common.HexToAddress(a.call("eth_getStorageAt", base, classSlot).(string)))
	}
	for _, twin := range twins {
		a.call("anvil_setCode", twin, a.call("eth_getCode", twin).(string)+"00")
	}
	a.stop(os.Interrupt)

	a.process = startNode(t, "--db", dir)
	if bytecode := a.succeeds(move)["gasUsed"].(string); hexutil.MustDecodeUint64(bytecode) <= hexutil.MustDecodeUint64(native) {
		t.Errorf("the move took %s gas, and %s as Go: it did not run as bytecode", bytecode, native)
	}
	a.succeeds(a.message(a.players[0], "still here"))
	equal(t, a.record("Position", a.players[0]), []int{13, 10})
	a.checkIndex()
}

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
func TestFullDiskIsReportedAndDamagesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := startServer(t, exec.Command("sh", "-c", `ulimit -f 2000 && exec tatami --port 0 --example --db "$0"`, dir))
	a, k := enterArena(p).populated(), new(acknowledged)
	a.checkIndex()
	var err error
	for err == nil && k.sends < 100 {
		err = k.send(p, object{"from": account0, "to": stranger, "gas": 2_000_000, "data": make(hexutil.Bytes, 100_000)})
	}
	if err == nil || !strings.Contains(err.Error(), "cannot write to the store") || k.sends == 0 {
		t.Fatalf("after %d sends: %v", k.sends, err)
	}
	k.check(p)
	status, health, err := fetchFrom(t.Context(), p, http.MethodGet, "/health", "")
	if status != http.StatusServiceUnavailable || !bytes.Contains(health, []byte("file too large")) {
		t.Errorf("/health: %d %s (%v)", status, health, err)
	}
	p.stop(os.Interrupt)

	a.process = startNode(t, "--db", dir)
	k.check(a.process)
	a.succeeds(a.message(a.players[0], "room again"))
	a.checkIndex()
}
