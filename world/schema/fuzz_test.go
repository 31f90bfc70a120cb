package schema

import (
	"bytes"
	"testing"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/internal/abitest"
)

// FuzzSchema reads what a stranger's model class may answer, and a record of that model.
func FuzzSchema(f *testing.F) {
	model := Model{Keys: abitest.Declare("address", "k"), Fields: abitest.Declare("Vec2", "v", "Direction[]", "d", "string", "s")}
	record, err := PackRecord(model.Fields, abitype.Tuple(model.Fields).Zero().([]abitype.Value))
	abitest.NoError(f, err)
	f.Add(model.Encode(), record)
	f.Add(Model{Fields: abitest.Declare("uint8[2]", "a", "Vec2[]", "b", "string[1][]", "c")}.Encode(), executor.Encode(1, 2, 128, 224, 1, 3, 4, 0))
	f.Add(Model{Keys: model.Keys}.Encode(), []byte{})
	f.Add([]byte("\x01\x00\x01\x02\x01k\x00\x01f\xf0\xf0\xf0"), []byte{})
	f.Fuzz(func(t *testing.T, binary, record []byte) {
		model, err := Decode("M", binary)
		if err != nil {
			return
		}
		abitest.Same(t, model.Encode(), binary)
		abitest.NoError(t, CheckUpgrade(model, model))
		if values, err := UnpackRecord(model.Fields, record); err == nil {
			abitest.Presentable(t, model.Fields, values)
			back, err := abitype.Tuple(model.Fields).Parse(abitype.Tuple(model.Fields).Format(values))
			abitest.NoError(t, err)
			abitest.Same(t, back, values)
		}
		if written, err := abitype.UnpackLeading(abitype.Flatten(model.Fields), record); err == nil {
			abitest.Presentable(t, model.Fields, abitype.NestValues(model.Fields, written))
		}
	})
}

// FuzzChange reads what any contract may log, and applies it to a record.
func FuzzChange(f *testing.F) {
	f.Add(uint8(SetField), executor.Encode("", 0, executor.Encode(7)))
	f.Add(uint8(PushElement), executor.Encode("", 1, 1, executor.Encode(3, 4)))
	f.Add(uint8(PopElement), executor.Encode("", 1, 0, executor.Encode(1, 2)))
	f.Add(uint8(SetElement), executor.Encode("", 2, 1, executor.Encode("text")))
	f.Fuzz(func(t *testing.T, op uint8, data []byte) {
		change, err := ParseChange(topicsOf(Op(int(op)%len(storeEvents))), data)
		if err != nil {
			return
		}
		if after, err := quest.Apply(questRecord(t), change); err == nil && after != nil {
			abitest.Presentable(t, quest.Fields, after)
		}
	})
}

// FuzzMessage reads what any member of a room may send.
func FuzzMessage(f *testing.F) {
	f.Add(executor.Encode(1, "hello"), []byte{0, 99})
	f.Add(executor.Encode(32, 2, 64, 96, 0, 0), []byte{198})
	f.Add([]byte{1}, []byte{255})
	f.Fuzz(func(t *testing.T, message, codes []byte) {
		members, values, fits := DecodeMessage(message, codes)
		abitest.Presentable(t, members, values)
		if !fits {
			abitest.Same(t, values, []abitype.Value{message})
			return
		}
		var types []abitype.Type
		for _, member := range members {
			types = append(types, member.Type)
		}
		again, againCodes, err := EncodeMessage(types, values)
		if err != nil || !bytes.Equal(again, message) || !bytes.Equal(againCodes, codes) {
			t.Fatalf("encoded again, it is %x with types %v: %v", again, againCodes, err)
		}
	})
}
