package rpc

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	gethrpc "github.com/ethereum/go-ethereum/rpc"
)

func TestProtocol(t *testing.T) {
	d := start(t)
	// One socket serves every case: no bad message may cost it its connection.
	for _, post := range []func(string) []byte{d.post, d.dial().post} {
		for _, c := range []struct {
			body string
			code int
			text string
		}{
			{`{"jsonrpc":"2.0","id":1,"method":`, -32700, "parse error"},
			{``, -32700, "parse error"},
			{`{"jsonrpc":"2.0","id":1,"method":"eth_chainId"} x`, -32700, "parse error"},
			{`7`, -32600, "invalid request"},
			{`[]`, -32600, "empty batch"},
			{request("eth_nothing"), -32601, "the method eth_nothing does not exist/is not available"},
			{request("eth_getBalance"), -32602, "missing value"},
			{request("eth_getBalance", "0x12"), -32602, "invalid argument 0"},
			{request("eth_call", "0x12"), -32602, "a transaction must be an object"},
		} {
			d.isError(decode[message](post(c.body)), c.code, c.text)
		}
		for _, params := range []string{``, `,"params":null`, `,"params":[]`} {
			d.match("reply", decode[any](post(`{"jsonrpc":"2.0","id":"a","method":"eth_chainId"`+params+`}`)), object{"id": "a", "result": "0x7a69"})
		}
		batch := "[" + request("eth_chainId") + `,42,` + request("eth_nothing") + "," + request("eth_blockNumber") + "]"
		d.match("batch", decode[any](post(batch)), list{
			object{"result": "0x7a69"}, object{"error": object{"code": -32600}}, object{"error": object{"code": -32601}}, object{"result": "0x0"},
		})
	}
}

// ipc starts listening on a socket whose path is short enough for every system.
func (d *devnet) ipc() string {
	d.Helper()
	if runtime.GOOS == "windows" {
		d.Skip("the test dials a Unix socket")
	}
	dir := must(os.MkdirTemp("", "ipc"))
	d.Cleanup(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "s")
	if err := d.server.ListenIPC(path); err != nil {
		d.Fatal(err)
	}
	return path
}

// exchange writes to an IPC socket, and reads one reply.
func exchange(path, text string) []byte { return exchangeThen(path, text, func(*net.UnixConn) {}) }

// netcat is exchange for a client that ends its input before it reads. The server gives such a call only a second.
func netcat(path, text string) []byte {
	return exchangeThen(path, text, func(conn *net.UnixConn) { _ = conn.CloseWrite() })
}

func exchangeThen(path, text string, written func(*net.UnixConn)) []byte {
	conn := must(net.DialUnix("unix", nil, &net.UnixAddr{Name: path}))
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.WriteString(conn, text) // a refusal may come before the end is written
	written(conn)
	return must(bufio.NewReader(conn).ReadBytes('\n'))
}

func TestIPC(t *testing.T) {
	d := start(t)
	path := d.ipc()
	client := must(gethrpc.DialIPC(t.Context(), path))
	defer client.Close()
	heads := make(chan object, 1)
	must(client.EthSubscribe(t.Context(), heads, "newHeads"))
	if err := client.Call(nil, "evm_mine"); err != nil {
		t.Fatal(err)
	}
	d.match("head", <-heads, object{"number": "0x1"})
	d.match("reply", decode[message](netcat(path, request("eth_blockNumber"))).Result, "0x1")
	d.isError(decode[message](netcat(path, `{"id":}`)), -32700, "parse error")

	other := start(t)
	if err := other.server.ListenIPC(path); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second node on the same path: %v", err)
	}
	if err := other.server.ListenIPC(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), "not a socket") {
		t.Errorf("a path that is no socket: %v", err)
	}
	if err := d.server.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); !os.IsNotExist(err) {
		t.Errorf("Close left the socket behind: %v", err)
	}

	stale := must(net.ListenUnix("unix", &net.UnixAddr{Name: path}))
	stale.SetUnlinkOnClose(false)
	stale.Close()
	if err := other.server.ListenIPC(path); err != nil {
		t.Errorf("a socket left by a killed node: %v", err)
	}
}

func says(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(w, io.MultiReader(strings.NewReader(text), r.Body))
	})
}

func TestRoutes(t *testing.T) {
	d := start(t)
	d.server.Handle("GET /app.js", says("page"))
	d.server.Handle("/query", says("query "))
	for _, c := range []struct{ method, path, body, want string }{
		{"GET", "/app.js", "", "page"},
		{"POST", "/query", "text", "query text"},
		{"POST", "/", request("net_version"), `{"jsonrpc":"2.0","id":1,"result":"31337"}`},
		{"GET", "/health", "", `{"status":"ok","chainId":31337,"blockNumber":0}` + "\n"},
	} {
		if _, _, got := d.fetch(c.method, c.path, c.body); string(got) != c.want {
			t.Errorf("%s %s = %q, want %q", c.method, c.path, got, c.want)
		}
	}
	d.match("socket", decode[message](d.dial().post(request("net_version"))).Result, "31337")
}

func TestServerWithoutANode(t *testing.T) {
	server := must(New(nil, Config{Metrics: true}))
	defer server.Close()
	server.Handle("/query", says("query"))
	d := &devnet{T: t, addr: must(server.Listen("127.0.0.1:0")).String()}
	for _, c := range []struct {
		method, path, origin string
		want                 int
	}{
		{"POST", "/", "", 404}, {"GET", "/health", "", 200}, {"GET", "/metrics", "", 200},
		{"POST", "/query", "", 200}, {"POST", "/query", "https://foreign.example", 403},
	} {
		if got, _, _ := d.fetch(c.method, c.path, "", "Origin", c.origin); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestCloseEndsEverything(t *testing.T) {
	d := start(t)
	ws, client := d.dial(), d.server.Client()
	ws.subscribe("newHeads")
	d.call("eth_newBlockFilter")
	d.call("evm_setAutomine", false)
	ws.send(request("eth_sendTransactionSync", object{"to": bob}, 3_600_000))
	d.eventually("the send waits", func() bool { return d.node.Info().Pending == 1 })

	if err := d.server.Close(); err != nil {
		t.Fatal(err)
	}
	if n := d.node.Info().Subscribers; n != 0 {
		t.Errorf("%d feeds are still open", n)
	}
	if err := client.Call(nil, "eth_chainId"); err == nil {
		t.Error("the in-process client still works")
	}
	if _, err := d.server.Listen("127.0.0.1:0"); err == nil {
		t.Error("a closed server began to listen")
	}
}
