package format

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/internal/jsonfile"
	"github.com/tatami/tatami/node/internal/ledger"
)

// stateMigrations read the older versions of the state file, from 1 on, as the newest. The file itself is not changed.
// To change the format, add one here and a sample to testdata/formats.
var stateMigrations = []func(jsonfile.Source) (*StateFile, error){readVersion1}

func stateVersion() int { return len(stateMigrations) + 1 }

// readVersion1 reads a file whose "chain" is one string, with the blocks and the head in it. That string is held in
// memory while the file loads.
func readVersion1(source jsonfile.Source) (*StateFile, error) {
	var members struct {
		Height   uint64       `json:"best_block_number"`
		Accounts fileAccounts `json:"accounts"`
		Chain    []byte       `json:"chain"`
		Checksum common.Hash  `json:"checksum"`
	}
	if err := source.Unmarshal(&members); err != nil {
		return nil, err
	}
	f := &StateFile{State{Height: members.Height, Accounts: stateOf(members.Accounts)}, source, "chain"}
	if crypto.Keccak256Hash(f.Accounts.Root().Bytes(), members.Chain) != members.Checksum {
		return nil, source.ErrorAt(errChanged, "checksum")
	}
	var chain struct {
		Blocks rlp.RawValue
		Cheats ledger.Diff
		Pool   []Tx
		Meta   []byte
	}
	if err := rlp.DecodeBytes(members.Chain, &chain); err != nil {
		return nil, f.ErrorInChain(err)
	}
	blocks, _, err := rlp.SplitList(chain.Blocks)
	if err == nil {
		chain.Meta, err = withSettings(chain.Meta, blocks)
	}
	if err != nil {
		return nil, f.ErrorInChain(err)
	}
	f.Head = Head{chain.Cheats, chain.Pool, chain.Meta}
	f.setBlocks(func(visit func(Block) error) error {
		if err := decodeBlocks(blocks, visit); err != nil {
			return f.ErrorInChain(err)
		}
		return nil
	})
	return f, nil
}

// withSettings adds what the Meta of version 1 lacks. The chain id and the hardfork are those of the newest block.
func withSettings(meta, blocks []byte) ([]byte, error) {
	var first, last *Body
	err := decodeBlocks(blocks, func(b Block) error {
		first, last = cmp.Or(first, b.Body), cmp.Or(b.Body, last)
		return nil
	})
	if err != nil || last == nil {
		return nil, cmp.Or(err, errors.New("there are no blocks"))
	}
	return WithMembers(meta, map[string]any{"firstChainId": first.Rules.ChainID, "chainId": last.Rules.ChainID, "hardfork": last.Rules.Hardfork})
}

// WithMembers adds members to a JSON object, and leaves its own as they are.
func WithMembers(object []byte, added map[string]any) ([]byte, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	for name, value := range members {
		added[name] = value
	}
	return json.Marshal(added)
}
