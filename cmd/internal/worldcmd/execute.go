package worldcmd

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

const argumentsHelp = `SYSTEM is a system's name or address, or "world". Arguments are typed by its ABI: an enum by name or index,
an array as [1,2], a struct as (1,2) or {x:1,y:2}.`

func executeCommand() *cli.Command {
	return &cli.Command{
		Name: "execute", Usage: "send a transaction to a system, and show its events", ArgsUsage: "SYSTEM FUNCTION [ARGUMENT...]",
		Description: argumentsHelp + "\n\nExample: tatami execute actions move Right",
		Flags:       connect.SendFlags(invocationFlags()...),
		Before:      flags.Arguments(2, flags.AnyNumber),
		Action:      connect.Action(execute),
	}
}

func callCommand() *cli.Command {
	return &cli.Command{
		Name: "call", Usage: "call a system's function, and show its results; nothing changes", ArgsUsage: "SYSTEM FUNCTION [ARGUMENT...]",
		Description: argumentsHelp + "\n\nExample: tatami call rooms getMemberCount 0",
		Flags:       connect.ReadFlags(append(invocationFlags(), flags.Text("", "call as this `ADDRESS`, instead of the account", "", "from"))...),
		Before:      flags.Arguments(2, flags.AnyNumber),
		Action:      connect.Action(call),
	}
}

func invocationFlags() []cli.Flag {
	return []cli.Flag{
		flags.Text("", "all the arguments as one `LIST`, with commas between", "", "calldata", "c"),
		flags.Amount("", "pay this many `WEI`, or an amount such as 1.5ether", input.Wei, "", "value"),
	}
}

func execute(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToSend(ctx)
	if err != nil {
		return err
	}
	in, err := readInvocation(ctx, conn, world)
	if err != nil {
		return err
	}
	if m := in.function.Mutability; m == "view" || m == "pure" {
		return fmt.Errorf("%s changes nothing: read it with \"%s call\"", display.Printable(in.function.Name), conn.CLI.App.Name)
	}
	receipt, err := world.Client().Send(ctx, in.contract.Address, in.value, in.data)
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, nil)
}

func call(ctx context.Context, conn *connect.Conn) error {
	caller, err := conn.Caller(ctx)
	if err != nil {
		return err
	}
	world, err := conn.World(ctx, conn.Reader().As(caller))
	if err != nil {
		return err
	}
	in, err := readInvocation(ctx, conn, world)
	if err != nil {
		return err
	}
	output, err := world.Client().Call(ctx, in.contract.Address, in.value, in.data)
	if err != nil {
		return err
	}
	outputs := in.function.Outputs
	values, err := abitype.Unpack(outputs, output)
	if err != nil {
		return fmt.Errorf("the answer %#.100x does not fit the ABI of %s: %w", output, in.function.Name, err)
	}
	if len(outputs) == 1 {
		return conn.Print(outputs[0].Type.JSON(values[0]), outputs[0].Type.Format(values[0]))
	}
	var lines []string
	for i := range outputs {
		lines = append(lines, abitype.FormatList(outputs[i:i+1], values[i:i+1]))
	}
	return conn.Print(abitype.Tuple(outputs).JSON(values), lines...)
}

// invocation is a call as the command line gives it.
type invocation struct {
	contract client.Contract
	function abitype.Entry
	data     []byte
	value    *big.Int
}

func readInvocation(ctx context.Context, conn *connect.Conn, world *client.World) (in invocation, err error) {
	c := conn.CLI
	args := c.Args().Slice()
	if in.contract = world.Contract; !namesWorld(world, args[0]) {
		if in.contract, err = findContract(ctx, conn, world, args[0]); err != nil {
			return in, err
		}
	}
	if c.IsSet("calldata") {
		if len(args) > 2 {
			return in, errors.New("give the arguments either after the function or in --calldata, not both")
		}
		in.function, in.data, err = encodeList(in.contract.ABI, args[1], c.String("calldata"))
	} else {
		in.function, in.data, err = encodeArgs(in.contract.ABI, args[1], args[2:])
	}
	if err != nil {
		return in, errors.New(display.Printable(err.Error())) // it quotes the ABI, which is anyone's text
	}
	if in.value = flags.Value[*big.Int](c, "value"); in.value != nil && in.value.Sign() > 0 && in.function.Mutability == "nonpayable" {
		return in, fmt.Errorf("--value: %s is not payable", in.function.Name)
	}
	return in, nil
}

// encodeArgs returns a function and its calldata, given a text for each argument.
func encodeArgs(abi *abitype.ABI, name string, args []string) (abitype.Entry, []byte, error) {
	return encodeCall(abi, name, len(args), func(inputs []abitype.Member) ([]abitype.Value, error) { return abitype.ParseArgs(inputs, args) })
}

// encodeList is encodeArgs for arguments in one text.
func encodeList(abi *abitype.ABI, name, list string) (abitype.Entry, []byte, error) {
	items, err := abitype.SplitList(list)
	if err != nil {
		return abitype.Entry{}, nil, err
	}
	return encodeCall(abi, name, len(items), func(inputs []abitype.Member) ([]abitype.Value, error) { return abitype.ParseList(inputs, list) })
}

func encodeCall(abi *abitype.ABI, name string, count int, parse func([]abitype.Member) ([]abitype.Value, error)) (abitype.Entry, []byte, error) {
	function, err := abi.Function(name, count)
	if err != nil {
		return function, nil, err
	}
	values, err := parse(function.Inputs)
	if err != nil {
		return function, nil, fmt.Errorf("%s: %w", function.Name, err)
	}
	packed, err := abitype.Pack(function.Inputs, values)
	return function, slices.Concat(function.ID[:4], packed), err
}
