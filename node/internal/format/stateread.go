package format

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/internal/jsonfile"
	"github.com/tatami/tatami/node/internal/ledger"
)

// ErrNewer is the error of a state file that a later release wrote.
var ErrNewer = errors.New("newer than this release's")

var errChanged = errors.New("the file does not match it, so it was changed after it was saved")

// StateFile is a State whose checksum is right. Its blocks are still in the file, which Blocks reads again.
type StateFile struct {
	State
	source     jsonfile.Source
	headMember string
}

// ReadState reads a state file of this version or an older one. It returns nil if the file is not Tatami's. An error,
// here or from Blocks, names the line and the member at fault.
func ReadState(source jsonfile.Source) (*StateFile, error) {
	text, err := source.Member("tatami")
	if text == nil || err != nil {
		return nil, err
	}
	switch version, err := strconv.Atoi(string(text)); {
	case err != nil || version < 1:
		return nil, source.ErrorAt(errors.New("expected the format's version, a whole number from 1"), "tatami")
	case version > stateVersion():
		return nil, fmt.Errorf("the state has format version %d, %w %d", version, ErrNewer, stateVersion())
	case version < stateVersion():
		return stateMigrations[version-1](source)
	}
	return readNewestState(source)
}

// ErrorInHead places a mistake that the caller has found in the Head.
func (f *StateFile) ErrorInHead(cause error) error { return f.source.ErrorAt(cause, f.headMember) }

// ErrorInChain places a mistake that the caller has found in the blocks as a whole.
func (f *StateFile) ErrorInChain(cause error) error { return f.source.ErrorAt(cause, "chain") }

type fileAccounts = jsonfile.Accounts[jsonfile.Uint256]

func readNewestState(source jsonfile.Source) (*StateFile, error) {
	var members struct {
		Height   uint64                    `json:"best_block_number"`
		Accounts fileAccounts              `json:"accounts"`
		Head     []byte                    `json:"head"`
		Chain    jsonfile.Elements[[]byte] `json:"chain"`
		Checksum common.Hash               `json:"checksum"`
	}
	digest := sha256.New()
	members.Chain = func(piece []byte) error {
		_, err := digest.Write(piece)
		return err
	}
	if err := source.Unmarshal(&members); err != nil {
		return nil, err
	}
	f := &StateFile{State{Height: members.Height, Accounts: stateOf(members.Accounts)}, source, "head"}
	checked := digest.Sum(nil)
	if checksum(f.Accounts, members.Head, checked) != members.Checksum {
		return nil, source.ErrorAt(errChanged, "checksum")
	}
	if err := rlp.DecodeBytes(members.Head, &f.Head); err != nil {
		return nil, f.ErrorInHead(err)
	}
	f.setBlocks(func(visit func(Block) error) error { return readChain(source, checked, visit) })
	return f, nil
}

// readChain reads the blocks, whose digest must be the one that was checked.
func readChain(source jsonfile.Source, checked []byte, visit func(Block) error) error {
	var members struct {
		Chain jsonfile.Elements[[]byte] `json:"chain"`
	}
	digest := sha256.New()
	members.Chain = func(piece []byte) error {
		digest.Write(piece)
		return decodeBlocks(piece, visit)
	}
	if err := source.Unmarshal(&members); err != nil {
		return err
	}
	if !bytes.Equal(digest.Sum(nil), checked) {
		return source.ErrorAt(errChanged, "checksum")
	}
	return nil
}

func decodeBlocks(piece []byte, visit func(Block) error) error {
	r := bytes.NewReader(piece)
	for stream := rlp.NewStream(r, 0); r.Len() > 0; {
		var b Block
		if err := stream.Decode(&b); err != nil {
			return err
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// setBlocks makes Blocks of a way to read them, and of a check that they end at the Height.
func (f *StateFile) setBlocks(read func(visit func(Block) error) error) {
	f.Blocks = func(visit func(Block) error) error {
		var last uint64
		err := read(func(b Block) error {
			if last++; b.Body != nil {
				last = b.Body.Header.Number.Uint64()
			}
			return visit(b)
		})
		if err == nil && last != f.Height {
			return f.source.ErrorAt(fmt.Errorf("it is %d, but its last block is %d", f.Height, last), "best_block_number")
		}
		return err
	}
}

func stateOf(given fileAccounts) ledger.State {
	accounts := make([]ledger.Account, 0, len(given))
	for address, from := range given.Alloc() {
		a := ledger.Account{Address: address, Nonce: from.Nonce}
		if from.Balance != nil {
			a.Balance.SetFromBig(from.Balance)
		}
		a.SetCode(from.Code)
		a.Storage.SetAll(from.Storage)
		accounts = append(accounts, a)
	}
	return ledger.State{}.Update(accounts...)
}
