package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// request is a whole HTTP request, made before the clock starts.
type request []byte

func newRequest(method string, params ...any) request {
	body, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": append([]any{}, params...)})
	if err != nil {
		panic(err)
	}
	return fmt.Appendf(nil, "POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

// reply is the body of a response, decoded after the clock stops.
type reply []byte

func (r reply) decode(result any) error {
	var message struct{ Result, Error json.RawMessage }
	if err := json.Unmarshal(r, &message); err != nil || message.Error != nil {
		return fmt.Errorf("it answered %.300s", []byte(r))
	}
	if message.Result == nil { // how some nodes answer null
		message.Result = json.RawMessage("null")
	}
	return json.Unmarshal(message.Result, result)
}

// is checks the result, as JSON text.
func (r reply) is(want string) error {
	var got json.RawMessage
	if err := r.decode(&got); err != nil {
		return err
	}
	if string(got) != want {
		return fmt.Errorf("it answered %.300s, and the right answer is %s", got, want)
	}
	return nil
}

// connection is one kept-alive HTTP connection. It does without http.Client, whose goroutines would cost about as
// much as the quickest requests do.
type connection struct {
	conn   net.Conn
	reader *bufio.Reader
}

func dial(address string) (*connection, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &connection{conn, bufio.NewReaderSize(conn, 1<<16)}, nil
}

func (c *connection) close() error { return c.conn.Close() }

func (c *connection) do(r request) (reply, error) {
	if _, err := c.conn.Write(r); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	return body, errors.Join(err, response.Body.Close())
}

// call makes a request and decodes its result, unless result is nil.
func (c *connection) call(result any, method string, params ...any) error {
	answer, err := c.do(newRequest(method, params...))
	if result == nil {
		result = new(json.RawMessage)
	}
	if err == nil {
		err = answer.decode(result)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

// expect makes a request and checks its result, as JSON text.
func (c *connection) expect(want, method string, params ...any) error {
	answer, err := c.do(newRequest(method, params...))
	if err == nil {
		err = answer.is(want)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

// send submits a transaction, and checks that the node took it.
func (c *connection) send(tx transaction) error {
	answer, err := c.do(tx.send)
	if err == nil && !bytes.Contains(answer, tx.hash) {
		err = fmt.Errorf("it answered a transaction with %.300s", []byte(answer))
	}
	return err
}

// transact sends a transaction, and returns its receipt.
func (c *connection) transact(tx transaction) (reply, error) {
	if err := c.send(tx); err != nil {
		return nil, err
	}
	return c.awaitReceipt(tx.receipt)
}

// awaitReceipt asks for a receipt until there is one: anvil mines after it answers a send.
func (c *connection) awaitReceipt(ask request) (reply, error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if receipt, err := c.do(ask); err != nil || !bytes.Contains(receipt, []byte(`"result":null`)) {
			return receipt, err
		}
	}
	return nil, errors.New("a transaction has no receipt after a minute")
}
