package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tatami/tatami/internal/remote/remotetest"
)

func TestIndexAndEventsThroughAProvider(t *testing.T) {
	t.Parallel()
	const key = "0123456789abcdef"
	node := startNode(t, "--example")
	node.runClient(0, "execute", "actions", "spawn")
	provider := remotetest.Start("http://" + node.address)
	t.Cleanup(provider.Close)
	events := launch(t, exec.Command("tatami", "events", "Moved", "--follow", "--rpc-url", provider.URL+"/"+key))
	command := exec.Command("tatami", "index", "--rpc-url", provider.URL+"/"+key, "--port", "0", "--poll", "1h", "--metrics")
	command.Env = append(command.Environ(), "TEST_RELEASE=v9.8.7")
	index := startServer(t, command)
	until(t, "readiness", func() bool { return strings.Contains(index.page("/ready"), `"ready"`) })

	for _, direction := range []string{"Up", "Left"} {
		provider.Set(remotetest.Every(7, remotetest.Fail(http.StatusBadGateway)), remotetest.On("eth_getLogs", remotetest.First(3, remotetest.Behind(2))))
		node.runClient(0, "execute", "actions", "move", direction)
		events.await(regexp.MustCompile(direction + `\)\n`))
	}
	events.stop(os.Interrupt)
	equal(t, strings.Count(events.output(), "actions.Moved("), 2)
	until(t, "the moves", func() bool { return index.page(`/sql?query=SELECT+remaining+FROM+Moves`) == `[{"remaining":8}]` })
	head := node.block("latest")
	var height int
	_, err := fmt.Sscan(head["number"].(string), &height)
	must(t, err)
	until(t, "readiness again", func() bool {
		return index.page("/ready") == fmt.Sprintf(`{"status":"ready","blockNumber":%d,"chainHead":%[1]d,"writer":true}`, height)
	})
	equal(t, strings.Contains(index.page("/metrics"), fmt.Sprintf("\ntatami_index_block_number %d\n", height)), true)

	// The explorer's calls are only reads, and say nothing of the provider.
	provider.Set()
	equal(t, strings.Contains(index.page("/"), "explorer.js"), true)
	equal(t, index.call("tatami_info").(object)["version"], "v9.8.7") // its own, and not that of the node
	equal(t, index.call("eth_getBlockByHash", head["hash"], false), head)
	for _, method := range []string{"eth_sendTransaction", "eth_sendRawTransaction", "eth_getLogs", "anvil_mine", "debug_traceTransaction"} {
		index.refuses("only the calls that its explorer needs", method, object{})
	}
	index.refuses("only the world and its systems", "eth_call", object{"to": stranger}, "latest")
	provider.Set(remotetest.Each(func(remotetest.Call) *remotetest.Reply {
		return &remotetest.Reply{Error: &remotetest.Error{Code: -32000, Message: "see " + provider.URL}}
	}))
	_, err = index.try("eth_getBlockByNumber", "0x1", false)
	equal(t, fmt.Sprint(err), "the chain refused the call")
	equal(t, strings.HasPrefix(index.page("/ready"), `{"status":"behind"`), true)
	equal(t, index.page("/health"), `{"status":"ok"}`)
	equal(t, strings.Contains(index.output(), key), false)
}

func TestRightsAreListedWholeThroughAReplicaThatLags(t *testing.T) {
	t.Parallel()
	node := startNode(t, "--example")
	node.runClient(0, "auth", "grant", "writer", "Position", stranger)
	provider := node.behind(remotetest.On("eth_getLogs", remotetest.First(1, remotetest.Behind(1))))
	equal(t, node.inFolder(t.TempDir(), provider.URL)(0, "auth", "list"), node.inFolder(t.TempDir(), "http://"+node.address)(0, "auth", "list"))
}
