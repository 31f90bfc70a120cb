package abitype

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/holiman/uint256"
)

// Value is a value of some [Type]. Its Go type follows the kind:
//
//	Bool               bool
//	Int, Uint          *big.Int
//	Address            common.Address
//	FixedBytes, Bytes  []byte
//	String             string, which need not be valid UTF-8
//	Enum               uint8
//	Struct, Array      []Value
type Value = any

// Zero returns the value that a member of this type has until it is set.
func (t Type) Zero() Value {
	switch t.Kind {
	case Bytes:
		return []byte{}
	case String:
		return ""
	case Struct, Array:
		values := make([]Value, max(len(t.Members), t.Size))
		for i := range values {
			values[i] = t.part(i).Zero()
		}
		return values
	}
	value, _ := t.fromWord(common.Hash{})
	return value
}

// part returns the type of a struct's member, or of an array's element.
func (t Type) part(i int) Type {
	if t.Kind == Array {
		return *t.Elem
	}
	return t.Members[i].Type
}

// toWord returns the ABI word of a scalar.
func (t Type) toWord(value Value) (word common.Hash, err error) {
	fits := false
	switch v := value.(type) {
	case bool:
		if fits = t.Kind == Bool; v {
			word[31] = 1
		}
	case uint8:
		fits, word[31] = t.Kind == Enum && int(v) < len(t.Variants), v
	case common.Address:
		fits, word = t.Kind == Address, common.BytesToHash(v[:])
	case []byte:
		fits = t.Kind == FixedBytes && len(v) == t.Size
		copy(word[:], v)
		value = fmt.Sprintf("%#x", v)
	case *big.Int:
		if v != nil && (t.Kind == Int || t.Kind == Uint) {
			word = common.BigToHash(math.U256(new(big.Int).Set(v)))
			back, err := t.fromWord(word)
			fits = err == nil && back.(*big.Int).Cmp(v) == 0
		}
	}
	if !fits {
		return word, fmt.Errorf("%v does not fit %s", value, t)
	}
	return word, nil
}

// fromWord is the inverse of toWord.
func (t Type) fromWord(word common.Hash) (value Value, err error) {
	n := new(uint256.Int).SetBytes32(word[:])
	fits := n.ByteLen() <= t.Width()
	switch t.Kind {
	case Bool:
		value, fits = !n.IsZero(), n.LtUint64(2)
	case Enum:
		value, fits = word[31], n.LtUint64(uint64(len(t.Variants)))
	case Address:
		value = common.BytesToAddress(word[:])
	case FixedBytes:
		value, fits = slices.Clone(word[:t.Size]), common.BytesToHash(word[t.Size:]) == common.Hash{}
	case Int:
		signed := new(uint256.Int).Abs(n).ToBig()
		if n.Sign() < 0 {
			signed.Neg(signed)
		}
		value, fits = signed, new(uint256.Int).ExtendSign(n, uint256.NewInt(uint64(t.Size-1))).Eq(n)
	default:
		value = n.ToBig()
	}
	if !fits {
		return nil, fmt.Errorf("%s does not fit %s", n.Hex(), t)
	}
	return value, nil
}
