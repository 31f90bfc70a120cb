package wallet

import (
	"math/bits"
)

// MnemonicFromSeed returns the twelve words that anvil's --mnemonic-seed-unsafe gives for a seed. Anyone can
// guess a seed, so the keys are for tests only.
//
// anvil takes the entropy from Rust's StdRng, as of rand 0.8: one byte from each word of a ChaCha12 stream, whose
// key is the seed expanded by PCG32.
func MnemonicFromSeed(seed uint64) string {
	var key [8]uint32
	for i := range key {
		seed = seed*6364136223846793005 + 11634580027462260723
		key[i] = bits.RotateLeft32(uint32((seed>>18^seed)>>27), -int(seed>>59))
	}
	var entropy []byte
	for _, word := range chaCha12Block(key) {
		entropy = append(entropy, byte(word))
	}
	return mnemonicOf(entropy)
}

// chaCha12Block returns the first block of ChaCha with twelve rounds and a zero nonce. Go's libraries have ChaCha
// with 8 and 20 rounds only.
func chaCha12Block(key [8]uint32) [16]uint32 {
	start := [16]uint32{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}
	copy(start[4:], key[:])
	x := start
	for round := range 12 {
		slant := round % 2 // even rounds mix the columns of the 4x4 state, and odd ones its diagonals
		for a := range 4 {
			b, c, d := 4+(a+slant)%4, 8+(a+2*slant)%4, 12+(a+3*slant)%4
			for _, shifts := range [][2]int{{16, 12}, {8, 7}} {
				x[a] += x[b]
				x[d] = bits.RotateLeft32(x[d]^x[a], shifts[0])
				x[c] += x[d]
				x[b] = bits.RotateLeft32(x[b]^x[c], shifts[1])
			}
		}
	}
	for i := range x {
		x[i] += start[i]
	}
	return x
}
