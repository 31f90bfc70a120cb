package worldcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/world/client"
)

var errLastOwner = errors.New(`the world knows of no other owner, so hand it over with "auth transfer"`)

func authCommand() *cli.Command {
	command := func(name, usage string, own []cli.Flag, run func(context.Context, *connect.Conn) error) *cli.Command {
		return &cli.Command{
			Name: name, Usage: usage, ArgsUsage: "writer|owner RESOURCE ACCOUNT",
			Description: "A writer's RESOURCE is a model. An owner's may also be a system, or \"world\"; where a name could mean\n" +
				"two of these, write model:NAME or system:NAME. ACCOUNT is an address, or the name of a system or contract.\n\n" +
				"Example: tatami auth " + name + " writer Position actions",
			Flags: own, Before: flags.Arguments(3, 3), Action: connect.Action(run),
		}
	}
	return &cli.Command{
		Name: "auth", Usage: "list, grant, revoke and hand over the rights of writers and owners",
		Description: "Example: tatami auth grant writer Position actions",
		Subcommands: []*cli.Command{
			command("grant", "make an account a writer or an owner", connect.SendFlags(), changeRight("grant")),
			command("revoke", "undo a grant", connect.SendFlags(), changeRight("revoke")),
			command("check", "show whether an account was granted this very right", connect.ReadFlags(), checkRight),
			{
				Name: "list", Usage: "show who may do what", ArgsUsage: "[ACCOUNT]",
				Description: "ACCOUNT, an address or a system's name, keeps only its rights.\n\nExample: tatami auth list actions",
				Flags:       connect.ReadFlags(), Before: flags.Arguments(0, 1), Action: connect.Action(listRights),
			},
			{
				Name: "transfer", Usage: "hand over the world, and all that the account owns in it, at once", ArgsUsage: "ACCOUNT",
				Description: "ACCOUNT is the new owner: an address, system:NAME or contract:NAME. Only it can give anything back.\n\n" +
					"Example: tatami auth transfer 0x70997970C51812dc3A010C7d01b50e0d17dc79C8",
				Flags: connect.SendFlags(), Before: flags.Arguments(1, 1), Action: connect.Action(transferRights),
			},
		},
	}
}

// right is an owner's or a writer's role on a resource, as the auth commands name it.
type right struct {
	role     string // as the world's functions spell it, in grantWriter and isOwner
	resource client.Resource
	account  common.Address
}

func changeRight(verb string) func(context.Context, *connect.Conn) error {
	return func(ctx context.Context, conn *connect.Conn) error {
		world, err := conn.WorldToSend(ctx)
		if err != nil {
			return err
		}
		r, err := readRight(ctx, conn, world)
		if err != nil {
			return err
		}
		if verb == "revoke" && r == (right{"Owner", client.Resource{}, world.Client().From()}) {
			if err := keepAnOwner(ctx, conn, world); err != nil {
				return err
			}
		}
		receipt, err := world.Send(ctx, verb+r.role, r.resource[:], r.account)
		if client.IsRevert(err, "LastOwner") {
			return fmt.Errorf("%w: %w", errLastOwner, err)
		} else if err != nil {
			return err
		}
		return printReceipt(ctx, conn, receipt, nil)
	}
}

// keepAnOwner refuses to let the account give up a world of version 1 that has no other owner. Later worlds refuse
// that themselves.
func keepAnOwner(ctx context.Context, conn *connect.Conn, world *client.World) error {
	if version, err := world.Version(ctx); err != nil || version > 1 {
		return err
	}
	rights, err := rightsIn(ctx, conn, world)
	others := slices.DeleteFunc(rights, func(r right) bool {
		return r.role != "Owner" || r.resource != client.Resource{} || r.account == world.Client().From() || r.account == common.Address{}
	})
	if err == nil && len(others) == 0 {
		err = errLastOwner
	}
	return err
}

func transferRights(ctx context.Context, conn *connect.Conn) error {
	// One who writes "auth transfer actions" may mean to give that system away, and would lose the world to it.
	text := conn.CLI.Args().First()
	if !strings.HasPrefix(text, "0x") && !strings.Contains(text, ":") {
		return fmt.Errorf("the new owner, which gets the whole world, is an address, system:NAME or contract:NAME, and not %.64q", text)
	}
	world, err := conn.WorldToSend(ctx)
	if err != nil {
		return err
	}
	to, err := findAccount(ctx, conn, world, text)
	if err != nil {
		return fmt.Errorf("the new owner: %w", err)
	}
	receipts, err := world.Transfer(ctx, to)
	for _, receipt := range receipts {
		err = errors.Join(err, printReceipt(ctx, conn, receipt, nil))
	}
	return err
}

func checkRight(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToRead(ctx)
	if err != nil {
		return err
	}
	r, err := readRight(ctx, conn, world)
	if err != nil {
		return err
	}
	held, err := r.isHeld(ctx, world)
	if err != nil {
		return err
	}
	return conn.Print(held, strconv.FormatBool(held))
}

func (r right) isHeld(ctx context.Context, world *client.World) (bool, error) {
	values, err := world.Call(ctx, "is"+r.role, r.resource[:], r.account)
	return err == nil && values[0].(bool), err
}

func readRight(ctx context.Context, conn *connect.Conn, world *client.World) (r right, err error) {
	args := conn.CLI.Args()
	resource := args.Get(1)
	switch args.First() {
	case "writer":
		r.role, resource = "Writer", "model:"+strings.TrimPrefix(resource, "model:")
	case "owner":
		r.role = "Owner"
	default:
		return r, fmt.Errorf("%q is not a role: give writer or owner", args.First())
	}
	if r.resource, err = findResource(ctx, world, resource); err != nil {
		return r, err
	}
	r.account, err = findAccount(ctx, conn, world, args.Get(2))
	return r, err
}

func findResource(ctx context.Context, world *client.World, text string) (client.Resource, error) {
	asModel := func(name string) (client.Resource, error) {
		model, err := findModel(ctx, world, name)
		return client.ModelResource(model.Name), err
	}
	asSystem := func(name string) (client.Resource, error) {
		system, err := findSystem(ctx, world, name)
		return client.SystemResource(system.Address), err
	}
	switch kind, name, _ := strings.Cut(text, ":"); {
	case namesWorld(world, text):
		return client.Resource{}, nil
	case kind == "model" && name != "":
		return asModel(name)
	case kind == "system" && name != "":
		return asSystem(name)
	case strings.HasPrefix(text, "0x"):
		return asSystem(text)
	}
	model, modelErr := asModel(text)
	system, systemErr := asSystem(text)
	switch noModel, noSystem := errors.Is(modelErr, client.ErrNotFound), errors.Is(systemErr, client.ErrNotFound); {
	case modelErr == nil && systemErr == nil:
		return client.Resource{}, fmt.Errorf("both a model and a system are named %s: write model:%[1]s or system:%[1]s", text)
	case noModel && noSystem:
		return client.Resource{}, fmt.Errorf("no model or system is named %s in the world at %s", text, world.Address)
	case noSystem:
		return model, modelErr
	case noModel || modelErr == nil:
		return system, systemErr
	}
	return client.Resource{}, modelErr
}
