package artifacts

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
)

// compiledCode is creation or runtime code as solc writes it.
type compiledCode struct {
	Object, SourceMap   string
	ImmutableReferences map[string][]span
}

type span struct{ Start, Length int }

// pattern is compiled code, with the places where deployed code may differ from it.
type pattern struct {
	code      []byte
	sourceMap string
	// holes are filled at deployment: immutables, and the addresses of libraries.
	holes []span
	// hashes are those of metadata, its own and of contracts that it creates. They change with a comment.
	hashes []span
}

// ipfsPrefix stands before the hash in solc's metadata: the key "ipfs", and the header of 34 bytes.
var ipfsPrefix = []byte("\x64ipfs\x58\x22")

func newPattern(c compiledCode) (p pattern, err error) {
	p.sourceMap = c.SourceMap
	digits := []byte(strings.TrimPrefix(c.Object, "0x"))
	for at := bytes.IndexByte(digits, '_'); at >= 0 && at+2*common.AddressLength <= len(digits); at = bytes.IndexByte(digits, '_') {
		copy(digits[at:], strings.Repeat("00", common.AddressLength)) // a placeholder such as __$…$__
		p.holes = append(p.holes, span{at / 2, common.AddressLength})
	}
	if p.code, err = hex.AppendDecode(nil, digits); err != nil {
		return p, fmt.Errorf("its code is not hex: %w", err)
	}
	if bytes.HasPrefix(p.code, append([]byte{byte(vm.PUSH20)}, make([]byte, common.AddressLength)...)) {
		p.holes = append(p.holes, span{1, common.AddressLength}) // a library's own address
	}
	for _, spans := range c.ImmutableReferences {
		p.holes = append(p.holes, spans...)
	}
	if slices.ContainsFunc(p.holes, func(hole span) bool { return !p.isEmptyPush(hole) }) {
		return p, errors.New("it names an immutable or a library where its code has none")
	}
	for rest, found := p.code, true; found; {
		if _, rest, found = bytes.Cut(rest, ipfsPrefix); len(rest) >= 34 {
			p.hashes = append(p.hashes, span{len(p.code) - len(rest), 34})
		}
	}
	return p, nil
}

// isEmptyPush reports whether a span is the operand of one PUSH, and zero.
func (p pattern) isEmptyPush(s span) bool {
	return s.Start > 0 && s.Length > 0 && s.Length <= common.HashLength && s.Start <= len(p.code)-s.Length &&
		p.code[s.Start-1] == byte(vm.PUSH0)+byte(s.Length) && bytes.Count(p.code[s.Start:s.Start+s.Length], []byte{0}) == s.Length
}

// fit says how well deployed code matches a pattern.
type fit int

const (
	noFit fit = iota
	sameButMetadata
	same
)

// fitRuntime compares an account's code.
func (p pattern) fitRuntime(code []byte) fit {
	body := withoutMetadata(code)
	if len(body) != len(withoutMetadata(p.code)) {
		return noFit
	}
	found := p.compare(body)
	if !bytes.Equal(code[len(body):], p.code[len(body):]) {
		return min(found, sameButMetadata)
	}
	return found
}

// fitCreation compares init code, which may end with a constructor's arguments.
func (p pattern) fitCreation(code []byte) fit {
	if len(code) < len(p.code) || (len(code)-len(p.code))%common.HashLength != 0 {
		return noFit
	}
	return p.compare(code[:len(p.code)])
}

// compare compares code with as many of the pattern's first bytes.
func (p pattern) compare(code []byte) fit {
	want, masked := p.code[:len(code)], bytes.Clone(code)
	equalBut := func(spans []span) bool {
		for _, s := range spans {
			if s.Start+s.Length <= len(want) {
				copy(masked[s.Start:], want[s.Start:s.Start+s.Length])
			}
		}
		return bytes.Equal(masked, want)
	}
	switch {
	case equalBut(p.holes):
		return same
	case equalBut(p.hashes):
		return sameButMetadata
	}
	return noFit
}

// withoutMetadata cuts off the CBOR map with which solc ends runtime code. The last two bytes give its length.
func withoutMetadata(code []byte) []byte {
	const smallMap, longest = 0xa0, 128
	if len(code) < 2 {
		return code
	}
	length := int(binary.BigEndian.Uint16(code[len(code)-2:]))
	if start := len(code) - 2 - length; length <= longest && start > 0 && code[start]&0xf8 == smallMap && bytes.Contains(code[start:], []byte("\x64solc")) {
		return code[:start]
	}
	return code
}

// instruction is an opcode, and a PUSH's operand.
type instruction struct {
	op      vm.OpCode
	operand []byte
}

// instructions yields each instruction with its offset.
func instructions(code []byte) iter.Seq2[int, instruction] {
	return func(yield func(int, instruction) bool) {
		for pc := 0; pc < len(code); {
			op, end := vm.OpCode(code[pc]), pc+1
			if op.IsPush() {
				end = min(end+int(op-vm.PUSH0), len(code))
			}
			if !yield(pc, instruction{op, code[pc+1 : end]}) {
				return
			}
			pc = end
		}
	}
}

// number returns an operand of up to four bytes, such as a jump's target or a selector.
func (i instruction) number() (n uint32, ok bool) {
	for _, b := range i.operand {
		n = n<<8 | uint32(b)
	}
	return n, len(i.operand) > 0 && len(i.operand) <= 4
}
