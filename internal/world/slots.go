package world

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/world/schema"
)

// RecordSlots returns a function that gives the first storage slot of an entity's record in a model. Its scalar fields
// lie in the [schema.MaxFields] slots from there. Its strings and arrays lie elsewhere.
func RecordSlots(model string) func(entity common.Hash) common.Hash {
	name := schema.NameID(model)
	records := slot(crypto.Keccak256Hash(name[:], slotModels[:])).Add(modelRecords)
	return func(entity common.Hash) common.Hash { return crypto.Keccak256Hash(entity[:], records[:]) }
}
