package schema

import (
	"encoding/binary"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
)

// ClassCode returns the runtime code of a model class, for a model that passes [Model.Check]. The class answers
// the functions of IModel with constants. See [executor.CreationCode] for deploying it.
func (m Model) ClassCode() []byte {
	fields := abitype.Flatten(m.Fields)
	widths := make([]common.Hash, len(fields))
	for i, field := range fields {
		widths[i] = executor.Word(8 * field.Type.Width())
	}
	return constants([]constant{
		{"name()", executor.Encode(NameID(m.Name))},
		{"schema()", executor.Encode(m.Encode())},
		{"layout()", executor.Encode(widths)},
		{"unpackedSize()", executor.Encode(len(fields))},
		{"packedSize()", executor.Encode(m.packedSize())},
	})
}

// constant is a function that always gives the same reply.
type constant struct {
	signature string
	reply     []byte
}

// constants assembles a contract in three parts: jumps by selector, a body for each function, and the replies.
func constants(functions []constant) []byte {
	const startSize, jumpSize, refusalSize, bodySize = 5, 11, 3, 12
	firstBody := startSize + jumpSize*len(functions) + refusalSize
	firstReply := firstBody + bodySize*len(functions)

	jumps := ops(vm.PUSH0, vm.CALLDATALOAD, vm.PUSH1, 224, vm.SHR)
	var bodies, replies []byte
	for _, fn := range functions {
		selector := executor.Sig(fn.signature).Selector()
		jumps = slices.Concat(jumps, ops(vm.DUP1, vm.PUSH4), selector[:], ops(vm.EQ), push2(firstBody+len(bodies)), ops(vm.JUMPI))
		bodies = slices.Concat(bodies, ops(vm.JUMPDEST), push2(len(fn.reply)), ops(vm.DUP1), push2(firstReply+len(replies)),
			ops(vm.PUSH0, vm.CODECOPY, vm.PUSH0, vm.RETURN))
		replies = append(replies, fn.reply...)
	}
	return slices.Concat(jumps, ops(vm.PUSH0, vm.PUSH0, vm.REVERT), bodies, replies)
}

func ops(codes ...vm.OpCode) []byte {
	out := make([]byte, len(codes))
	for i, code := range codes {
		out[i] = byte(code)
	}
	return out
}

func push2(n int) []byte { return binary.BigEndian.AppendUint16(ops(vm.PUSH2), uint16(n)) }
