package executor

import (
	"encoding/binary"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"
)

// Signature is the hash of a function's, error's or event's Solidity signature.
type Signature common.Hash

// Sig hashes a signature such as "Transfer(address,address,uint256)".
func Sig(signature string) Signature { return Signature(crypto.Keccak256Hash([]byte(signature))) }

var (
	sigError = Sig("Error(string)")
	sigPanic = Sig("Panic(uint256)")
)

// Selector returns the four bytes that name a function or an error.
func (s Signature) Selector() [4]byte { return [4]byte(s[:]) }

// Topic returns the first topic of an event.
func (s Signature) Topic() common.Hash { return common.Hash(s) }

// Encode returns the input of a call to a function, or the revert data of an error. See [Encode].
func (s Signature) Encode(values ...any) []byte { return encode(s[:4], values) }

// Encode is Solidity's abi.encode, for the Go types that [Word] takes and for string, []byte,
// []common.Hash (an array of one-word values) and [][]byte. Any other type is a bug, and panics.
func Encode(values ...any) []byte { return encode(nil, values) }

func encode(prefix []byte, values []any) []byte {
	size := len(prefix) + 32*len(values)
	out := make([]byte, size, size+tailSize(values))
	copy(out, prefix)
	for i, value := range values {
		head := Word(len(out) - len(prefix))
		switch value := value.(type) {
		case string:
			out = appendBytes(out, value)
		case []byte:
			out = appendBytes(out, value)
		case []common.Hash:
			out = appendWord(out, Word(len(value)))
			for _, element := range value {
				out = appendWord(out, element)
			}
		case [][]byte:
			elements := make([]any, len(value))
			for j := range value {
				elements[j] = value[j]
			}
			out = append(appendWord(out, Word(len(value))), encode(nil, elements)...)
		default:
			head = Word(value)
		}
		copy(out[len(prefix)+32*i:], head[:])
	}
	return out
}

// tailSize is the room that the commonest dynamic values need, so that encode allocates once.
func tailSize(values []any) (size int) {
	for _, value := range values {
		if b, ok := value.([]byte); ok {
			size += 32 + 32*int(words(len(b)))
		}
	}
	return size
}

func appendWord(out []byte, word common.Hash) []byte { return append(out, word[:]...) }

func appendBytes[T string | []byte](out []byte, value T) []byte {
	out = append(appendWord(out, Word(len(value))), value...)
	return append(out, zeroWord[:-len(value)&31]...)
}

// Word returns the ABI encoding of a common.Hash, common.Address, bool, int, uint8, uint32, uint64 or
// *uint256.Int. Any other type is a bug, and panics.
func Word(value any) (word common.Hash) {
	switch value := value.(type) {
	case common.Hash:
		return value
	case common.Address:
		copy(word[12:], value[:])
	case bool:
		if value {
			word[31] = 1
		}
	case int:
		if value < 0 {
			return new(uint256.Int).Neg(uint256.NewInt(uint64(-value))).Bytes32()
		}
		binary.BigEndian.PutUint64(word[24:], uint64(value))
	case uint8:
		word[31] = value
	case uint32:
		binary.BigEndian.PutUint32(word[28:], value)
	case uint64:
		binary.BigEndian.PutUint64(word[24:], value)
	case *uint256.Int:
		return value.Bytes32()
	default:
		panic(fmt.Sprintf("executor: cannot ABI-encode a %T", value))
	}
	return word
}
