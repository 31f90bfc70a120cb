package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/executor"
)

// deployer is the CREATE2 deployer. Its input is a salt, then creation code.
var deployer = params.DeterministicFactoryAddress

// ContractAddress returns where [Client.DeployContract] puts a contract, on any chain and for any account.
func ContractAddress(creationCode []byte) common.Address {
	return crypto.CreateAddress2(deployer, common.Hash{}, crypto.Keccak256(creationCode))
}

// ClassAddress returns where [Client.DeployClass] puts runtime code, on any chain and for any account.
func ClassAddress(code []byte) common.Address { return ContractAddress(executor.CreationCode(code)) }

// DeployClass is [Client.DeployContract] for runtime code, such as a system's or [schema.Model.ClassCode].
func (c *Client) DeployClass(ctx context.Context, code []byte) (common.Address, error) {
	if err := checkClassSize(code); err != nil {
		return common.Address{}, err
	}
	return c.DeployContract(ctx, executor.CreationCode(code))
}

func checkClassSize(code []byte) error {
	if len(code) == 0 || len(code) > params.MaxCodeSize {
		return fmt.Errorf("a class must have from 1 to %d bytes of code, and this has %d", params.MaxCodeSize, len(code))
	}
	return nil
}

// DeployContract creates a contract through the CREATE2 deployer, unless it exists already. On a chain that lacks
// the deployer it first installs that, which costs the account up to 0.01 ETH.
func (c *Client) DeployContract(ctx context.Context, creationCode []byte) (common.Address, error) {
	address := ContractAddress(creationCode)
	if code, err := c.Code(ctx, address); err != nil || len(code) > 0 {
		return address, err
	}
	return address, c.SendAll(ctx, []*Transaction{creation(common.Hash{}, creationCode)}, nil)
}

// creation returns the transaction that has the deployer create a contract.
func creation(salt common.Hash, creationCode []byte) *Transaction {
	return &Transaction{
		To: deployer, Data: slices.Concat(salt[:], creationCode),
		Creates: crypto.CreateAddress2(deployer, salt, crypto.Keccak256(creationCode)),
	}
}

// installDeployer sends the one transaction that can create the deployer. Its signature is made up, so nobody has
// the sender's key, and it names no chain, so it gives the same address on all.
func (c *Client) installDeployer(ctx context.Context) error {
	if code, err := c.Code(ctx, deployer); err != nil || len(code) > 0 {
		return err
	}
	signature := new(big.Int).SetBytes(bytes.Repeat([]byte{0x22}, 32))
	tx := types.NewTx(&types.LegacyTx{
		GasPrice: big.NewInt(100 * params.GWei), Gas: 100_000,
		Data: slices.Concat(common.FromHex("604580600e600039806000f350fe"), params.DeterministicFactoryCode),
		V:    big.NewInt(27), R: signature, S: signature,
	})
	from, err := types.HomesteadSigner{}.Sender(tx)
	if err != nil {
		return err
	}
	head, err := c.backend.HeaderByNumber(ctx, nil)
	if err != nil {
		return err
	}
	if head.BaseFee != nil && head.BaseFee.Cmp(tx.GasPrice()) > 0 {
		return errors.New("its transaction pays 100 gwei for gas, and the base fee is higher")
	}
	// The sender is paid only once the chain has no other objection, since that money cannot be had back.
	// Most nodes say "insufficient funds", and Hardhat's "doesn't have enough funds".
	keyless := &sender{client: c, from: from}
	err = keyless.broadcast(ctx, tx)
	if mentions(err, "funds") {
		if _, err := c.Send(ctx, from, tx.Cost(), nil); err != nil {
			return err
		}
		err = keyless.broadcast(ctx, tx)
	}
	if err != nil {
		return fmt.Errorf("the chain refuses its transaction, which has no chain id; use a node that allows such, or ask the chain's operator to add the contract: %w", err)
	}
	keyless.track(Transaction{}, tx)
	return keyless.wait(ctx)
}
