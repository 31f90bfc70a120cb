package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/gorilla/websocket"
)

// fetchFrom makes a request on a connection of its own, with headers given as name, value, name, value.
func fetchFrom(ctx context.Context, p *process, method, path, body string, headers ...string) (status int, reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, method, "http://"+p.address+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(r)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

// page returns the body of a route.
func (p *process) page(path string) string {
	p.t.Helper()
	_, body, err := fetchFrom(p.t.Context(), p, http.MethodGet, path, "")
	must(p.t, err)
	return strings.TrimSpace(string(body))
}

// metric reads one series from a node that was started with --metrics. A counter that is not there yet is zero.
func (p *process) metric(series string) int {
	p.t.Helper()
	return p.seriesIn(p.page("/metrics"), series)
}

func (p *process) seriesIn(page, series string) int {
	p.t.Helper()
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(page)
	if match == nil {
		return 0
	}
	value, err := strconv.ParseFloat(match[1], 64)
	must(p.t, err)
	return int(value)
}

// bareSocket opens a WebSocket, sends one message on it, and reads nothing.
func bareSocket(p *process, message string) *websocket.Conn {
	p.t.Helper()
	conn, response, err := websocket.DefaultDialer.Dial("ws://"+p.address, nil)
	must(p.t, err)
	must(p.t, errors.Join(response.Body.Close(), conn.WriteMessage(websocket.TextMessage, []byte(message))))
	return conn
}
