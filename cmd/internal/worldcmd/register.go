package worldcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

const registerExample = `Example: tatami register model Health --key "address player" --field "uint16 points"`

func registerCommand() *cli.Command {
	repeatedFlag := func(name, usage string) cli.Flag {
		return &cli.GenericFlag{Name: name, Usage: usage, Value: new(repeated)}
	}
	return &cli.Command{
		Name: "register", Usage: "add a model to a world", Description: registerExample,
		Subcommands: []*cli.Command{{
			Name: "model", Usage: "register a model, or upgrade one", ArgsUsage: "NAME|CLASS",
			Description: "Give a NAME with its keys and fields, which takes no compiler, or the address of a deployed model CLASS.\n" +
				"With no --field, the model is a tag. An upgrade may only append fields or enum variants.\n\n" + registerExample,
			Flags: connect.SendFlags(
				repeatedFlag("key", "a key, as \"`TYPE NAME`\"; repeat the flag or use commas for more"),
				repeatedFlag("field", "a field, as \"`TYPE NAME`\"; repeat the flag or use commas for more"),
				repeatedFlag("enum", "an enum's `DEFINITION`, as in Direction=Left,Right"),
				repeatedFlag("struct", "a struct's `DEFINITION`, as in \"Vec2=uint32 x,uint32 y\", after any struct that it holds"),
				flags.Switch("", "have the world keep a list of the records", "indexed"),
				flags.Switch("", "give the model no key, and so one record", "singleton"),
			),
			Before: flags.Arguments(1, 1), Action: connect.Action(registerModel),
		}},
	}
}

// repeated is a flag that may be given many times. The library's own would cut each value at its commas.
type repeated []string

func (r *repeated) Set(value string) error {
	*r = append(*r, value)
	return nil
}

func (r *repeated) String() string { return strings.Join(*r, " ") }

func registerModel(ctx context.Context, conn *connect.Conn) error {
	c := conn.CLI
	if strings.HasPrefix(c.Args().First(), "0x") {
		return registerClass(ctx, conn)
	}
	list := func(flag string) []string { return *c.Generic(flag).(*repeated) }
	switch keyed := len(list("key")) > 0; {
	case !keyed && !c.Bool("singleton"):
		return errors.New(`a model needs a --key, as in --key "address player" --field "uint16 points", or else --singleton`)
	case c.Bool("singleton") && (keyed || c.Bool("indexed")):
		return errors.New("--singleton cannot be used with --key or --indexed")
	}
	model, err := declareModel(c.Args().First(), list("enum"), list("struct"), list("key"), list("field"))
	if err != nil {
		return err
	}
	model.Indexed = c.Bool("indexed")
	world, err := conn.WorldToSend(ctx)
	if err != nil {
		return err
	}
	if has, err := world.HasModel(ctx, model); err != nil {
		return err
	} else if has {
		current, err := world.Model(ctx, model.Name)
		if err != nil {
			return err
		}
		return conn.Print(display.Object{"model": model.Name, "class": current.Class.Hex()}, "model "+model.Name+" is registered already, with this schema")
	}
	if err := world.RequireVersion(ctx, model.Format(), "a singleton, a tag, or an array of fixed length or of more than scalars"); err != nil {
		return err
	}
	if err := world.CheckMayRegister(ctx, model.Name); err != nil {
		return err
	}
	class, err := world.Client().DeployClass(ctx, model.ClassCode())
	if err != nil {
		return fmt.Errorf("deploying the model's class: %w", err)
	}
	return register(ctx, conn, world, class)
}

func registerClass(ctx context.Context, conn *connect.Conn) error {
	flags := []string{"key", "field", "enum", "struct", "indexed", "singleton"}
	if i := slices.IndexFunc(flags, conn.CLI.IsSet); i >= 0 {
		return fmt.Errorf("--%s cannot be used with a class, which has its own schema", flags[i])
	}
	class, err := connect.ParseAddress(conn.CLI.Args().First())
	if err != nil {
		return err
	}
	world, err := conn.WorldToSend(ctx)
	if err != nil {
		return err
	}
	return register(ctx, conn, world, class)
}

func register(ctx context.Context, conn *connect.Conn, world *client.World, class common.Address) error {
	receipt, err := world.RegisterModel(ctx, class)
	if err != nil {
		return err
	}
	name := display.RegisteredName(ctx, client.NewDecoder(conn.Eth), receipt.Logs)
	return printReceipt(ctx, conn, receipt, display.Object{"model": name, "class": class.Hex()}, "registered model "+name)
}

// declareModel builds a model from the values of register model's flags, and checks it.
func declareModel(name string, enums, structs, keys, fields []string) (schema.Model, error) {
	named := map[string]abitype.Type{}
	for _, text := range enums {
		if err := defineType(named, abitype.Enum, text); err != nil {
			return schema.Model{}, fmt.Errorf("--enum: %w", err)
		}
	}
	for _, text := range structs {
		if err := defineType(named, abitype.Struct, text); err != nil {
			return schema.Model{}, fmt.Errorf("--struct: %w", err)
		}
	}
	model := schema.Model{Name: name}
	var err error
	if model.Keys, err = declareMembers(named, keys...); err != nil {
		return model, fmt.Errorf("--key: %w", err)
	}
	if model.Fields, err = declareMembers(named, fields...); err != nil {
		return model, fmt.Errorf("--field: %w", err)
	}
	return model, model.Check()
}

func defineType(named map[string]abitype.Type, kind abitype.Kind, text string) (err error) {
	name, body, ok := strings.Cut(text, "=")
	if !ok {
		return fmt.Errorf("%.100q is not a name, \"=\" and a list", text)
	}
	t := abitype.Type{Kind: kind, Name: strings.TrimSpace(name)}
	if err := schema.CheckName(t.Name); err != nil {
		return err
	}
	if _, err := abitype.ParseType(t.Name, named); err == nil {
		return fmt.Errorf("there is a type %s already", t.Name)
	}
	if kind == abitype.Struct {
		t.Members, err = declareMembers(named, body)
	} else {
		for variant := range strings.SplitSeq(body, ",") {
			t.Variants = append(t.Variants, strings.TrimSpace(variant))
		}
	}
	// Each struct is bounded as it is declared: if each held two of the one before, their sizes would double.
	if most := max(schema.MaxFields, schema.MaxKeys); len(abitype.Flatten(t.Members)) > most {
		return fmt.Errorf("%s has more than the %d fields that a model may", t.Name, most)
	}
	if schema.Parts(t.Members) > schema.MaxParts {
		return fmt.Errorf("%s has, with the insides of its arrays, more than the %d parts that a model may", t.Name, schema.MaxParts)
	}
	named[t.Name] = t
	return err
}

// declareMembers reads lists of declarations, which have commas between.
func declareMembers(named map[string]abitype.Type, lists ...string) (members []abitype.Member, err error) {
	for _, list := range lists {
		for declaration := range strings.SplitSeq(list, ",") {
			member, err := abitype.ParseMember(declaration, named)
			if err != nil {
				return nil, err
			}
			members = append(members, member)
		}
	}
	return members, nil
}
