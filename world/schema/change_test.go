package schema

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/internal/abitest"
)

var quest = Model{Name: "Quest", Fields: abitest.Declare("uint8", "step", "Vec2[]", "path", "string[2]", "hints")}

const questText = `step: 1, path: [{x: 1, y: 2}], hints: ["a", "b"]`

func questRecord(t *testing.T) []abitype.Value {
	record, err := abitype.Tuple(quest.Fields).Parse("{" + questText + "}")
	abitest.NoError(t, err)
	return record.([]abitype.Value)
}

func topicsOf(op Op) []common.Hash { return []common.Hash{storeEvents[op].topic, NameID("Quest"), {7}} }

func TestChangesApplyToARecord(t *testing.T) {
	encode := executor.Encode
	for _, c := range []struct {
		op   Op
		data []byte
		want string // the record afterwards, or the error
	}{
		{SetRecord, encode("", encode(9)), `step: 9, path: [{x: 1, y: 2}], hints: ["a", "b"]`},
		{SetField, encode("", 1, encode(32, 0)), `step: 1, path: [], hints: ["a", "b"]`},
		{PushElement, encode("", 1, 1, encode(3, -4)), `step: 1, path: [{x: 1, y: 2}, {x: 3, y: -4}], hints: ["a", "b"]`},
		{PopElement, encode("", 1, 0, encode(1, 2)), `step: 1, path: [], hints: ["a", "b"]`},
		{SetElement, encode("", 2, 1, encode("c")), `step: 1, path: [{x: 1, y: 2}], hints: ["a", "c"]`},
		{SetField, encode("", 3, encode(1)), "there is no field 3"},
		{SetField, encode("", 0, encode(256)), "does not fit uint8"},
		{PushElement, encode("", 0, 0, encode(1)), "step is a uint8"},
		{PushElement, encode("", 2, 2, encode("c")), "hints is a string[2]"},
		{PushElement, encode("", 1, 0, encode(3, 4)), "index 0 does not fit path"},
		{PopElement, encode("", 1, 1, encode(1, 2)), "index 1 does not fit path"},
		{SetElement, encode("", 2, 2, encode("c")), "index 2 does not fit hints"},
	} {
		change, err := ParseChange(topicsOf(c.op), c.data)
		abitest.NoError(t, err)
		abitest.Same(t, []any{change.Op, change.Model, change.Entity}, []any{c.op, "Quest", common.Hash{7}})
		before := questRecord(t)
		if after, err := quest.Apply(before, change); err != nil {
			abitest.Refused(t, err, c.want)
		} else {
			abitest.Same(t, abitype.FormatList(quest.Fields, after), c.want)
		}
		abitest.Same(t, abitype.FormatList(quest.Fields, before), questText)
	}
}

func TestOnlyADeletionLeavesNoRecord(t *testing.T) {
	created, err := quest.Apply(nil, Change{Op: SetElement, Field: 2, Value: executor.Encode("x")})
	abitest.NoError(t, err)
	abitest.Same(t, abitype.FormatList(quest.Fields, created), `step: 0, path: [], hints: ["x", ""]`)

	tag := Model{Keys: abitest.Declare("bool", "k")}
	for op, exists := range map[Op]bool{SetRecord: true, DeleteRecord: false} {
		after, err := tag.Apply(nil, Change{Op: op})
		abitest.NoError(t, err)
		abitest.Same(t, after != nil, exists)
	}
}

func TestOtherLogsAreNoChange(t *testing.T) {
	_, err := ParseChange([]common.Hash{{1}, {}, {}}, nil)
	abitest.Refused(t, err, "not that of a Store event")
	_, err = ParseChange(topicsOf(SetField)[:2], nil)
	abitest.Refused(t, err, "not that of a Store event")
	_, err = ParseChange(topicsOf(SetField), executor.Encode("", common.MaxHash, ""))
	abitest.Refused(t, err, "there is no field")
}
