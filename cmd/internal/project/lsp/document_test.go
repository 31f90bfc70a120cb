package lsp

import (
	"testing"

	protocol "github.com/tliron/glsp/protocol_3_16"
)

func FuzzDocument(f *testing.F) {
	f.Add("[world]\r\nname = '🪙'\r\n[models.A]\nkeys = [\"é u8 x\", \"u8 y", uint32(3), uint32(22))
	f.Add("\ufeff[wor", uint32(9), uint32(1<<31))
	f.Add("\"a\\\"\xff\" = 1\n[events.'']\nkeys = ['[] x']", uint32(0), uint32(2))
	f.Fuzz(func(t *testing.T, text string, line, character uint32) {
		d := newDocument("untitled:tatami.toml", 1, text)
		var ranges []protocol.Range
		for _, fault := range d.faults {
			ranges = append(ranges, fault.Range)
		}
		for _, item := range d.complete(protocol.Position{Line: line, Character: character}) {
			ranges = append(ranges, item.TextEdit.(protocol.TextEdit).Range)
		}
		for _, r := range ranges {
			if r.Start.Line != r.End.Line || r.Start.Character > r.End.Character || int(r.End.Line) >= len(d.lines) {
				t.Errorf("%+v is not a part of one line", r)
			}
		}
	})
}
