package wallet

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	_ "embed"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"
)

// english is the word list of BIP-39, by Marek Palatinus, Pavol Rusnak, Aaron Voisine and Sean Bowe:
// https://github.com/bitcoin/bips/blob/master/bip-0039/english.txt
//
//go:embed english.txt
var english string

// wordList is sorted. A word stands for its position, which takes bitsPerWord bits.
var wordList = sync.OnceValue(func() []string { return strings.Fields(english) })

const bitsPerWord = 11

// NewMnemonic returns a random mnemonic of 12, 15, 18, 21 or 24 words.
func NewMnemonic(words int) (string, error) {
	if err := checkWordCount(words); err != nil {
		return "", err
	}
	entropy := make([]byte, words/3*4)
	if _, err := rand.Read(entropy); err != nil {
		return "", err
	}
	return mnemonicOf(entropy), nil
}

// mnemonicOf spells entropy and its checksum as words. Each four bytes make three words, and add a bit of checksum.
func mnemonicOf(entropy []byte) string {
	checksumBits, hash := len(entropy)/4, sha256.Sum256(entropy)
	bits := new(big.Int).SetBytes(append(slices.Clip(entropy), hash[0]))
	bits.Rsh(bits, uint(8-checksumBits))
	words, position := make([]string, 3*checksumBits), new(big.Int)
	for i := range slices.Backward(words) {
		bits.DivMod(bits, big.NewInt(1<<bitsPerWord), position)
		words[i] = wordList()[position.Int64()]
	}
	return strings.Join(words, " ")
}

// seedOf returns the seed of a mnemonic that has single spaces and no passphrase.
func seedOf(mnemonic string) ([]byte, error) {
	return pbkdf2.Key(sha512.New, mnemonic, []byte("mnemonic"), 2048, sha512.Size)
}

func checkWordCount(words int) error {
	if words < 12 || words > 24 || words%3 != 0 {
		return fmt.Errorf("a mnemonic has 12, 15, 18, 21 or 24 words, not %d", words)
	}
	return nil
}

// checkMnemonic says what is wrong with a phrase, and quotes at most one word of it. The count comes first, so that
// a private key given by mistake is never quoted.
func checkMnemonic(mnemonic string) error {
	words := strings.Fields(mnemonic)
	if err := checkWordCount(len(words)); err != nil {
		return err
	}
	bits := new(big.Int)
	for i, word := range words {
		position, listed := slices.BinarySearch(wordList(), word)
		if !listed {
			return fmt.Errorf("word %d of the mnemonic, %.20q, is not in BIP-39's list of English words, which are in lower case", i+1, word)
		}
		bits.Lsh(bits, bitsPerWord).Or(bits, big.NewInt(int64(position)))
	}
	checksumBits := len(words) / 3
	entropy := bits.Rsh(bits, uint(checksumBits)).FillBytes(make([]byte, 4*checksumBits))
	if mnemonicOf(entropy) != strings.Join(words, " ") {
		return errors.New("the mnemonic's checksum is wrong: each word is in BIP-39's list, but one is not the right word, or they are out of order")
	}
	return nil
}
