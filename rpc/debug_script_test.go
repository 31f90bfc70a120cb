package rpc

import (
	"strings"
	"testing"
	"time"

	"github.com/tatami/tatami/node"
)

// script is the options of a JavaScript tracer with these members. Where they name one twice, theirs wins.
func script(members string) object {
	return object{"tracer": "{fault() {}, result() {}, " + members + "}"}
}

func TestJavaScriptTracers(t *testing.T) {
	d := start(t)
	hash := d.emit(7)
	d.expect(object{"stored": "7", "now": word(7), "hash": hash}, "debug_traceTransaction", hash, script(`
		step(log) { if (log.op.toString() == "SSTORE") this.stored = log.stack.peek(1).toString() },
		result(ctx, db) { return {stored: this.stored, now: toHex(db.getState(ctx.to, toWord("0"))), hash: toHex(ctx.txHash)} }`))
	d.expect(list{"CALL " + reverter, "fault", "execution reverted"}, "debug_traceCall", object{"data": calling(reverter)}, nil, script(`
		seen: [], fault() { this.seen.push("fault") }, result() { return this.seen },
		enter(frame) { this.seen.push(frame.getType() + " " + toHex(frame.getTo())) }, exit(end) { this.seen.push(end.getError()) }`))

	configured := script(`setup(text) { this.config = JSON.parse(text) }, result() { return this.config }`)
	configured["tracerConfig"] = object{"word": "畳 🀄 \"<"}
	d.expect(list{object{"result": configured["tracerConfig"]}}, "debug_traceBlockByNumber", "latest", configured)

	d.expect(nil, "debug_traceTransaction", hash, script(""))
	d.expect(list{"0x0000", "0x0102", true, "--a", "1+1"}, "debug_traceTransaction", hash, script(
		`result() { return [toHex(new Uint8Array(2)), toHex(Uint8Array.from([1, 2])), toWord("1") instanceof Uint8Array, "a".padStart(3, "-"), Array(2).fill(1).join("+")] }`))
	d.expect(1, "debug_traceTransaction", hash, object{"tracer": "{fault() {}, result() { return 1 }} // a last comment"})
	d.expect(9, "debug_traceTransaction", hash, object{"tracer": "opcountTracer"})
	inner := script(`result() { return 5 }`)["tracer"].(string)
	d.expect(object{inner: 5, "callTracer": object{"to": emitter}}, "debug_traceTransaction", hash,
		object{"tracer": "muxTracer", "tracerConfig": object{inner: nil, "callTracer": object{}}})
}

func TestMistakesInJavaScriptAreNamed(t *testing.T) {
	d := start(t)
	hash := d.emit(1)
	d.refused(codeInvalid, "cannot be loaded: SyntaxError", "debug_traceTransaction", hash, object{"tracer": "{result"})
	d.refused(codeInvalid, "needs the functions result and fault", "debug_traceTransaction", hash, object{"tracer": "{}"})
	d.refused(codeInvalid, "both enter and exit", "debug_traceTransaction", hash, script("enter() {}"))
	d.refused(codeServer, "missing is not defined", "debug_traceTransaction", hash, script("step() { missing() }"))
	d.refused(codeServer, "circular", "debug_traceTransaction", hash, script("result() { return this.me = this }"))
}

func TestEndlessJavaScriptEnds(t *testing.T) {
	d := startWith(t, node.Config{CallTimeout: 100 * time.Millisecond}, Config{})
	call := object{"data": calling(reverter)}
	const loop = "for (;;) try { for (;;); } catch (e) {}"
	for _, members := range []string{
		"top: (function () { LOOP })()", "get step() { LOOP }", "setup() { LOOP }", "step() { LOOP }", "fault() { LOOP }",
		"enter() { LOOP }, exit() {}", "result() { LOOP }", "result() { return {toJSON() { LOOP }} }",
	} {
		d.refused(codeServer, "--max-call-time", "debug_traceCall", call, nil, script(strings.ReplaceAll(members, "LOOP", loop)))
	}
	inMux := object{"tracer": "muxTracer", "tracerConfig": object{script("setup() { " + loop + " }")["tracer"].(string): nil}}
	d.refused(codeServer, "--max-call-time", "debug_traceCall", call, nil, inMux)

	d = startWith(t, node.Config{CallTimeout: patience}, Config{})
	hurried := script("result() { " + loop + " }")
	hurried["timeout"] = "10ms"
	d.refused(codeServer, "its own timeout of 10ms", "debug_traceCall", call, nil, hurried)
	d.stillMines()
}

func TestHugeJavaScriptEnds(t *testing.T) {
	d := startWith(t, node.Config{CallTimeout: patience}, Config{Limits: Limits{ReplyBytes: 10_000}})
	const tooLarge = "larger than 10000 bytes (limit --max-reply-bytes)"
	cases := map[string]string{
		`return "x".repeat(10000)`:                                      tooLarge,
		`return "x".repeat(1e12)`:                                       tooLarge,
		`return "x".padEnd(1e12)`:                                       tooLarge,
		`return new Uint8Array(1e12)`:                                   tooLarge,
		`return Array(1e9).join("x")`:                                   tooLarge,
		`return Array(1e9).fill(0)`:                                     tooLarge,
		`var a = []; a[1e9] = 1; return a`:                              tooLarge,
		`var a = []; for (var i = 0; i < 99; i++) a = [a, a]; return a`: tooLarge,
		`for (var a = []; ; ) a.push(new ArrayBuffer(1e5))`:             "memory grew by more than",
		`(function deeper() { deeper() })()`:                            "nest too deeply",
		`(function deeper() { [0].forEach(deeper) })()`:                 "nest too deeply",
	}
	for body, want := range cases {
		d.refused(codeServer, want, "debug_traceCall", object{"to": reader}, nil, script("result() { "+body+" }"))
	}
	d.stillMines()
}

func TestJavaScriptCannotChangeTheChain(t *testing.T) {
	d := start(t)
	hash := d.emit(7)
	d.call("debug_traceTransaction", hash, script(`
		step(log) { log.contract.getInput().fill(1) },
		result(ctx, db) { ctx.input.fill(2); db.getCode(ctx.to).reverse() }`))
	d.expect(contracts[emitter], "eth_getCode", emitter)
	d.expect(object{"input": word(7)}, "eth_getTransactionByHash", hash)
}
