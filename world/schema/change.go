package schema

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
)

// Op is a way to change a record. A world logs each with an event of its own.
type Op uint8

// The ways to change a record.
const (
	SetRecord Op = iota
	SetField
	DeleteRecord
	PushElement
	PopElement
	SetElement
)

// storeEvent is the event of an Op. Its model and entity are topics, and the rest is data.
type storeEvent struct {
	name  string
	topic common.Hash
	data  []abitype.Member
}

var storeEvents = func() []storeEvent {
	event := func(name string, data ...abitype.Member) storeEvent {
		return storeEvent{name, executor.Sig(name + "(bytes32,bytes32," + abitype.Tuple(data).ABI()[1:]).Topic(), data}
	}
	blob, number := abitype.Type{Kind: abitype.Bytes}, abitype.Type{Kind: abitype.Uint, Size: 32}
	keys, value := abitype.Member{Name: "keys", Type: blob}, abitype.Member{Name: "value", Type: blob}
	field, index := abitype.Member{Name: "field", Type: number}, abitype.Member{Name: "index", Type: number}
	return []storeEvent{
		SetRecord:    event("StoreSetRecord", keys, value),
		SetField:     event("StoreSetField", keys, field, value),
		DeleteRecord: event("StoreDelRecord", keys),
		PushElement:  event("StorePushElement", keys, field, index, value),
		PopElement:   event("StorePopElement", keys, field, index, value),
		SetElement:   event("StoreSetElement", keys, field, index, value),
	}
}()

// Event returns the name of the event that a world logs for the Op.
func (op Op) Event() string { return storeEvents[op].name }

// Topic returns the first topic of that event.
func (op Op) Topic() common.Hash { return storeEvents[op].topic }

// Change is what one of a world's Store events says.
type Change struct {
	Op     Op
	Model  string
	Entity common.Hash
	// Keys is abi.encode of the flattened keys.
	Keys []byte
	// Field counts the flattened fields, and Index the elements of an array. Each is 0 where the Op has none.
	Field, Index int
	// Value is abi.encode of the record's fields, of one field, or of the element that is pushed, popped or set.
	Value []byte
}

func opOf(topic common.Hash) int {
	return slices.IndexFunc(storeEvents, func(e storeEvent) bool { return e.topic == topic })
}

// IsChange reports whether a log's first topic is that of a Store event.
func IsChange(topic common.Hash) bool { return opOf(topic) >= 0 }

// ParseChange reads the log of a Store event.
func ParseChange(topics []common.Hash, data []byte) (Change, error) {
	if len(topics) != 3 || !IsChange(topics[0]) {
		return Change{}, errors.New("the log is not that of a Store event")
	}
	c := Change{Op: Op(opOf(topics[0])), Model: IDName(topics[1]), Entity: topics[2]}
	members := storeEvents[c.Op].data
	values, err := abitype.Unpack(members, data)
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w", c.Op.Event(), err)
	}
	for i, member := range members {
		if n, ok := values[i].(*big.Int); ok && n.Cmp(big.NewInt(math.MaxInt32)) > 0 {
			return Change{}, fmt.Errorf("%s: there is no %s %s", c.Op.Event(), member.Name, n)
		}
		switch member.Name {
		case "keys":
			c.Keys = values[i].([]byte)
		case "field":
			c.Field = int(values[i].(*big.Int).Int64())
		case "index":
			c.Index = int(values[i].(*big.Int).Int64())
		case "value":
			c.Value = values[i].([]byte)
		}
	}
	return c, nil
}

// Apply returns the flattened fields of a record after a change, given those before it, which it leaves as they
// are. Fields that are missing at the end count as zeros, so nil stands for no record. The result is nil only
// after [DeleteRecord]. An error means that the change does not fit the model, or the record.
func (m Model) Apply(fields []abitype.Value, c Change) ([]abitype.Value, error) {
	if c.Op == DeleteRecord {
		return nil, nil
	}
	members := abitype.Flatten(m.Fields)
	after := make([]abitype.Value, len(members))
	for i := copy(after, fields); i < len(after); i++ {
		after[i] = members[i].Type.Zero()
	}
	if err := c.apply(members, after); err != nil {
		return nil, fmt.Errorf("%s of model %s: %w", c.Op.Event(), m.Name, err)
	}
	return after, nil
}

func (c Change) apply(members []abitype.Member, fields []abitype.Value) error {
	if c.Op == SetRecord {
		written, err := abitype.UnpackLeading(members, c.Value)
		copy(fields, written)
		return err
	}
	if c.Field < 0 || c.Field >= len(members) {
		return fmt.Errorf("there is no field %d", c.Field)
	}
	member := members[c.Field]
	var err error
	if c.Op == SetField {
		fields[c.Field], err = member.Type.Unpack(c.Value)
		return err
	}
	if member.Type.Kind != abitype.Array || member.Type.Size > 0 && c.Op != SetElement {
		return fmt.Errorf("%s is a %s", member.Name, member.Type)
	}
	element, err := member.Type.Elem.Unpack(c.Value)
	if err != nil {
		return err
	}
	switch array := fields[c.Field].([]abitype.Value); {
	case c.Op == PushElement && c.Index == len(array):
		fields[c.Field] = append(slices.Clip(array), element)
	case c.Op == PopElement && c.Index >= 0 && c.Index == len(array)-1:
		fields[c.Field] = array[:c.Index:c.Index]
	case c.Op == SetElement && c.Index >= 0 && c.Index < len(array):
		array = slices.Clone(array)
		array[c.Index], fields[c.Field] = element, array
	default:
		return fmt.Errorf("index %d does not fit %s, which has %d elements", c.Index, member.Name, len(array))
	}
	return nil
}
