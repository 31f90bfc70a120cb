package rpc

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/tatami/tatami/node"
)

func TestAccess(t *testing.T) {
	d := startWith(t, node.Config{}, Config{
		AllowOrigins: []string{"https://Game.example:443/"}, AllowHosts: []string{"devnet.example"}, Metrics: true,
	})
	d.server.Handle("/query", says("query"))
	for _, c := range []struct{ origin, host, flag string }{
		{},
		{origin: "http://localhost:5173"},
		{origin: "http://app.localhost"},
		{origin: "https://127.0.0.1:3000"},
		{origin: "http://[::1]:3000"},
		{origin: "chrome-extension://abcdefgh"},
		{origin: "moz-extension://1234"},
		{origin: "https://game.example"},
		{origin: "http://devnet.example:8545", host: "devnet.example:8545"},
		{host: "LOCALHOST:8545"},
		{host: "[::1]:8545"},
		{host: "0.0.0.0:8545"},
		{origin: "https://foreign.example", flag: "--allow-origin"},
		{origin: "http://game.example", flag: "--allow-origin"},
		{origin: "http://localhost.foreign.example", flag: "--allow-origin"},
		{origin: "http://127.0.0.1.foreign.example", flag: "--allow-origin"},
		{origin: "null", flag: "--allow-origin"},
		{host: "foreign.example", flag: "--allow-host"},
		{origin: "http://foreign.example:8545", host: "foreign.example:8545", flag: "--allow-host"},
	} {
		allowed, before := c.flag == "", d.node.Head().Number()
		for _, route := range [][2]string{{"POST", "/"}, {"POST", "/query"}, {"GET", "/health"}, {"GET", "/metrics"}} {
			status, header, body := d.fetch(route[0], route[1], request("evm_mine"), "Origin", c.origin, "Host", c.host)
			cors := header.Get("Access-Control-Allow-Origin")
			if allowed && (status != http.StatusOK || cors != c.origin) ||
				!allowed && (status != http.StatusForbidden || cors != "" || !strings.Contains(string(body), c.flag)) {
				t.Errorf("%+v on %s: status %d, CORS %q, %.100s", c, route, status, cors, body)
			}
		}
		if mined := d.node.Head().Number() > before; mined != allowed {
			t.Errorf("%+v: mined = %v", c, mined)
		}

		conn, response, err := websocket.DefaultDialer.Dial("ws://"+d.addr, http.Header{"Origin": {c.origin}, "Host": {c.host}})
		if (err == nil) != allowed {
			t.Fatalf("%+v on a WebSocket: %v", c, err)
		}
		response.Body.Close()
		if allowed {
			conn.Close()
		}
	}
}

func TestPreflight(t *testing.T) {
	d := startWith(t, node.Config{}, Config{AllowOrigins: []string{"*"}})
	status, header, _ := d.fetch("OPTIONS", "/", "", "Origin", "https://any.example",
		"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "content-type")
	if status != http.StatusNoContent || header.Get("Access-Control-Allow-Origin") != "https://any.example" ||
		header.Get("Access-Control-Allow-Headers") != "content-type" || !strings.Contains(header.Get("Access-Control-Allow-Methods"), "POST") {
		t.Errorf("status %d, headers %v", status, header)
	}
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]Config{
		"scheme://host":   {AllowOrigins: []string{"game.example"}},
		"*.game.example":  {AllowOrigins: []string{"https://*.game.example"}},
		"want a host":     {AllowHosts: []string{"http://game.example"}},
		"cannot be negat": {Limits: Limits{Batch: -1}},
	} {
		if _, err := New(nil, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", config, err, want)
		}
	}
}

func TestMetrics(t *testing.T) {
	if status, _, _ := start(t).fetch("GET", "/metrics", ""); status != http.StatusNotFound {
		t.Errorf("metrics that were not asked for: status %d", status)
	}
	d := startWith(t, node.Config{}, Config{Metrics: true})
	d.post("[" + request("evm_mine") + "," + request("evm_mine") + "," + request("made_up") + "]")
	d.dial().subscribe("newHeads")
	_, _, body := d.fetch("GET", "/metrics", "")
	for _, line := range []string{
		`tatami_rpc_calls_total{method="evm_mine",transport="http"} 2`,
		`tatami_rpc_calls_total{method="unknown",transport="http"} 1`,
		`tatami_rpc_calls_total{method="eth_subscribe",transport="ws"} 1`,
		`tatami_block_number 2`, `tatami_rpc_filters 1`, `tatami_pool_pending 0`,
	} {
		if !strings.Contains(string(body), "\n"+line+"\n") {
			t.Errorf("metrics lack %s", line)
		}
	}
}
