package world_test

import (
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

func (y *player) askHas() {
	m := y.knownModel()
	y.send(stranger, theWorld, "has(bytes32,bytes)", name(m.Name), y.keys(m))
}

// arrayField is mostly an array of a registered model.
func (y *player) arrayField() (m schema.Model, field int, element abitype.Type) {
	for range pick(y.dice, 1, 30, 30, 30, 30) {
		m = y.knownModel()
		fields := abitype.Flatten(m.Fields)
		if field = y.IntN(len(fields) + 1); field < len(fields) && fields[field].Type.Kind == abitype.Array {
			return m, field, *fields[field].Type.Elem
		}
	}
	return m, field, y.scalar()
}

// useElements makes a few calls on one array, so that some find what the others left.
func (y *player) useElements() {
	m, field, element := y.arrayField()
	model, keys := name(m.Name), y.keys(m)
	value := func() []byte { return y.perhapsDamaged(y.values([]abitype.Member{{Type: element}}), 0, 6) }
	for range 1 + y.IntN(3) {
		switch from, index := pick(y.dice, owner, y.sender()), y.number(pick(y.dice, 1, 1, 3, 33)); y.IntN(9) {
		case 0, 1, 2:
			y.send(from, theWorld, "push(bytes32,bytes,uint256,bytes)", model, keys, field, value())
		case 3, 4:
			y.send(from, theWorld, "pop(bytes32,bytes,uint256)", model, keys, field)
		case 5, 6:
			y.send(from, theWorld, "setElement(bytes32,bytes,uint256,uint256,bytes)", model, keys, field, index, value())
		case 7:
			y.send(stranger, theWorld, "element(bytes32,bytes,uint256,uint256)", model, keys, field, index)
		default:
			y.send(stranger, theWorld, "arrayLength(bytes32,bytes,uint256)", model, keys, field)
		}
	}
}
