package solc

import "testing"

func TestQuoteUsesOnlyEscapesThatSolidityHas(t *testing.T) {
	const want = `"src/\xf0\x9f\x8e\xae \xc3\xa9\x22\x5c\x0a.sol"`
	if got := Quote("src/🎮 é\"\\\n.sol"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
