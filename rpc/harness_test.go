package rpc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/gorilla/websocket"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
)

const (
	patience = time.Minute

	alice = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266"
	bob   = "0x70997970c51812dc3a010c7d01b50e0d17dc79c8"
	// stranger has no key and no funds.
	stranger = "0x00000000000000000000000000000000000000ff"

	// emitter stores the first word of its calldata in slot 0, and logs it as a topic.
	emitter = "0x00000000000000000000000000000000000c0de1"
	// reverter reverts with Error("nope").
	reverter = "0x00000000000000000000000000000000000c0de2"
	// spinner loops for ever.
	spinner = "0x00000000000000000000000000000000000c0de3"
	// reader returns slot 0, the block's number and its time.
	reader = "0x00000000000000000000000000000000000c0de4"
	// shouter logs 64 KiB.
	shouter = "0x00000000000000000000000000000000000c0de5"

	nope = "0x08c379a0" +
		"0000000000000000000000000000000000000000000000000000000000000020" +
		"0000000000000000000000000000000000000000000000000000000000000004" +
		"6e6f706500000000000000000000000000000000000000000000000000000000"
)

var contracts = map[string]string{
	emitter:  "0x5f35805f555f5fa100",
	reverter: "0x6064600a5f3960645ffd" + nope[2:],
	spinner:  "0x5b5f56",
	reader:   "0x5f545f52436020524260405260605ff3",
	shouter:  "0x620100005fa000",
}

type (
	object = map[string]any
	list   = []any
)

func word(n uint64) string { return fmt.Sprintf("0x%064x", n) }

// devnet is a real node behind a real listener on loopback.
type devnet struct {
	*testing.T
	node   *node.Node
	server *Server
	addr   string
	keys   []wallet.Account
}

func start(t *testing.T) *devnet { return startWith(t, node.Config{}, Config{}) }

func startWith(t *testing.T, chain node.Config, config Config) *devnet {
	t.Helper()
	d := &devnet{T: t, keys: must(wallet.Derive("", "", 2))}
	chain.Accounts, chain.Alloc = d.keys, types.GenesisAlloc{}
	for address, code := range contracts {
		chain.Alloc[common.HexToAddress(address)] = types.Account{Code: common.FromHex(code), Balance: new(big.Int)}
	}
	d.node = must(node.New(chain))
	d.server = must(New(d.node, config))
	d.addr = must(d.server.Listen("127.0.0.1:0")).String()
	t.Cleanup(func() {
		if err := d.server.Close(); err != nil {
			t.Error(err)
		}
		if err := d.node.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type message struct {
	ID     any
	Result any
	Error  *struct {
		Code    int
		Message string
		Data    any
	}
	Params struct {
		Subscription string
		Result       any
	}
}

func request(method string, params ...any) string {
	return string(must(json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})))
}

func decode[T any](data []byte) (v T) {
	if err := json.Unmarshal(data, &v); err != nil {
		panic(fmt.Sprintf("%v in %.200q", err, data))
	}
	return v
}

// fetch sends one HTTP request, with headers given as name, value, name, value.
func (d *devnet) fetch(method, path, body string, headers ...string) (int, http.Header, []byte) {
	r := must(http.NewRequestWithContext(d.Context(), method, "http://"+d.addr+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, must(io.ReadAll(response.Body))
}

func (d *devnet) post(body string) []byte {
	_, _, reply := d.fetch(http.MethodPost, "/", body)
	return reply
}

func (d *devnet) call(method string, params ...any) any {
	d.Helper()
	raw := d.post(request(method, params...))
	if !bytes.Contains(raw, []byte(`"result":`)) {
		d.Fatalf("%s: %.300s", method, raw)
	}
	return decode[message](raw).Result
}

// expect checks a call's result.
func (d *devnet) expect(want any, method string, params ...any) {
	d.Helper()
	d.match(method, d.call(method, params...), want)
}

// refused checks a call's error code, and a part of its message.
func (d *devnet) refused(code int, text, method string, params ...any) message {
	d.Helper()
	reply := decode[message](d.post(request(method, params...)))
	d.isError(reply, code, text)
	return reply
}

func (d *devnet) isError(reply message, code int, text string) {
	d.Helper()
	if reply.Error == nil {
		d.Fatalf("got %.200v, want error %d %q", reply.Result, code, text)
	}
	if reply.Error.Code != code || !strings.Contains(reply.Error.Message, text) {
		d.Errorf("got error %d %q, want %d %q", reply.Error.Code, reply.Error.Message, code, text)
	}
}

// match compares decoded JSON. An object may have more members than want names.
func (d *devnet) match(path string, got, want any) {
	d.Helper()
	switch want := want.(type) {
	case object:
		members, _ := got.(object)
		if members == nil || len(want) == 0 && len(members) > 0 {
			d.Errorf("%s = %v, want %v", path, got, want)
		}
		for key := range want {
			member, ok := members[key]
			if !ok {
				d.Errorf("%s lacks %s", path, key)
				continue
			}
			d.match(path+"."+key, member, want[key])
		}
	case list:
		items, ok := got.(list)
		if !ok || len(items) != len(want) {
			d.Errorf("%s = %v, want %v", path, got, want)
			return
		}
		for i := range want {
			d.match(fmt.Sprintf("%s[%d]", path, i), items[i], want[i])
		}
	default:
		if !reflect.DeepEqual(got, decode[any](must(json.Marshal(want)))) {
			d.Errorf("%s = %#v, want %#v", path, got, want)
		}
	}
}

func member(v any, key string) any { return v.(object)[key] }

func number(v any) uint64 { return hexutil.MustDecodeUint64(v.(string)) }

// emit sends a transaction that stores and logs n.
func (d *devnet) emit(n uint64) any {
	d.Helper()
	return d.call("eth_sendTransaction", object{"from": alice, "to": emitter, "data": word(n)})
}

func (d *devnet) latest(field string) any {
	d.Helper()
	return member(d.call("eth_getBlockByNumber", "latest", false), field)
}

func (d *devnet) stillMines() {
	d.Helper()
	d.expect(object{"status": "0x1"}, "eth_sendTransactionSync", object{"from": bob, "to": alice})
}

// sign signs for alice.
func (d *devnet) sign(tx types.TxData) string {
	signed := types.MustSignNewTx(d.keys[0].Key, types.LatestSignerForChainID(big.NewInt(node.DefaultChainID)), tx)
	return hexutil.Encode(must(signed.MarshalBinary()))
}

func (d *devnet) eventually(what string, holds func() bool) {
	d.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("gave up waiting until %s", what)
		}
	}
}

type socket struct {
	*websocket.Conn
	d *devnet
}

func (d *devnet) dial() socket {
	d.Helper()
	conn, response, err := websocket.DefaultDialer.Dial("ws://"+d.addr, nil)
	if err != nil {
		d.Fatal(err)
	}
	defer response.Body.Close()
	d.Cleanup(func() { conn.Close() })
	if err := conn.SetReadDeadline(time.Now().Add(patience)); err != nil {
		d.Fatal(err)
	}
	return socket{conn, d}
}

func (s socket) send(text string) {
	s.d.Helper()
	if err := s.WriteMessage(websocket.TextMessage, []byte(text)); err != nil {
		s.d.Fatal(err)
	}
}

func (s socket) receive() []byte {
	s.d.Helper()
	_, data, err := s.ReadMessage()
	if err != nil {
		s.d.Fatal(err)
	}
	return data
}

func (s socket) post(text string) []byte {
	s.d.Helper()
	s.send(text)
	return s.receive()
}

func (s socket) subscribe(params ...any) string {
	s.d.Helper()
	reply := s.post(request("eth_subscribe", params...))
	id, ok := decode[message](reply).Result.(string)
	if !ok {
		s.d.Fatalf("eth_subscribe: %s", reply)
	}
	return id
}

func (s socket) expect(want any) {
	s.d.Helper()
	s.d.match("notification", decode[message](s.receive()).Params.Result, want)
}
