package input

import (
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"strings"
	"testing"
)

// outcome gives a value as text, or "error: " and the error.
func outcome[T any](value T, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(value)
}

func expect(t *testing.T, text, got, want string) {
	t.Helper()
	if cause, fails := strings.CutPrefix(want, "error: "); got != want && (!fails || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, cause)) {
		t.Errorf("%q gave %s, want %s", text, got, want)
	}
}

func TestInteger(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "-7": "-7", "+7": "7", "010": "10", "0_10": "10", "1_000": "1000", " 1000\r\n": "1000",
		"1e3": "1000", "1.5E+3": "1500", "10e-1": "1", "0x3E8": "1000", "0X3e_8": "1000", "-0x1": "-1", "0x1e3": "483",
		"1ether": "1000000000000000000", "1.5 gwei": "1500000000", ".5 ETH": "500000000000000000", "1e3wei": "1000",
		"1e1ether": "10000000000000000000", "10000000000000000001": "10000000000000000001",
	} {
		expect(t, text, outcome(Integer(text)), want)
	}
	for _, text := range []string{
		"", " ", "-", "1.5", "1.", "1,000", "1 000", "_1", "1_", "1__0", "0x", "0b1", "0o7", "0x1p4", "0x1ether", "1/1", "1e", "1e100",
		"ether", "1 finney", "1.5wei", "NaN", "１", strings.Repeat("9", maxNumberText+1),
	} {
		expect(t, text, outcome(Integer(text)), "error: give a whole number")
	}
}

func TestUint64(t *testing.T) {
	for text, want := range map[string]string{
		"18446744073709551615": "18446744073709551615", "18446744073709551616": "error: 2^64-1", "-1": "error: from 0", "many": "error: whole number",
	} {
		expect(t, text, outcome(Uint64(text)), want)
	}
}

func TestAmountInEther(t *testing.T) {
	for text, want := range map[string]string{
		"1": "1000000000000000000", "0.5": "500000000000000000", "0x2": "2000000000000000000", "7wei": "7", "2 gwei": "2000000000",
		"1e30": "1" + strings.Repeat("0", 48), "1e-18": "1",
		"1e-19": "error: whole number of wei", "-1": "error: from 0", "1e60": "error: 2^256-1", "lots": "error: give an amount",
	} {
		expect(t, text, outcome(Amount(text, Ether)), want)
	}
}

func TestBlock(t *testing.T) {
	hash := "0x" + strings.Repeat("0", 63) + "1"
	for text, want := range map[string]string{
		"12": "0xc", "1_000": "0x3e8", "0x10\r": "0x10", "0": "0x0", hash: hash,
		"latest": "latest", " Safe ": "safe", "finalized": "finalized", "pending": "pending", "earliest": "earliest",
		"-1": "error: or latest", "1e19": "error: or latest", "newest": "error: or latest", "": "error: or latest",
	} {
		block, err := Block(text)
		expect(t, text, outcome(&block, err), want)
	}
}

func TestParseEndpoint(t *testing.T) {
	for text, want := range map[string]string{
		" http://node:1/KEY\r\n":      "http://node:1/KEY as http://node:1",
		"\ufeffWSS://u:KEY@node?KEY":  "wss://u:KEY@node?KEY as wss://node",
		"localhost:8545":              "http://localhost:8545 as http://localhost:8545",
		"[::1]:8545/KEY":              "http://[::1]:8545/KEY as http://[::1]:8545",
		"/tmp/my node@2":              "/tmp/my node@2 as /tmp/my node@2",
		"run/node":                    "run/node as run/node",
		"my.game/node.ipc":            "my.game/node.ipc as my.game/node.ipc",
		`\\.\pipe\anvil.ipc`:          `\\.\pipe\anvil.ipc as \\.\pipe\anvil.ipc`,
		"C:/run/node":                 "C:/run/node as C:/run/node",
		" ":                           "error: empty",
		"rpc.example/v2/KEY":          "error: no scheme",
		"rpc.example?key=KEY":         "error: no scheme",
		"https//rpc.example/KEY":      "error: no scheme",
		"//rpc.example/KEY":           "error: no scheme",
		"htps://rpc.example/KEY":      "error: must begin with",
		"https:/rpc.example/KEY":      "error: no host",
		"https://rpc.example:KEY":     "error: malformed",
		"https://rpc.example/KEY%zz":  "error: malformed",
		"https://rpc.example/ KEY":    "error: malformed",
		`"https://rpc.example/KEY"`:   "error: malformed",
		"https://rpc.example/\nKEY":   "error: line break",
		"https://u:1/KEY@rpc.example": "https://u:1/KEY@rpc.example as https://u:1",
	} {
		endpoint, err := ParseEndpoint(text)
		expect(t, text, outcome(endpoint.Full()+" as "+endpoint.String(), err), want)
		if strings.Contains(outcome(endpoint, err), "KEY") {
			t.Errorf("%q prints as %s", text, outcome(endpoint, err))
		}
	}
}

func TestRedact(t *testing.T) {
	endpoint, err := ParseEndpoint("https://me:password1@node/v2/0123456789?token=abcdefghij")
	if err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		`Post "https://node": EOF`:       &url.Error{Op: "Post", URL: "https://me:***@node/v2/0123456789?token=abcdefghij", Err: errors.New("EOF")},
		"404: Cannot POST /v2/…?token=…": errors.New("404: Cannot POST /v2/0123456789?token=abcdefghij"),
		"v2: bad key … or …, …":          errors.New("v2: bad key 0123456789 or abcdefghij, password1"),
	} {
		if got := endpoint.Redact(err); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestShortenURLs(t *testing.T) {
	const text = `"https://u:KEY@a:1/KEY", ws://b?KEY or http://c`
	expect(t, text, ShortenURLs(text), `"https://a:1/…", ws://b/… or http://c`)
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"1_000", "-1.5e18", "0xff", " 1.5 gwei\r", "1e-9ether", "latest"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := Integer(text)
		wei, amountErr := Amount(text, Wei)
		if fits := err == nil && n.Sign() >= 0 && n.BitLen() <= 256; fits != (amountErr == nil) || fits && wei.Cmp(n) != 0 {
			t.Fatalf("as an integer it is %v, and as an amount %v", n, wei)
		}
		if plain, ok := new(big.Int).SetString(text, 10); ok && len(text) <= maxNumberText && (err != nil || plain.Cmp(n) != 0) {
			t.Fatalf("%v reads as %v: %v", plain, n, err)
		}
		if block, blockErr := Block(text); blockErr == nil {
			if number, ok := block.Number(); ok && number >= 0 && (err != nil || n.Int64() != number.Int64()) {
				t.Fatalf("as an integer it is %v, and as a block %d", n, number)
			}
		}
	})
}

func FuzzEndpoint(f *testing.F) {
	for _, seed := range []string{"https://rpc.example", " node:1", "ws://u:p@[::1]:2", "/tmp/a.ipc", "htp:/x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if endpoint, err := ParseEndpoint(text); err == nil {
			if again, err := ParseEndpoint(endpoint.Full()); err != nil || again != endpoint {
				t.Fatalf("%q reads back as %q: %v", endpoint.Full(), again.Full(), err)
			}
		}
		const key = "0123-SECRET"
		if shown := outcome(ParseEndpoint("https://" + text + "x/" + key)); strings.Contains(shown, key) && !strings.Contains(text, key) {
			t.Fatalf("it prints as %s", shown)
		}
	})
}
