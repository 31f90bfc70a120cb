package connect

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

// A world keeps the ABIs of its systems, but not those of a project's ordinary contracts, such as its tokens. This
// file finds those in deployments.json.

// Contracts returns a world's ordinary contracts, by name.
func (conn *Conn) Contracts(world *client.World) map[string]client.Contract {
	contracts := map[string]client.Contract{}
	for name, recorded := range conn.deployment(world.Address).Contracts {
		if abi, err := abitype.ParseABI(recorded.ABI); err == nil {
			contracts[name] = world.Client().Contract(recorded.Address, abi)
		}
	}
	return contracts
}

type recordedContract struct {
	name    string
	address common.Address
	abi     *abitype.ABI
}

// recordedContracts returns the ordinary contracts of all the project's worlds on the chain.
func (conn *Conn) recordedContracts() (all []recordedContract) {
	if conn.project.dir == "" {
		return nil
	}
	worlds, _ := project.Deployments(conn.project.dir) // what cannot be read stays undecoded
	for _, world := range worlds {
		for name, recorded := range world.Contracts {
			if abi, err := abitype.ParseABI(recorded.ABI); err == nil && world.ChainID == conn.chainID.Uint64() {
				all = append(all, recordedContract{name, recorded.Address, abi})
			}
		}
	}
	return all
}

// ContractLog decodes a log of one of the project's ordinary contracts. For any other, the result has no Name.
func (conn *Conn) ContractLog(log *types.Log) client.Decoded {
	for _, contract := range conn.recordedContracts() {
		if contract.address != log.Address {
			continue
		}
		if event, values, ok := abitype.DecodeLog(contract.abi.Events, log.Topics, log.Data); ok {
			return client.Decoded{Contract: contract.name, Address: log.Address, Name: event.Name, Args: event.Inputs, Values: values}
		}
	}
	return client.Decoded{}
}

// decodeRevert spells out a revert that is a custom error of one of the project's ordinary contracts.
func (conn *Conn) decodeRevert(err error) error {
	revert, ok := errors.AsType[*client.RevertError](err)
	if !ok || revert.Custom.Name != "" {
		return err
	}
	for _, contract := range conn.recordedContracts() {
		if custom, values, ok := abitype.Decode(contract.abi.Errors, revert.Data); ok {
			decoded := client.Decoded{Name: custom.Name, Args: custom.Inputs, Values: values}
			before, after, _ := strings.Cut(err.Error(), revert.Error())
			return fmt.Errorf("%s%w%s", before, &client.RevertError{Data: revert.Data, Reason: decoded.String(), Custom: decoded}, after)
		}
	}
	return err
}
