package tatami

import (
	"context"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// These make a nodeSource an index.Editable, so that the index follows anvil_setStorageAt.

func (s *nodeSource) Edits() (edits, loads int) {
	edits, loads, _ = s.node.StorageEdits()
	if s.restored {
		loads++
	}
	return edits, loads
}

func (s *nodeSource) Edited(ctx context.Context, contract common.Address) (slots, values []common.Hash, err error) {
	slots = s.node.EditedSlots(contract)
	values = make([]common.Hash, len(slots))
	for i := 0; i < len(slots) && err == nil; i++ {
		values[i], err = s.node.Storage(ctx, contract, slots[i], node.Latest)
	}
	return slots, values, err
}

func (s *nodeSource) Time() uint64 { return s.node.Head().Header.Time }

func (s *nodeSource) Read(ctx context.Context, world common.Address, record *schema.Change) (answered bool) {
	call := func(function string, result abitype.Kind) (abitype.Value, error) {
		data := executor.Sig(function+"(bytes32,bytes)").Encode(schema.NameID(record.Model), record.Keys)
		output, err := s.node.Call(ctx, node.Request{To: &world, Data: data}, node.Latest, node.Overrides{})
		if err != nil {
			return nil, err
		}
		return abitype.Type{Kind: result}.Unpack(output)
	}
	fields, err := call("entity", abitype.Bytes)
	if err != nil {
		return false
	}
	record.Op, record.Value = schema.SetRecord, fields.([]byte)
	if exists, _ := call("has", abitype.Bool); exists == false { // a world of version 1 cannot tell
		record.Op = schema.DeleteRecord
	}
	return true
}
