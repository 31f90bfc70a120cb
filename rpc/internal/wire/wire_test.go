package wire

import (
	"encoding/json"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

func TestNumbers(t *testing.T) {
	const most = "115792089237316195423570985008687907853269984665640564039457584007913129639935"
	for raw, want := range map[string]string{
		`0`: "0", `"0x"`: "0", `"0x0"`: "0", `"0x00ff"`: "255", `"0XFF"`: "255", `"010"`: "10", `255`: "255", `2.0`: "2",
		`1e+21`: "1000000000000000000000", `9007199254740993`: "9007199254740993",
		most: most, `"0x` + strings.Repeat("f", 64) + `"`: most,

		`-1`: "", `"-1"`: "", `"0x-1"`: "", `1.5`: "", `1e-3`: "", `""`: "", `"ff"`: "", `"0x1_0"`: "", `true`: "", `[1]`: "",
		`1e999999999`: "", `"0x1` + strings.Repeat("0", 64) + `"`: "",
	} {
		var n Big
		err := json.Unmarshal([]byte(raw), &n)
		if (err != nil) != (want == "") || err == nil && n.Int().String() != want {
			t.Errorf("%s = %s, %v; want %q", raw, n.Int(), err, want)
		}
	}
}

func TestRefusedArguments(t *testing.T) {
	for _, c := range []struct {
		into      any
		raw, want string
	}{
		{new(Uint), `"0x10000000000000000"`, "64 bits"},
		{new(Word), `"` + strings.Repeat("1", 64) + `"`, "lacks its 0x"},
		{new(BlockID), `{}`, "either blockNumber or blockHash"},
		{new(Request), `{"data":"0x01","input":"0x02"}`, "differ"},
		{new(Request), `{"type":"0x7e"}`, "0x7e is not supported"},
		{new(Request), `{"data":"0x1"}`, "odd length"},
		{new(Request), `{"blobs":["0x00"]}`, "blob 0 has 1 bytes"},
		{new(Request), `{"authorizationList":[{}]}`, "needs address"},
		{new(BlockOverrides), `{"withdrawals":[{}]}`, "not supported"},
		{new(LogFilter), `{"topics":[null,null,null,null,"0x` + strings.Repeat("0", 64) + `"]}`, "at most 4"},
		{new(ReorgTx), `["0x01"]`, "want a pair"},
		{new(TypedData), `{"types":{},"primaryType":"Mail"}`, "not among the types"},
	} {
		if err := json.Unmarshal([]byte(c.raw), c.into); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T from %s: got %v, want %q", c.into, c.raw, err, c.want)
		}
	}
}

func TestCalldataHasTwoNames(t *testing.T) {
	for _, raw := range []string{`{"data":"0x01"}`, `{"input":"0x01","data":null}`, `{"data":"0x01","input":"0x01"}`, `{"data":"0x01","input":"0x","to":""}`} {
		var r Request
		if err := json.Unmarshal([]byte(raw), &r); err != nil || string(r.Data) != "\x01" || r.To != nil {
			t.Errorf("%s = %+v, %v", raw, r, err)
		}
	}
}

// A waiting request keeps its goroutine's stack. One blob in a frame of the decoder would make each 256 KiB.
func TestDecodingARequestTakesLittleStack(t *testing.T) {
	const requests, most = 100, 64 << 10
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection shrinks stacks
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range requests {
		decoded := make(chan error)
		go func() {
			decoded <- json.Unmarshal([]byte(`{"data":"0x01"}`), new(Request))
			<-t.Context().Done()
		}()
		if err := <-decoded; err != nil {
			t.Fatal(err)
		}
	}
	runtime.ReadMemStats(&after)
	if each := (int64(after.StackInuse) - int64(before.StackInuse)) / requests; each > most {
		t.Errorf("each took %d bytes of stack, want at most %d", each, most)
	}
}

// FuzzArguments checks that no JSON makes a decoder panic.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		`"0x1"`, `1e21`, `{"blockNumber":"latest"}`, `[{"to":""},1]`, `{"topics":[null,[null]],"address":[]}`,
		`{"gas":1,"authorizationList":[{"address":"0x0000000000000000000000000000000000000001","chainId":1,"nonce":0,"v":27}]}`,
		`{"0x0000000000000000000000000000000000000001":{"state":{"0x1":2}}}`, `{"blockStateCalls":[{"calls":[null]}]}`,
		`[{"to":""},["trace"]]`, `{"transactions":[{}],"blockOverride":{"time":1}}`, `{"fromAddress":[null],"mode":"union","count":1}`,
		`{"types":{"A":[{"name":"a","type":"A[]"},{"name":"b","type":"uint8[2]"}]},"primaryType":"A","message":{"a":[],"b":[1,2]}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(_ *testing.T, raw []byte) {
		for _, into := range []any{
			new(Uint), new(Word), new(BlockID), new(Request), new(Signed), new(ReorgTx), new(MineOptions),
			new(StateOverrides), new(BlockOverrides), new(Simulation), new(LogFilter), new(TypedData),
			new(SignatureOrPair), new(Bundle), new(TraceKinds), new(TracedCall), new(TraceFilter),
		} {
			_ = json.Unmarshal(raw, into)
		}
	})
}
