package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestClientCommands runs each transcript against a node of its own that has the example game. The transcript's
// first line may give the node more flags.
func TestClientCommands(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/client/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatal("no transcripts:", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			script, err := os.ReadFile(file)
			must(t, err)
			flags := []string{"--example"}
			if match := regexp.MustCompile(`^# node: (.*)`).FindSubmatch(script); match != nil {
				flags = append(flags, strings.Fields(string(match[1]))...)
			}
			p := startNode(t, flags...)
			public := publicChain(t, p)
			testscript.Run(t, testscript.Params{Files: []string{file}, RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
				env.Vars = append(env.Vars, "TATAMI_RPC_URL=http://"+p.address, "PUBLIC="+public, "ALICE="+account0, "BOB="+account1)
				return nil
			}})
		})
	}
}

// publicChain serves a node as a public chain's would be served: without the methods of a dev node.
func publicChain(t *testing.T, p *process) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: p.address})
	devOnly := regexp.MustCompile(`"(tatami_\w+|web3_clientVersion|eth_accounts|eth_signTransaction)"`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		body = devOnly.ReplaceAll(body, []byte(`"no_suchMethod"`))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// clientCommand prepares a client command for this node, untouched by the developer's own environment.
func (p *process) clientCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("tatami", args...)
	cmd.Dir = p.t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE"), "TATAMI_RPC_URL=http://" + p.address}
	return cmd
}

// runClient runs a client command, which must end with the given exit code, and returns all that it printed.
func (p *process) runClient(code int, args ...string) string {
	p.t.Helper()
	return p.inFolder(p.t.TempDir(), "http://"+p.address)(code, args...)
}

func TestTheNodeDecodesWorldSystemAndRoomCalls(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--example")
	p.runClient(1, "execute", "actions", "move", "Up", "--gas-limit", "500000")
	p.runClient(0, "room", "create")
	p.runClient(1, "room", "send", "0", "--to", "0", "string:\x1b[2J", "int8:-1", "--gas-limit", "500000")
	p.runClient(0, "model", "set", "Position", account1, "1", "2")
	p.runClient(1, "room", "send", "0", "--to", "0", "string:"+strings.Repeat("x", 1000), "--gas-limit", "500000")
	lines := p.report()
	for block, want := range map[int]string{
		1:  "creates 0xc25f2a29131f9dB576aB7Cc7020161F449CB87b8 by CREATE2  ok",
		4:  "world.registerModel(class: 0xc25f2a29131f9dB576aB7Cc7020161F449CB87b8) for Position  ok",
		7:  `world.grantWriter(modelName: "Position", account: 0x`,
		10: "actions.move(direction: Up)  REVERTED: no moves left  gas",
		12: `rooms.sendMessage(room: 0, to: [0], message: ("\x1b[2J", -1), types: [99, 1])  REVERTED: NotMember(room: 0, player: ` + account0 + ")",
		13: `world.setEntity(modelName: "Position", keys: {player: ` + account1 + "}, values: {vec: {x: 1, y: 2}})  ok",
		14: "xxx…  REVERTED: NotMember",
	} {
		if !strings.Contains(lines[block-1], want) {
			t.Errorf("block %d is reported as\n%s\nwhich lacks\n%s", block, lines[block-1], want)
		}
	}
}

func TestAContractsTextStaysOnOneLine(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--example")
	system := strings.TrimSpace(p.runClient(0, "call", "world", "systemAddress", "actions"))
	p.call("anvil_setCode", strings.TrimSpace(p.runClient(0, "call", "world", "systemClass", system)), revertWithInput)
	p.runClient(0, "execute", "world", "describeSystem", system, "actions", `[{"name":"Error","inputs":[{"type":"string"}]},{"name":"a\nb"}]`)
	equal(t, p.runClient(1, "call", "actions", "Error", "no\nok\x1b[2J"), `tatami: reverted: no\nok\x1b[2J`+"\n")
	equal(t, p.runClient(1, "call", "actions", "c"), `tatami: no function "c": there are Error, a\nb`+"\n")
}

func TestAProvidersRefusalKeepsItsURLSecret(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !bytes.Contains(body, []byte("eth_chainId")) {
			http.Error(w, "no such key: "+r.URL.Path, http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"result":"0x1"}`)
	}))
	defer server.Close()
	p := &process{t: t, address: server.Listener.Addr().String() + "/secret-key"}
	if output := p.runClient(1, "model", "list", "--json"); strings.Contains(output, "secret") || !strings.Contains(output, "the provider at "+server.URL+" failed") {
		t.Error(output)
	}
}

func TestTheExampleIsDeployedOnceUnderAnyMining(t *testing.T) {
	t.Parallel()
	flags := []string{"--example", "--no-mining", "--db", t.TempDir()}
	p := startNode(t, flags...)
	if !strings.Contains(p.output(), "Example game:    tatami execute actions spawn\n") {
		t.Errorf("the banner does not show the game:\n%s", p.output())
	}
	// A command waits for its receipt for as long as it may, and says what it is waiting for.
	if output := p.runClient(1, "execute", "actions", "spawn", "--timeout", "1ns"); !strings.Contains(output, "--timeout of 1ns passed") {
		t.Error(output)
	}
	spawn := launch(t, p.clientCommand("execute", "actions", "spawn"))
	until(t, "the transaction", func() bool { return p.call("txpool_status").(object)["pending"] == "0x1" })
	spawn.await(regexp.MustCompile(`waiting for transaction 0x`))
	p.call("evm_mine")
	equal(t, spawn.wait(), 0)

	p.call("evm_setAutomine", true)
	p.runClient(0, "auth", "revoke", "writer", "Moves", "actions")
	height := p.call("eth_blockNumber")
	p.stop(os.Interrupt)
	p = startNode(t, flags...)
	equal(t, p.call("eth_blockNumber"), height)
	equal(t, p.runClient(0, "auth", "check", "writer", "Moves", "actions"), "false\n")
}

func TestFollowingEventsThroughARevert(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--example")
	p.runClient(0, "execute", "actions", "spawn")
	p.runClient(0, "execute", "actions", "move", "Up")
	follower := launch(t, p.clientCommand("events", "Moved", "--follow"))
	follower.await(regexp.MustCompile(`Up\)\n`))
	snapshot := p.call("evm_snapshot")
	p.runClient(0, "execute", "actions", "move", "Left")
	follower.await(regexp.MustCompile(`Left\)\n`))
	p.call("evm_revert", snapshot)
	p.runClient(0, "execute", "actions", "move", "Down")
	follower.await(regexp.MustCompile(`Down\)\n`))
	follower.stop(os.Interrupt)
	equal(t, strings.Split(strings.ReplaceAll(follower.output(), "actions.Moved(player: "+account0+", direction: ", "("), "\n"), []string{
		"block 11  (Up)", "block 12  (Left)", "the chain was rewound: showing it again from block 12", "block 12  (Down)", "",
	})
}
