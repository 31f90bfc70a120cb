package abitype_test

import (
	"testing"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/internal/abitest"
)

// FuzzABI reads what the owner of any system may put on chain, and then data and arguments by it.
func FuzzABI(f *testing.F) {
	f.Add([]byte(sampleABI), executor.Encode(64, 96, 0, 0), `[{e: A}], "text"`)
	f.Add([]byte(`[{"name":"f","inputs":[{"type":"int8[2]"},{"type":"bytes32"}]}]`), executor.Encode(1, 2, 3), "[-1,0x2],Name")
	f.Fuzz(func(t *testing.T, text, data []byte, list string) {
		parsed, err := abitype.ParseABI(text)
		if err != nil {
			return
		}
		for _, function := range parsed.Functions {
			if values, err := abitype.Unpack(function.Inputs, data); err == nil {
				abitest.Presentable(t, function.Inputs, values)
			}
			if values, err := abitype.ParseList(function.Inputs, list); err == nil {
				abitest.Presentable(t, function.Inputs, values)
			}
		}
		for _, event := range parsed.Events {
			if values, err := event.UnpackEvent(data, data); err == nil {
				abitest.Presentable(t, event.Inputs, values)
			}
		}
	})
}

// FuzzValues reads data and text as nested types, which FuzzABI seldom reaches with its JSON intact.
func FuzzValues(f *testing.F) {
	shapes := [][]abitype.Member{
		abitest.Declare("Vec2[]", "a", "string[][2]", "b"),
		abitest.Declare("int24", "a", "Direction[2][]", "b", "bytes", "c"),
		abitest.Declare("Vec2", "a", "bytes32", "b", "address[]", "c", "bool", "d"),
	}
	for _, members := range shapes {
		zeros := abitype.Tuple(members).Zero().([]abitype.Value)
		data, err := abitype.Pack(members, zeros)
		abitest.NoError(f, err)
		f.Add(data, abitype.Tuple(members).Format(zeros))
	}
	f.Add([]byte{}, `[[{x: 1e3, y: -0x1}], [["a\"", b], []]]`)
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		for _, members := range shapes {
			if values, err := abitype.Unpack(members, data); err == nil {
				abitest.Presentable(t, members, values)
			}
			if value, err := abitype.Tuple(members).Parse(text); err == nil {
				abitest.Presentable(t, members, value.([]abitype.Value))
			}
			if value, err := abitype.Tuple(members).FromJSON([]byte(text)); err == nil {
				abitest.Presentable(t, members, value.([]abitype.Value))
			}
		}
	})
}
