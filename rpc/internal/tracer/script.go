package tracer

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/tracers"
	"github.com/ethereum/go-ethereum/params"
)

// maxScriptDepth bounds the nesting of a script's calls. It leaves two for each level of the EVM's 1024.
const maxScriptDepth = 2048

// scriptShell is the tracer that go-ethereum is given in place of a client's script.
//
// go-ethereum can stop JavaScript between two of its steps, once it has made the tracer. But it runs the script's
// top level and its setup before then, it encodes the result in one step, and it does not limit recursion. So the
// shell's result function is called three times:
//
//  1. It throws an object while being encoded, which is the only way to reach the engine: see limitEngine.
//  2. It loads the script, and says whether that has a step function.
//  3. It encodes the script's result, value by value.
//
// The shell also checks the size that is asked of the built-in functions which would allocate it all in one step.
const scriptShell = `(function (source, resultBytes, memoryBytes, tooLarge) {
	var tracer, config, thrown = {}, global = (0, eval)("this"), stringify = JSON.stringify;

	function allocate(bytes) {
		if (bytes > memoryBytes) throw new RangeError(tooLarge);
	}
	function guardMethod(owner, name, bytes) {
		var original = owner.prototype[name];
		owner.prototype[name] = function (first) {
			allocate(bytes(this, first));
			return original.apply(this, arguments);
		};
	}
	function guardConstructor(name) {
		var original = global[name];
		global[name] = function (length) {
			if (typeof length === "number") allocate(length * (original.BYTES_PER_ELEMENT || 1));
			return Reflect.construct(original, arguments);
		};
		global[name].prototype = original.prototype;
		Object.setPrototypeOf(global[name], original);
	}

	function load() {
		thrown.limitEngine();
		guardMethod(String, "repeat", function (text, count) { return text.length * count; });
		guardMethod(String, "padStart", function (_text, length) { return length; });
		guardMethod(String, "padEnd", function (_text, length) { return length; });
		guardMethod(Array, "fill", function (array) { return 16 * array.length; });
		guardMethod(Array, "join", function (array, glue) { return array.length * (String(glue).length || 1); });
		guardConstructor("ArrayBuffer");
		"Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64".split(" ").forEach(function (kind) {
			guardConstructor(kind + "Array");
		});

		tracer = Object((0, eval)("(" + source + "\n)"));
		function has(name) { return typeof tracer[name] === "function"; }
		if (!has("result") || !has("fault")) throw new TypeError("a tracer needs the functions result and fault");
		if (has("enter") !== has("exit")) throw new TypeError("a tracer needs both enter and exit, or neither");
		if (has("setup")) tracer.setup(config);
		return has("step");
	}

	function encode(result) {
		var size = 0;
		return stringify(result, function (key, value) {
			if (value === undefined && !Array.isArray(this)) return value;
			size += (Array.isArray(this) ? 0 : key.length) + (typeof value === "string" ? value.length : 1);
			if (size > resultBytes) throw new RangeError(tooLarge);
			return value;
		}) || "null";
	}

	// go-ethereum hands over only ASCII text intact.
	function escape(json) {
		return json.replace(/[\u0080-\uffff]/g, function (c) { return "\\u" + (0x10000 + c.charCodeAt(0)).toString(16).slice(1); });
	}

	return {
		setup: function (text) { config = text; },
		step: function (log, db) { tracer.step(log, db); },
		fault: function (log, db) { tracer.fault(log, db); },
		enter: function (frame) { if (tracer.enter) tracer.enter(frame); },
		exit: function (frame) { if (tracer.exit) tracer.exit(frame); },
		result: function (ctx, db) {
			if (!thrown.limitEngine) return {toJSON: function () { throw thrown; }};
			return tracer ? escape(encode(tracer.result(ctx, db))) : load();
		},
	};
})(%s, %d, %d, %q)`

// buildScript makes a tracer from a client's JavaScript.
func (d *Directory) buildScript(source string, config json.RawMessage, where *tracers.Context, chain *params.ChainConfig) (*tracers.Tracer, error) {
	quoted, err := json.Marshal(source)
	if err != nil {
		return nil, err
	}
	shell := fmt.Sprintf(scriptShell, quoted, d.meter.Room(), d.scriptBytes(), ErrTooLarge)
	script, err := tracers.DefaultDirectory.New(shell, where, config, chain)
	if err != nil {
		return nil, err
	}
	d.confine(script)
	giveCopies(script.Hooks)
	callResult := survivingInterrupts(script.GetResult)
	if err := limitEngine(callResult); err != nil {
		return nil, err
	}
	hasStep, err := callResult()
	if err != nil {
		cause, _, _ := strings.Cut(scriptError(err).Error(), "    in server-side tracer function")
		return nil, fmt.Errorf("the tracer's JavaScript cannot be loaded: %s", cause)
	}
	if string(hasStep) != "true" {
		script.OnOpcode = nil
	}
	script.GetResult = func() (json.RawMessage, error) {
		quoted, err := callResult()
		if err != nil {
			return nil, scriptError(err)
		}
		var result string
		if json.Unmarshal(quoted, &result) != nil || !json.Valid([]byte(result)) {
			return nil, errors.New("the tracer's result cannot be encoded as JSON")
		}
		return json.RawMessage(result), nil
	}
	return script, nil
}

// survivingInterrupts returns getResult, with an error where the engine would panic: when the script is stopped while
// go-ethereum encodes its result.
func survivingInterrupts(getResult func() (json.RawMessage, error)) func() (json.RawMessage, error) {
	return func() (result json.RawMessage, err error) {
		defer func() {
			switch value := recover().(type) {
			case nil:
			case *goja.InterruptedError:
				err = value
			default:
				panic(value)
			}
		}()
		return getResult()
	}
}

// giveCopies keeps a script from the chain's own bytes. go-ethereum hands over a transaction's input and an account's
// code as they are, and a script that changed them, as reverse does, would change them for good.
func giveCopies(hooks *tracing.Hooks) {
	start, enter := hooks.OnTxStart, hooks.OnEnter
	hooks.OnTxStart = func(env *tracing.VMContext, tx *types.Transaction, from common.Address) {
		own := *env
		own.StateDB = codeCopier{env.StateDB}
		start(&own, tx, from)
	}
	hooks.OnEnter = func(depth int, op byte, from, to common.Address, input []byte, gas uint64, value *big.Int) {
		if depth == 0 { // go-ethereum copies the others
			input = slices.Clone(input)
		}
		enter(depth, op, from, to, input, gas, value)
	}
}

type codeCopier struct{ tracing.StateDB }

func (c codeCopier) GetCode(address common.Address) []byte {
	return slices.Clone(c.StateDB.GetCode(address))
}

// limitEngine gives the shell a Go function to call, since the engine hands itself to those. go-ethereum keeps the
// engine private, and passes on no value of JavaScript's but one that is thrown while a result is encoded.
func limitEngine(callResult func() (json.RawMessage, error)) error {
	_, err := callResult()
	if exception, ok := errors.AsType[*goja.Exception](err); ok {
		if thrown, ok := exception.Value().(*goja.Object); ok {
			return thrown.Set("limitEngine", func(_ goja.FunctionCall, engine *goja.Runtime) goja.Value {
				engine.SetMaxCallStackSize(maxScriptDepth)
				engine.SetParserOptions(parser.WithDisableSourceMaps) // or a comment could name a file to read
				return goja.Undefined()
			})
		}
	}
	return errors.Join(errors.New("the JavaScript engine cannot be given its limits"), err)
}

// scriptError recognises the failures that are limits, which go-ethereum passes on as text.
func scriptError(err error) error {
	switch text := err.Error(); {
	case strings.HasPrefix(text, "RangeError: "+ErrTooLarge.Error()):
		return ErrTooLarge
	case strings.HasPrefix(text, "<nil>"): // the engine's stack overflow has no message
		return errTooDeep
	default:
		return err
	}
}
