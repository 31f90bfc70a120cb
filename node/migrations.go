package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/kv"
)

// The store and the state file each have a version: one more than the number of their migrations. To change a format,
// add a migration to its list and a sample to testdata/formats. Both are made of the records in record.go, so a
// change there raises both. A record may also gain an optional field at its end, which a migration need not fill in.
var (
	storeMigrations = []kv.Migration{giveStoreAnID}
	stateMigrations = []stateMigration{giveStateItsSettings}
)

// stateMigration turns the member "chain" of a state file into the next version's. The file itself is not changed.
type stateMigration func(chain []byte) ([]byte, error)

func stateVersion() int { return len(stateMigrations) + 1 }

// giveStoreAnID leads from version 1 to 2.
func giveStoreAnID(s *kv.Store, b kv.Batch) error {
	text, err := s.Get(kindMeta)
	if err != nil || text == nil {
		return err
	}
	if text, err = withMembers(text, map[string]any{"id": randomID()}); err == nil {
		b.Put(kindMeta, nil, text)
	}
	return err
}

// giveStateItsSettings leads from version 1 to 2. The chain id and the hardfork are those of the newest block.
func giveStateItsSettings(chain []byte) ([]byte, error) {
	var c dumpedChain
	if err := rlp.DecodeBytes(chain, &c); err != nil {
		return nil, err
	}
	for _, block := range slices.Backward(c.Blocks) {
		if block.Body == nil {
			continue
		}
		rules := block.Body.Rules
		first := cmp.Or(c.Blocks[0].Body, block.Body).Rules
		meta, err := withMembers(c.Meta, map[string]any{"firstChainId": first.ChainID, "chainId": rules.ChainID, "hardfork": rules.Hardfork})
		if err != nil {
			return nil, err
		}
		c.Meta = meta
		return rlp.EncodeToBytes(c)
	}
	return nil, errors.New("there are no blocks")
}

// withMembers adds members to a JSON object, and leaves its own as they are.
func withMembers(object []byte, added map[string]any) ([]byte, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	for name, value := range members {
		added[name] = value
	}
	return json.Marshal(added)
}
