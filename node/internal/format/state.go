package format

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/ledger"
)

// State is what a state file holds. The file is a JSON object, whose members may come in any order:
//
//	tatami             the version
//	best_block_number  Height
//	block              null; without it anvil would not read the accounts
//	accounts           Accounts, in the form that both anvil and go-ethereum read
//	head               Head, as RLP in base64
//	chain              the blocks, in pieces: each is a string of base64 that holds the RLP of some whole Blocks
//	checksum           of the accounts' state root, the head and the chain
//
// It is written and read a piece at a time, so a chain of any length takes little memory.
type State struct {
	Height   uint64
	Accounts ledger.State // with the cheats made since the last block
	Head     Head
	// Blocks gives visit every block, oldest first, until it fails.
	Blocks func(visit func(Block) error) error
}

// Head is what a node has beside its blocks and accounts.
type Head struct {
	Cheats ledger.Diff // undoes those made since the last block
	Pool   []Tx
	Meta   []byte // the node's clock, fees and settings, in JSON
}

// pieceBytes is the size at which a piece of the chain ends.
const pieceBytes = 64 << 10

func checksum(accounts ledger.State, head, chainDigest []byte) common.Hash {
	return crypto.Keccak256Hash(accounts.Root().Bytes(), chainDigest, head)
}

// Write writes s as a state file of the newest version, with a line for each account and each piece of the chain.
func (s *State) Write(to io.Writer) error {
	head, err := rlp.EncodeToBytes(&s.Head)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(to, 1<<16) // it keeps its first error for Flush
	fmt.Fprintf(w, `{"tatami":%d,"best_block_number":%d,"block":null,`+"\n", stateVersion(), s.Height)
	writeAccounts(w, s.Accounts)
	fmt.Fprintf(w, `"head":"%s",`+"\n", base64.StdEncoding.EncodeToString(head))
	digest, err := s.writeChain(w)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, `"checksum":"%#x"}`+"\n", checksum(s.Accounts, head, digest))
	return w.Flush()
}

func writeAccounts(w io.Writer, accounts ledger.State) {
	fmt.Fprint(w, `"accounts":{`)
	beforeAccount := "\n"
	for a := range accounts.Accounts {
		fmt.Fprintf(w, `%s"0x%x":{"nonce":%d,"balance":"%s","code":"0x%x","storage":{`, beforeAccount, a.Address[:], a.Nonce, a.Balance.Hex(), a.Code())
		beforeSlot := ""
		for slot := range a.Storage.Slots {
			fmt.Fprintf(w, `%s"0x%x":"0x%x"`, beforeSlot, slot.Key[:], slot.Value[:])
			beforeSlot = ","
		}
		fmt.Fprint(w, "}}")
		beforeAccount = ",\n"
	}
	fmt.Fprint(w, "},\n")
}

// writeChain returns the SHA-256 of all the pieces.
func (s *State) writeChain(w io.Writer) ([]byte, error) {
	var piece bytes.Buffer
	var text []byte
	digest, before := sha256.New(), "\n"
	writePiece := func() error {
		digest.Write(piece.Bytes())
		text = append(base64.StdEncoding.AppendEncode(append(text[:0], before+`"`...), piece.Bytes()), '"')
		piece.Reset()
		before = ",\n"
		_, err := w.Write(text)
		return err
	}
	fmt.Fprint(w, `"chain":[`)
	err := s.Blocks(func(b Block) error {
		if piece.Len() >= pieceBytes {
			if err := writePiece(); err != nil {
				return err
			}
		}
		return rlp.Encode(&piece, &b)
	})
	if err == nil {
		err = writePiece()
	}
	fmt.Fprint(w, "],\n")
	return digest.Sum(nil), err
}
