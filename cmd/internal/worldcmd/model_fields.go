package worldcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

// fieldFlag and indexFlag narrow a model command to one field of a record, and to one element of that.
func fieldFlag() cli.Flag {
	return &cli.StringFlag{Name: "field", Usage: "the one field, by its `NAME` or by a path such as vec.x"}
}

func indexFlag() cli.Flag {
	return &cli.StringFlag{Name: "index", Usage: "the one element of that field, by its `PLACE` from 0"}
}

func arrayCommands() []*cli.Command {
	const bag = " Bag " + examplePlayer + " --field items"
	return []*cli.Command{{
		Name: "push", Usage: "add an element to the end of an array", ArgsUsage: "MODEL KEY... --field NAME VALUE",
		Description: "Example: tatami model push" + bag + " 7",
		Flags:       connect.SendFlags(fieldFlag()), Before: flags.Arguments(2, flags.AnyNumber), Action: modelAction((*connect.Conn).WorldToSend, pushElement),
	}, {
		Name: "pop", Usage: "remove the last element of an array", ArgsUsage: "MODEL KEY... --field NAME",
		Description: "Example: tatami model pop" + bag,
		Flags:       connect.SendFlags(fieldFlag()), Before: flags.Arguments(1, flags.AnyNumber), Action: modelAction((*connect.Conn).WorldToSend, popElement),
	}, {
		Name: "length", Usage: "show the number of an array's elements", ArgsUsage: "MODEL KEY... --field NAME",
		Description: "Example: tatami model length" + bag,
		Flags:       connect.ReadFlags(fieldFlag()), Before: flags.Arguments(1, flags.AnyNumber), Action: modelAction((*connect.Conn).WorldToRead, showLength),
	}}
}

func namesPart(c *cli.Context) bool { return c.IsSet("field") || c.IsSet("index") }

// part is the field, or the element, that a command names.
type part struct {
	keys  []abitype.Value
	field string
	// array is nil where the command is about the whole field.
	array *client.Array
	index uint64
	// of is the type of the field or element, and value the last argument of a command that writes one.
	of    abitype.Type
	value abitype.Value
}

// partForm says what a command takes besides the keys and --field.
type partForm struct{ array, value bool }

func findPart(ctx context.Context, c *cli.Context, world *client.World, model client.Model, form partForm) (p part, err error) {
	if p.field = c.String("field"); p.field == "" {
		return p, errors.New("name the field with --field")
	}
	_, member, err := model.Field(p.field)
	if err != nil {
		return p, err
	}
	args, text := c.Args().Tail(), ""
	if form.value {
		if len(args) <= len(model.Keys) {
			return p, fmt.Errorf("model %s: give the keys %s, and then a value", model.Name, abitype.Tuple(model.Keys))
		}
		args, text = args[:len(args)-1], args[len(args)-1]
	}
	if p.keys, err = abitype.ParseArgs(model.Keys, args); err != nil {
		return p, fmt.Errorf("model %s: %w", model.Name, err)
	}
	if c.IsSet("index") {
		n, err := input.Integer(c.String("index"))
		if err != nil || !n.IsUint64() {
			return p, fmt.Errorf("--index: %.80q is not a place in an array: count from 0", c.String("index"))
		}
		p.index, form.array = n.Uint64(), true
	}
	if p.of = member.Type; form.array {
		if p.array, err = world.Array(ctx, model.Model, p.keys, p.field); err != nil {
			return p, err
		}
		p.of = p.array.Elem
	}
	if form.value {
		if p.value, err = p.of.Parse(text); err != nil {
			return p, fmt.Errorf("model %s: %s: %w", model.Name, p.field, err)
		}
	}
	return p, nil
}

func getPart(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
	p, err := findPart(ctx, conn.CLI, world, model, partForm{})
	if err != nil {
		return err
	}
	if p.array != nil {
		p.value, err = p.array.Get(ctx, p.index)
	} else {
		p.value, err = world.Field(ctx, model.Model, p.keys, p.field)
	}
	if err != nil {
		return err
	}
	return conn.Print(p.of.JSON(p.value), p.of.Format(p.value))
}

func showLength(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
	p, err := findPart(ctx, conn.CLI, world, model, partForm{array: true})
	if err != nil {
		return err
	}
	length, err := p.array.Len(ctx)
	if err != nil {
		return err
	}
	return conn.Print(length, fmt.Sprint(length))
}

var (
	setPart = changePart(partForm{value: true}, func(ctx context.Context, world *client.World, model client.Model, p part) (*types.Receipt, error) {
		if p.array != nil {
			return p.array.Set(ctx, p.index, p.value)
		}
		return world.SetField(ctx, model.Model, p.keys, p.field, p.value)
	})
	pushElement = changePart(partForm{array: true, value: true}, func(ctx context.Context, _ *client.World, _ client.Model, p part) (*types.Receipt, error) {
		return p.array.Push(ctx, p.value)
	})
	popElement = changePart(partForm{array: true}, func(ctx context.Context, _ *client.World, _ client.Model, p part) (*types.Receipt, error) {
		return p.array.Pop(ctx)
	})
)

// changePart makes a command that finds a part, sends a change to it, and prints the receipt.
func changePart(form partForm, send func(context.Context, *client.World, client.Model, part) (*types.Receipt, error)) modelRun {
	return func(ctx context.Context, conn *connect.Conn, world *client.World, model client.Model) error {
		p, err := findPart(ctx, conn.CLI, world, model, form)
		if err != nil {
			return err
		}
		receipt, err := send(ctx, world, model, p)
		if err != nil {
			return err
		}
		return printReceipt(ctx, conn, receipt, nil)
	}
}
