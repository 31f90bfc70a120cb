package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// Decoded is a call, an event or an error with its arguments. Those of a world and its rooms are made readable:
// names are strings, keys and values are structs of the model's members, and a message is a tuple of its values.
type Decoded struct {
	// Contract is "world", a system's name, or a nameless system's address. It is empty for an error.
	Contract string
	// Address is that contract's. For an event that a system emitted through its world, it is the system's.
	Address common.Address
	Name    string
	Args    []abitype.Member
	Values  []abitype.Value
}

// String returns it as in "actions.move(direction: Right)", without the world's ABIs, schemas and entity ids.
// Names come from the chain, so the text may hold any character.
func (d Decoded) String() string {
	var args []abitype.Member
	var values []abitype.Value
	for i, arg := range d.Args {
		if d.Contract != worldLabel || arg.Name != "abiJson" && arg.Name != "schema" && arg.Name != "entity" {
			args, values = append(args, arg), append(values, d.Values[i])
		}
	}
	text := abitype.FormatCall(d.Name, args, values)
	if d.Contract == "" {
		return text
	}
	return d.Contract + "." + text
}

// Value returns the argument with a name, or nil.
func (d Decoded) Value(name string) abitype.Value {
	if i := d.index(name); i >= 0 {
		return d.Values[i]
	}
	return nil
}

func (d Decoded) index(name string) int {
	return slices.IndexFunc(d.Args, func(m abitype.Member) bool { return m.Name == name })
}

const (
	worldLabel = "world"
	cacheLimit = 4096
	// lookupGas bounds a question to a contract that only claims to be a world.
	lookupGas = 5_000_000
)

// Decoder reads the calls, logs and reverts of every world on a chain, and of their systems. It asks the chain
// about a contract or a model when it first meets it, at the latest block, and remembers the answer: see
// [Decoder.Observe]. What it cannot look up, it does not decode. It is not safe for concurrent use.
type Decoder struct {
	chain     Reader
	contracts map[common.Address]*known // nil for a contract that is neither a world nor a system
	models    map[modelKey]*schema.Model
}

type known struct {
	label string
	world common.Address
	abi   *abitype.ABI
}

type modelKey struct {
	world common.Address
	name  string
}

// NewDecoder returns a decoder that knows nothing yet.
func NewDecoder(chain Reader) *Decoder {
	return &Decoder{chain, map[common.Address]*known{}, map[modelKey]*schema.Model{}}
}

// Forget drops all that the decoder has looked up. Call it when the chain is rewound.
func (d *Decoder) Forget() {
	clear(d.contracts)
	clear(d.models)
}

// Observe drops what new logs outdate. A decoder that follows a chain must be shown each transaction's logs.
func (d *Decoder) Observe(logs []*types.Log) {
	for _, log := range logs {
		if len(log.Topics) < 2 {
			continue
		}
		switch event, _ := abitype.Find(worldABI().Events, log.Topics[0][:]); event.Name {
		case "WorldSpawned":
			delete(d.contracts, log.Address)
		case "ContractDeployed", "SystemDescribed":
			delete(d.contracts, common.BytesToAddress(log.Topics[1][:]))
		case "ModelRegistered":
			delete(d.models, modelKey{log.Address, schema.IDName(log.Topics[1])})
		}
	}
}

// Call decodes the input of a call to a world or a system.
func (d *Decoder) Call(ctx context.Context, to common.Address, input []byte) (Decoded, bool) {
	contract := d.contract(ctx, to)
	if contract == nil {
		return Decoded{}, false
	}
	call, ok := decodeSelected(contract.abi.Functions, input)
	return d.present(ctx, contract, to, call), ok
}

// Log decodes a log of a world or a system. An EventEmitted becomes the system's own event, if its ABI has it.
func (d *Decoder) Log(ctx context.Context, log *types.Log) (Decoded, bool) {
	contract := d.contract(ctx, log.Address)
	if contract == nil {
		return Decoded{}, false
	}
	event, ok := decodeLog(contract.abi, log)
	if !ok {
		event, ok = decodeLog(baseABI(), log)
	}
	if contract.world == log.Address && event.Name == "EventEmitted" {
		address := event.Value("system").(common.Address)
		if system := d.contract(ctx, address); system != nil && system.world == log.Address && address != log.Address {
			entry, found := abitype.Find(system.abi.Events, event.Value("selector").([]byte))
			if values, err := entry.UnpackEvent(event.Value("keys").([]byte), event.Value("data").([]byte)); found && err == nil {
				return Decoded{system.label, address, entry.Name, entry.Inputs, values}, true
			}
		}
	}
	return d.present(ctx, contract, log.Address, event), ok
}

func decodeSelected(entries []abitype.Entry, data []byte) (Decoded, bool) {
	entry, values, ok := abitype.Decode(entries, data)
	return Decoded{Name: entry.Name, Args: entry.Inputs, Values: values}, ok
}

func decodeLog(abi *abitype.ABI, log *types.Log) (Decoded, bool) {
	entry, values, ok := abitype.DecodeLog(abi.Events, log.Topics, log.Data)
	return Decoded{Name: entry.Name, Args: entry.Inputs, Values: values}, ok
}

func (d *Decoder) contract(ctx context.Context, address common.Address) *known {
	return remember(d.contracts, address, func() (*known, error) {
		slot, err := d.chain.StorageAt(ctx, address, world.WorldSlot, nil)
		world := common.BytesToAddress(slot)
		switch {
		case err != nil || world == common.Address{}:
			return nil, err
		case world == address:
			return &known{worldLabel, world, worldABI()}, nil
		}
		values, err := d.ask(ctx, world, "system", address)
		if values == nil {
			return nil, err
		}
		label := nameOf(values[1])
		if schema.CheckName(label) != nil || strings.EqualFold(label, worldLabel) { // no system may pass for the world
			label = address.Hex()
		}
		return &known{label, world, abiOrEmpty(values[2].(string))}, nil
	})
}

func (d *Decoder) model(ctx context.Context, world common.Address, name string) *schema.Model {
	return remember(d.models, modelKey{world, name}, func() (*schema.Model, error) {
		values, err := d.ask(ctx, world, "model", schema.NameID(name))
		if values == nil {
			return nil, err
		}
		model, err := schema.Decode(name, values[1].([]byte))
		return &model, err
	})
}

// remember caches what find returns, unless that fails.
func remember[K comparable, V any](cache map[K]*V, key K, find func() (*V, error)) *V {
	if value, ok := cache[key]; ok {
		return value
	}
	value, err := find()
	if err != nil {
		return nil
	}
	if len(cache) >= cacheLimit {
		clear(cache)
	}
	cache[key] = value
	return value
}

// ask calls a function of a world. If that reverts or its reply does not decode, it returns neither values nor an error.
func (d *Decoder) ask(ctx context.Context, world common.Address, function string, args ...any) ([]abitype.Value, error) {
	entry, data, err := Contract{ABI: worldABI()}.encode(function, args)
	if err != nil {
		return nil, err
	}
	output, err := d.chain.CallContract(ctx, ethereum.CallMsg{To: &world, Gas: lookupGas, Data: data}, nil)
	if _, reverted := revertData(err); err != nil && !reverted {
		return nil, fmt.Errorf("asking the world for a %s: %w", function, err)
	}
	values, _ := abitype.Unpack(entry.Outputs, output) // nil for rubbish
	return values, nil
}
