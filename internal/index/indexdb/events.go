package indexdb

import (
	"sync"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

type eventType struct {
	name   string
	topics int
	data   abi.Arguments
}

type eventTable struct {
	topics []common.Hash
	types  map[common.Hash]eventType
}

var worldEvents = sync.OnceValue(func() eventTable {
	table := eventTable{types: map[common.Hash]eventType{}}
	for _, name := range []string{
		"WorldSpawned", "WorldUpgraded", "ExecutorUpdated", "RegistrationUpdated", "OwnerUpdated", "WriterUpdated", "MetadataUpdate",
		"ModelRegistered", "ContractDeployed", "ContractUpgraded", "SystemDescribed", "EventEmitted",
	} {
		e := solidity.World.ABI().Events[name]
		data := e.Inputs.NonIndexed()
		table.topics = append(table.topics, e.ID)
		table.types[e.ID] = eventType{name, 1 + len(e.Inputs) - len(data), data}
	}
	for op := schema.SetRecord; op <= schema.SetElement; op++ {
		table.topics = append(table.topics, op.Topic())
	}
	return table
})

// event is a log that has the shape of one of the world's, other than a change to a record. Its methods take a place among
// the parameters that are not indexed.
type event struct {
	name   string
	values []any
}

func decodeEvent(log *types.Log) (event, bool) {
	if len(log.Topics) == 0 {
		return event{}, false
	}
	t := worldEvents().types[log.Topics[0]]
	if len(log.Topics) != t.topics {
		return event{}, false
	}
	values, err := t.data.UnpackValues(log.Data)
	return event{t.name, values}, err == nil
}

func (e event) hash(i int) common.Hash       { return e.values[i].([32]byte) }
func (e event) address(i int) common.Address { return e.values[i].(common.Address) }
func (e event) bytes(i int) []byte           { return e.values[i].([]byte) }
func (e event) text(i int) string            { return e.values[i].(string) }
func (e event) flag(i int) bool              { return e.values[i].(bool) }

func topicAddress(log *types.Log, i int) common.Address {
	return common.BytesToAddress(log.Topics[i][:])
}
