package origin

import (
	"bytes"
	"maps"
	"testing"
)

// FuzzEntries reads a cache's file, and gives each entry to each decoder of a provider's answers.
func FuzzEntries(f *testing.F) {
	f.Add([]byte(`{"a":["0x1","0x2","0x60"]}` + "\n" + `{"b":"0x00`))
	f.Add([]byte(`{"c":{"number":"0x1","hash":"0x` + string(bytes.Repeat([]byte("1"), 64)) + `","transactions":[null,{"type":"0x7e"}]}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		entries := decodeEntries(file)
		if again := decodeEntries(encodeEntries(entries)); !bytes.Equal(encodeEntries(again), encodeEntries(entries)) {
			t.Errorf("%q became %q", entries, again)
		}
		for entry := range maps.Values(entries) {
			_, _ = accountAt{}.parse(entry)
			_, _ = parseWord(entry)
			_, _ = parseTx(entry)
			_, _ = blockNumbered(1)(entry)
			_, _ = LogFilter{To: 9}.parse(entry)
		}
	})
}
