package tatami_test

import (
	"context"
	"fmt"
	"log"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A send returns once it is mined, so its effect can be read at once.
func Example() {
	ctx := context.Background()
	devnet, err := tatami.New(tatami.Config{})
	check(err)
	defer devnet.Close()

	friend := common.HexToAddress("0xf00d")
	_, err = devnet.Send(ctx, node.Request{From: devnet.Address(0), To: &friend, Value: big.NewInt(42)})
	check(err)

	balance, err := devnet.Client().BalanceAt(ctx, friend, nil)
	check(err)
	fmt.Println(balance)
	// Output: 42
}

// A snapshot holds the blocks, the state, the clock and the pool.
func Example_snapshot() {
	devnet, err := tatami.New(tatami.Config{})
	check(err)
	defer devnet.Close()

	id, err := devnet.Snapshot()
	check(err)
	check(devnet.SetNextBlockTimestamp(4_000_000_000))
	check(devnet.MineBlocks(1))
	fmt.Println(devnet.Head().Number(), devnet.Head().Header.Time)

	_, err = devnet.Revert(id)
	check(err)
	fmt.Println(devnet.Head().Number(), devnet.Node.NextBlockTimestamp() < 4_000_000_000)
	// Output:
	// 1 4000000000
	// 0 true
}

// Any address can send once it is impersonated.
func Example_impersonation() {
	devnet, err := tatami.New(tatami.Config{})
	check(err)
	defer devnet.Close()

	whale := common.HexToAddress("0x1234")
	check(devnet.SetBalance(whale, big.NewInt(params.Ether)))
	check(devnet.Impersonate(whale))
	hash, err := devnet.Send(context.Background(), node.Request{From: whale, To: new(devnet.Address(0))})
	check(err)
	tx, err := devnet.Transaction(context.Background(), hash)
	check(err)
	fmt.Println(tx.From)
	// Output: 0x0000000000000000000000000000000000001234
}

// A contract written in Go is deployed and called through go-ethereum's bindings, like any other.
func ExampleDevnet_Transactor() {
	greeter := executor.NewClass("Greeter", executor.Func("greet()", func(f *executor.Frame, _ executor.Args) []byte {
		return executor.Encode("hello, " + f.Caller().Hex())
	}))
	devnet, err := tatami.New(tatami.Config{Classes: []*executor.Class{greeter}})
	check(err)
	defer devnet.Close()

	client := devnet.Client()
	address, _, err := bind.DeployContract(devnet.Transactor(0), executor.CreationCode(greeter.Code()), client, nil)
	check(err)

	greeterABI, err := abi.JSON(strings.NewReader(`[{"type": "function", "name": "greet", "outputs": [{"type": "string"}]}]`))
	check(err)
	var out []any
	contract := bind.NewBoundContract(address, greeterABI, client, client, client)
	check(contract.Call(&bind.CallOpts{From: devnet.Address(1)}, &out, "greet"))
	fmt.Println(out[0])
	// Output: hello, 0x70997970C51812dc3A010C7d01b50e0d17dc79C8
}
