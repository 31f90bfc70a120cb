package world

import "github.com/ethereum/go-ethereum/common"

func setEntity(f *frame, in args) []byte {
	name, keys, values := in.Word(0), in.Bytes(1), in.Bytes(2)
	at := locate(f, name, keys)
	requireWriter(f, name)
	at.write(at.record, cellRecord, 0, at.layout.requiredFields(), at.layout.fieldCount(), values)
	at.keep(keys)
	f.Log(encode(keys, values), eventStoreSetRecord, name, at.entity)
	return nil
}

func setField(f *frame, in args) []byte {
	name, keys, value := in.Word(0), in.Bytes(1), in.Bytes(3)
	at := locate(f, name, keys)
	requireWriter(f, name)
	index := at.requireField(in)
	at.writeOne(at.record, cellRecord, index, value)
	at.keep(keys)
	f.Log(encode(keys, index, value), eventStoreSetField, name, at.entity)
	return nil
}

func deleteEntity(f *frame, in args) []byte {
	name, keys := in.Word(0), in.Bytes(1)
	at := locate(f, name, keys)
	requireWriter(f, name)
	at.clear(at.record, cellRecord, 0, at.layout.fieldCount())
	if at.layout.isIndexed() {
		at.delist()
	} else if at.layout.isMarked() {
		f.Store(at.record.Add(recordPosition), zero)
	}
	f.Log(encode(keys), eventStoreDelRecord, name, at.entity)
	return nil
}

func has(f *frame, in args) []byte {
	at := locate(f, in.Word(0), in.Bytes(1))
	return encode(!at.isBlank() || f.Load(at.record.Add(recordPosition)) != zero)
}

func entity(f *frame, in args) []byte {
	at := locate(f, in.Word(0), in.Bytes(1))
	return encode(at.read(at.record, cellRecord, 0, at.layout.fieldCount()))
}

func field(f *frame, in args) []byte {
	at := locate(f, in.Word(0), in.Bytes(1))
	index := at.requireField(in)
	return encode(at.read(at.record, cellRecord, index, index+1))
}

func entities(f *frame, in args) []byte {
	name := in.Word(0)
	stored := f.Entry(slotModels, name)
	layout := loadLayout(f, name, stored)
	if !layout.isIndexed() {
		f.Revert(errNotIndexed.Encode(name))
	}
	total := loadCount(f, stored.Add(modelCount))
	var keys [][]byte
	for place, end := pageBounds(total, in.Uint(1), in.Uint(2)); place < end; place++ {
		keys = append(keys, listedKeys(f, stored, place, layout.keyCount()))
	}
	return encode(keys, total)
}

// locate finds a model, checks keys against it, and returns their record.
func locate(f *frame, name common.Hash, keys []byte) cursor {
	at := cursor{f: f, model: name, stored: f.Entry(slotModels, name)}
	at.layout = loadLayout(f, name, at.stored)
	count := at.layout.keyCount()
	if len(keys) != 32*count {
		f.Revert(errWrongKeyCount.Encode(name, count))
	}
	for i := range count {
		if _, ok := at.layout.cell(i).pack(keys[32*i:]); !ok {
			f.Revert(errKeyOutOfRange.Encode(name, i))
		}
	}
	at.entity = f.Hash(keys)
	at.record = f.Entry(at.stored.Add(modelRecords), at.entity)
	return at
}

// requireField returns the third argument, the number of a field.
func (at *cursor) requireField(in args) int {
	index := in.Uint(2)
	if !index.LtUint64(uint64(at.layout.fieldCount())) {
		at.f.Revert(errFieldNotFound.Encode(at.model, index))
	}
	return int(index.Uint64())
}

// keep makes sure that a record which was just written is known to exist. Any data that is not zero shows that, so
// only a record of zeros needs a mark.
func (at *cursor) keep(keys []byte) {
	if at.layout.isIndexed() {
		at.enlist(keys)
	} else if !at.written && at.isBlank() {
		at.f.Store(at.record.Add(recordPosition), word(1))
		at.layout[0][layoutFlags] |= flagMarked
		at.f.Store(at.stored, at.layout[0])
	}
}

func (at *cursor) enlist(keys []byte) {
	f := at.f
	if f.Load(at.record.Add(recordPosition)) != zero {
		return
	}
	count := loadCount(f, at.stored.Add(modelCount))
	listKeys(f, at.stored, count, keys)
	f.Store(at.stored.Add(modelCount), word(count+1))
	f.Store(at.record.Add(recordPosition), word(count+1))
}

// delist takes a record off the list of keys, moving the last one to its place.
func (at *cursor) delist() {
	f := at.f
	position := loadCount(f, at.record.Add(recordPosition))
	if position == 0 {
		return
	}
	count := loadCount(f, at.stored.Add(modelCount))
	if position != count {
		moved := listedKeys(f, at.stored, count-1, at.layout.keyCount())
		listKeys(f, at.stored, position-1, moved)
		f.Store(f.Entry(at.stored.Add(modelRecords), f.Hash(moved)).Add(recordPosition), word(position))
	}
	listKeys(f, at.stored, count-1, make([]byte, 32*at.layout.keyCount()))
	f.Store(at.stored.Add(modelCount), word(count-1))
	f.Store(at.record.Add(recordPosition), zero)
}

func listKeys(f *frame, stored slot, place uint64, keys []byte) {
	listed := f.Entry(stored.Add(modelKeys), word(place))
	for i := range len(keys) / 32 {
		f.Store(listed.Add(uint64(i)), args(keys).Word(i))
	}
}

func listedKeys(f *frame, stored slot, place uint64, keyCount int) (keys []byte) {
	listed := f.Entry(stored.Add(modelKeys), word(place))
	for i := range keyCount {
		keys = append(keys, f.Load(listed.Add(uint64(i))).Bytes()...)
	}
	return keys
}
