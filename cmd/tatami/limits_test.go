package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// Each flag reaches its limit: what is just within it is answered, and what is just past it is refused by name.
func TestLimitFlags(t *testing.T) {
	t.Parallel()
	call := func(method, params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":[` + params + `]}`
	}
	batch := func(n int, call string) string { return "[" + strings.Repeat(call+",", n-1) + call + "]" }
	fromAccount := `{"from":"` + account1 + `",`
	for _, c := range []struct {
		flag    string
		limit   int
		request func(n int) string
	}{
		{"--max-request-bytes", 1000, func(n int) string { return fmt.Sprintf("%-*s", n, call("eth_chainId", "")) }},
		{"--max-batch", 3, func(n int) string { return batch(n, call("eth_chainId", "")) }},
		{"--max-json-depth", 9, func(n int) string {
			return call("eth_call", `{"more":`+strings.Repeat("[", n-3)+strings.Repeat("]", n-3)+"}")
		}},
		{"--max-reply-bytes", 2000, func(n int) string { // each reply is `"0x7a69"`, and the one that passes the limit is sent
			return batch(n-2000+2000/8+1, call("eth_chainId", ""))
		}},
		{"--max-call-gas", 1_000_000, func(n int) string { // the code spins unless it starts with so much gas
			needed := 900_000 + (n-1_000_000)*100_000
			return call("eth_call", fmt.Sprintf(`{"gas":2000000,"data":"0x5a63%08x11600b57005b600b56"}`, needed))
		}},
		{"--max-logs", 2, func(n int) string {
			return "[" + call("eth_sendTransactionSync", fromAccount+`"data":"0x`+strings.Repeat("5f5fa0", n)+`"}`) + "," + call("eth_getLogs", "{}") + "]"
		}},
		{"--max-filters", 1, func(int) string { return call("eth_newBlockFilter", "") }},
		{"--max-pool", 1, func(n int) string {
			return call("eth_sendTransaction", fromAccount+fmt.Sprintf(`"to":"%s","nonce":%d}`, stranger, n))
		}},
	} {
		t.Run(c.flag, func(t *testing.T) {
			t.Parallel()
			p := startNode(t, c.flag, fmt.Sprint(c.limit))
			for n, want := range []string{`"result"`, c.flag} {
				_, reply, err := fetchFrom(t.Context(), p, http.MethodPost, "/", c.request(c.limit+n))
				must(t, err)
				if text := string(reply); !strings.Contains(text, want) || strings.Contains(text, `"error"`) != (n == 1) {
					t.Errorf("at %d: %.300s", c.limit+n, text)
				}
			}
			hash := p.send(object{"to": stranger, "gas": 21_000})
			equal(t, p.block("latest")["transactions"], []any{hash})
		})
	}
}

func TestIndexLimitFlags(t *testing.T) {
	t.Parallel()
	query := func(text string) string { return `{"query":"` + text + `"}` }
	count := func(to int) string {
		return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT %d) SELECT i FROM n", to)
	}
	for _, c := range []struct{ flag, limit, path, within, past string }{
		{"--max-graphql-bytes", "13", "/graphql", query("{world{name}}"), query("{world{name} }")},
		{"--max-graphql-depth", "2", "/graphql", query("{models{totalCount}}"), query("{models{edges{cursor}}}")},
		{"--max-graphql-cost", "2", "/graphql", query("{world{name}}"), query("{world{name address}}")},
		{"--max-page-size", "20", "/graphql", query("{models(first:20){edges{cursor}}}"), query("{models(first:21){edges{cursor}}}")},
		{"--max-sql-rows", "3", "/sql", count(3), count(4)},
	} {
		t.Run(c.flag, func(t *testing.T) {
			t.Parallel()
			p := startNode(t, c.flag, c.limit)
			for body, refused := range map[string]bool{c.within: false, c.past: true} {
				_, reply, err := fetchFrom(t.Context(), p, http.MethodPost, c.path, body)
				must(t, err)
				if text := string(reply); strings.Contains(text, c.flag) != refused || strings.Contains(text, `"errors"`) != refused {
					t.Errorf("%s: %.300s", body, text)
				}
			}
			hash := p.send(object{"to": stranger, "gas": 21_000})
			equal(t, p.block("latest")["transactions"], []any{hash})
		})
	}
}

func TestSQLTimeFlag(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--max-sql-time", "200ms")
	until(t, "a short query to end in time", func() bool { // a busy machine may hold one up
		return p.page("/sql?query=SELECT+1+a") == `[{"a":1}]`
	})
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
	contains(t, p.page("/sql?query="+url.QueryEscape(endless)), `"errors"`, "--max-sql-time")
	hash := p.send(object{"to": stranger, "gas": 21_000})
	equal(t, p.block("latest")["transactions"], []any{hash})
}

func TestCallTimeFlag(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--max-call-time", "20ms", "--max-call-gas", fmt.Sprint(1<<60))
	p.refuses("20ms (limit --max-call-time)", "eth_call", object{"data": "0x5b5f56", "gas": quantity(1 << 60)})
	hash := p.send(object{"to": stranger, "gas": 21_000})
	equal(t, p.block("latest")["transactions"], []any{hash})
}
