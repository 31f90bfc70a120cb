package world

import (
	"errors"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/schema"
)

func registerModel(f *frame, in args) []byte {
	class := in.Address(0)
	name := f.WordAt(ask(f, class, sigName), 0)
	nameSlot := f.Entry(slotModelNames, requireName(f, name))
	taken := f.Load(nameSlot)
	if taken == zero {
		requireRegistration(f)
	} else {
		requireOwner(f, taken)
		if taken != name {
			f.Revert(errNameTaken.Encode(taken))
		}
	}

	encoded := f.Unwrap(ask(f, class, sigSchema))
	updated := decodeSchema(f, name, encoded)
	layout := layoutOf(updated)
	stored := f.Entry(slotModels, name)
	if taken == zero {
		f.Store(nameSlot, name)
		push(f, slotModelList, name)
		setRole(f, name, f.Caller(), roleOwner, true)
	} else {
		current := decodeSchema(f, name, readBlob(f, stored.Add(modelSchema)))
		if refusal, ok := errors.AsType[*schema.UpgradeError](schema.CheckUpgrade(current, updated)); ok {
			f.Revert(errIncompatibleSchema.Encode(name, schema.NameID(refusal.Member)))
		}
		layout.inherit(f.Load(stored))
	}

	for i := range layout.size() {
		f.Store(stored.Add(uint64(i)), layout[i])
	}
	previous := loadAddress(f, stored.Add(modelClass))
	f.Store(stored.Add(modelClass), word(class))
	writeBlob(f, stored.Add(modelSchema), encoded) // the class could answer differently later
	f.Log(encode(class, previous, encoded), eventModelRegistered, name)
	return nil
}

func model(f *frame, in args) []byte {
	name := in.Word(0)
	stored := f.Entry(slotModels, name)
	class := f.Load(stored.Add(modelClass))
	if class == zero {
		f.Revert(errModelNotFound.Encode(name))
	}
	return encode(class, readBlob(f, stored.Add(modelSchema)))
}

func models(f *frame, in args) []byte { return pageOf(f, slotModelList, in) }

func loadLayout(f *frame, name common.Hash, stored slot) *layout {
	l := &layout{f.Load(stored)}
	if l[0] == zero {
		f.Revert(errModelNotFound.Encode(name))
	}
	for i := 1; i < l.size(); i++ {
		l[i] = f.Load(stored.Add(uint64(i)))
	}
	return l
}

// ask calls a function of a class, through the Executor.
func ask(f *frame, class common.Address, function executor.Signature) []byte {
	return f.Unwrap(f.StaticCall(loadAddress(f, slotExecutor), sigCall.Encode(class, function.Encode())))
}

func decodeSchema(f *frame, name common.Hash, encoded []byte) schema.Model {
	m, err := schema.Decode(schema.IDName(name), encoded)
	if err != nil {
		f.Revert(errInvalidSchema.Encode(name))
	}
	return m
}
