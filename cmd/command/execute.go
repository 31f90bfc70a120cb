package command

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/urfave/cli/v2"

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
		Flags:       sendFlags(invocationFlags()...),
		Before:      arguments(2, anyNumber),
		Action:      clientAction(execute),
	}
}

func callCommand() *cli.Command {
	return &cli.Command{
		Name: "call", Usage: "call a system's function, and show its results; nothing changes", ArgsUsage: "SYSTEM FUNCTION [ARGUMENT...]",
		Description: argumentsHelp + "\n\nExample: tatami call rooms getMemberCount 0",
		Flags:       readFlags(append(invocationFlags(), textFlag("", "call as this `ADDRESS`, instead of the account", "", "from"))...),
		Before:      arguments(2, anyNumber),
		Action:      clientAction(call),
	}
}

func invocationFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("", "all the arguments as one `LIST`, with commas between", "", "calldata", "c"),
		amountFlag("", "pay this many `WEI`, or an amount such as 1.5ether", input.Wei, "", "value"),
	}
}

const anyNumber = 1 << 30

// arguments checks the number of a command's arguments, before it connects.
func arguments(least, most int) cli.BeforeFunc {
	return func(c *cli.Context) error {
		switch {
		case c.NArg() < least:
			return usageError(c, fmt.Errorf("too few arguments: give %s", c.Command.ArgsUsage), false)
		case c.NArg() > most:
			return usageError(c, fmt.Errorf("unexpected argument %q", c.Args().Get(most)), false)
		}
		return nil
	}
}

func execute(ctx context.Context, conn *connection) error {
	world, err := conn.worldToSend(ctx)
	if err != nil {
		return err
	}
	in, err := readInvocation(ctx, conn.cli, world)
	if err != nil {
		return err
	}
	if m := in.function.Mutability; m == "view" || m == "pure" {
		return fmt.Errorf("%s changes nothing: read it with \"%s call\"", printable(in.function.Name), conn.cli.App.Name)
	}
	receipt, err := world.Client().Send(ctx, in.contract.Address, in.value, in.data)
	if err != nil {
		return err
	}
	return conn.printReceipt(ctx, receipt, nil)
}

func call(ctx context.Context, conn *connection) error {
	caller, err := conn.caller(ctx)
	if err != nil {
		return err
	}
	world, err := conn.world(ctx, conn.reader().As(caller))
	if err != nil {
		return err
	}
	in, err := readInvocation(ctx, conn.cli, world)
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
		return conn.print(outputs[0].Type.JSON(values[0]), outputs[0].Type.Format(values[0]))
	}
	var lines []string
	for i := range outputs {
		lines = append(lines, abitype.FormatList(outputs[i:i+1], values[i:i+1]))
	}
	return conn.print(abitype.Tuple(outputs).JSON(values), lines...)
}

// caller returns --from, or else the account, or else nil: reading takes no key.
func (conn *connection) caller(ctx context.Context) (*bind.TransactOpts, error) {
	if conn.cli.IsSet("from") {
		from, err := parseAddress(conn.cli.String("from"))
		if err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
		return &bind.TransactOpts{From: from}, nil
	}
	account, err := conn.account(ctx)
	if errors.Is(err, errNoAccount) && !conn.cli.IsSet("dev-account") {
		return nil, nil
	}
	return account, err
}

// invocation is a call as the command line gives it.
type invocation struct {
	contract client.Contract
	function abitype.Entry
	data     []byte
	value    *big.Int
}

func readInvocation(ctx context.Context, c *cli.Context, world *client.World) (in invocation, err error) {
	args := c.Args().Slice()
	if in.contract = world.Contract; !namesWorld(world, args[0]) {
		system, err := findSystem(ctx, world, args[0])
		if err != nil {
			return in, err
		}
		in.contract = system.Contract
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
		return in, errors.New(printable(err.Error())) // it quotes the ABI, which is anyone's text
	}
	if in.value = flagValue[*big.Int](c, "value"); in.value != nil && in.value.Sign() > 0 && in.function.Mutability == "nonpayable" {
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
