package world

import "github.com/ethereum/go-ethereum/common"

func setEntity(f *frame, in args) []byte {
	name, keys, values := in.Word(0), in.Bytes(1), in.Bytes(2)
	r := locate(f, name, keys)
	requireWriter(f, name)
	if r.write(0, r.layout.fieldCount(), values) < r.layout.requiredFields() {
		f.Revert(errMalformedValues.Encode(name))
	}
	if r.layout.isIndexed() {
		r.enlist(keys)
	}
	f.Log(encode(keys, values), eventStoreSetRecord, name, r.id)
	return nil
}

func setField(f *frame, in args) []byte {
	name, keys, value := in.Word(0), in.Bytes(1), in.Bytes(3)
	r := locate(f, name, keys)
	requireWriter(f, name)
	index := r.requireField(in)
	if r.write(index, index+1, value) <= index {
		f.Revert(errMalformedValues.Encode(name))
	}
	if r.layout.isIndexed() {
		r.enlist(keys)
	}
	f.Log(encode(keys, index, value), eventStoreSetField, name, r.id)
	return nil
}

func deleteEntity(f *frame, in args) []byte {
	name, keys := in.Word(0), in.Bytes(1)
	r := locate(f, name, keys)
	requireWriter(f, name)
	r.clear()
	if r.layout.isIndexed() {
		r.delist()
	}
	f.Log(encode(keys), eventStoreDelRecord, name, r.id)
	return nil
}

func entity(f *frame, in args) []byte {
	r := locate(f, in.Word(0), in.Bytes(1))
	return encode(r.read(0, r.layout.fieldCount()))
}

func field(f *frame, in args) []byte {
	r := locate(f, in.Word(0), in.Bytes(1))
	index := r.requireField(in)
	return encode(r.read(index, index+1))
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
func locate(f *frame, name common.Hash, keys []byte) record {
	r := record{f: f, model: name, stored: f.Entry(slotModels, name)}
	r.layout = loadLayout(f, name, r.stored)
	count := r.layout.keyCount()
	if len(keys) != 32*count {
		f.Revert(errWrongKeyCount.Encode(name, count))
	}
	for i := range count {
		if _, ok := r.layout.cell(i).pack(keys[32*i:]); !ok {
			f.Revert(errKeyOutOfRange.Encode(name, i))
		}
	}
	r.id = f.Hash(keys)
	r.at = f.Entry(r.stored.Add(modelRecords), r.id)
	return r
}

// requireField returns the third argument, the number of a field.
func (r *record) requireField(in args) int {
	index := in.Uint(2)
	if !index.LtUint64(uint64(r.layout.fieldCount())) {
		r.f.Revert(errFieldNotFound.Encode(r.model, index))
	}
	return int(index.Uint64())
}

func (r *record) enlist(keys []byte) {
	f := r.f
	if f.Load(r.at.Add(recordPosition)) != zero {
		return
	}
	count := loadCount(f, r.stored.Add(modelCount))
	listKeys(f, r.stored, count, keys)
	f.Store(r.stored.Add(modelCount), word(count+1))
	f.Store(r.at.Add(recordPosition), word(count+1))
}

// delist takes a record off the list of keys, moving the last one to its place.
func (r *record) delist() {
	f := r.f
	position := loadCount(f, r.at.Add(recordPosition))
	if position == 0 {
		return
	}
	count := loadCount(f, r.stored.Add(modelCount))
	if position != count {
		moved := listedKeys(f, r.stored, count-1, r.layout.keyCount())
		listKeys(f, r.stored, position-1, moved)
		f.Store(f.Entry(r.stored.Add(modelRecords), f.Hash(moved)).Add(recordPosition), word(position))
	}
	listKeys(f, r.stored, count-1, make([]byte, 32*r.layout.keyCount()))
	f.Store(r.stored.Add(modelCount), word(count-1))
	f.Store(r.at.Add(recordPosition), zero)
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
