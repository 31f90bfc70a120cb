package wallet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tyler-smith/go-bip39"
)

// NewMnemonic returns a random mnemonic of 12, 15, 18, 21 or 24 words.
func NewMnemonic(words int) (string, error) {
	if err := checkWordCount(words); err != nil {
		return "", err
	}
	entropy, err := bip39.NewEntropy(words / 3 * 32)
	if err != nil {
		return "", err
	}
	return bip39.NewMnemonic(entropy)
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
	for i, word := range words {
		if _, listed := bip39.GetWordIndex(word); !listed {
			return fmt.Errorf("word %d of the mnemonic, %.20q, is not in BIP-39's list of English words, which are in lower case", i+1, word)
		}
	}
	if _, err := bip39.EntropyFromMnemonic(mnemonic); err != nil {
		return errors.New("the mnemonic's checksum is wrong: each word is in BIP-39's list, but one is not the right word, or they are out of order")
	}
	return nil
}
