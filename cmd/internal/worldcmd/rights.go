package worldcmd

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/solidity"
)

// rightsIn returns every right that a world holds. A world cannot list its rights, so its logs say who ever had one,
// and the world is asked which still stand.
func rightsIn(ctx context.Context, conn *connect.Conn, world *client.World) ([]right, error) {
	events := solidity.World.ABI().Events
	roles := map[common.Hash]string{events["OwnerUpdated"].ID: "Owner", events["WriterUpdated"].ID: "Writer"}
	logs := &logList{}
	follower := &follow.Follower{
		Source: &follow.Remote{Client: conn.Eth.Client(), Addresses: []common.Address{world.Address}},
		Sink:   logs, Topics: slices.SortedFunc(maps.Keys(roles), common.Hash.Cmp), From: conn.FirstBlock(world.Address),
	}
	if err := follower.CatchUp(ctx); err != nil {
		return nil, fmt.Errorf("reading the world's logs: %w", err)
	}
	var candidates []right
	seen := map[right]bool{}
	for _, log := range logs.logs {
		if len(log.Topics) != 3 || roles[log.Topics[0]] == "" {
			continue
		}
		if r := (right{roles[log.Topics[0]], client.Resource(log.Topics[1]), common.BytesToAddress(log.Topics[2][:])}); !seen[r] {
			seen[r], candidates = true, append(candidates, r)
		}
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("the node has no logs of the world at %s, and they are the only list of its rights: ask for one with \"auth check\"", world.Address)
	}

	var rights []right
	for _, r := range candidates {
		if held, err := r.isHeld(ctx, world); err != nil {
			return nil, err
		} else if held {
			rights = append(rights, r)
		}
	}
	return rights, nil
}

// logList is a [follow.Sink] that keeps every log. After a reorg it starts again.
type logList struct {
	last follow.Block
	logs []*types.Log
}

func (l *logList) Known(_ context.Context, number uint64) (follow.Block, error) {
	if l.last.Number > number {
		return follow.Block{}, nil
	}
	return l.last, nil
}

func (l *logList) Advance(_ context.Context, _, to follow.Block, _ uint64, logs []*types.Log) error {
	l.last, l.logs = to, append(l.logs, logs...)
	return nil
}

func (l *logList) Rewind(context.Context, follow.Block, uint64) error {
	*l = logList{}
	return nil
}

func listRights(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToRead(ctx)
	if err != nil {
		return err
	}
	rights, err := rightsIn(ctx, conn, world)
	if err != nil {
		return err
	}
	if conn.CLI.Args().Present() {
		account, err := findAccount(ctx, conn, world, conn.CLI.Args().First())
		if err != nil {
			return err
		}
		rights = slices.DeleteFunc(rights, func(r right) bool { return r.account != account })
	}
	names, err := systemNames(ctx, world)
	if err != nil {
		return err
	}
	open, err := world.Call(ctx, "isRegistrationOpen")
	if err != nil {
		return err
	}

	// Accounts and resources are in the order of their first right, but the world comes first.
	objects, accounts, held := []display.Object{}, []common.Address{}, map[common.Address]map[string][]string{}
	slices.SortStableFunc(rights, func(a, b right) int { return cmp.Compare(kindOrder(a.resource), kindOrder(b.resource)) })
	for _, r := range rights {
		role, resource := strings.ToLower(r.role), names.ofResource(r.resource)
		object := display.Object{"role": role, "resource": resource, "account": r.account.Hex()}
		if name := names[r.account]; name != "" {
			object["system"] = name
		}
		if held[r.account] == nil {
			accounts, held[r.account] = append(accounts, r.account), map[string][]string{}
		}
		objects, held[r.account][role] = append(objects, object), append(held[r.account][role], resource)
	}
	lines := []string{"The world is closed: only its owners add models and systems. They may do all that any owner may."}
	if open[0] == true {
		lines[0] = "The world is open: anyone may add models and systems. Its owners may do all that any owner may."
	}
	for _, account := range accounts {
		lines = append(lines, strings.TrimSpace(account.Hex()+" "+names[account]))
		for _, role := range []string{"owner", "writer"} {
			if resources := held[account][role]; len(resources) > 0 {
				lines = append(lines, fmt.Sprintf("  %-6s  %s", role, strings.Join(resources, ", ")))
			}
		}
	}
	return conn.Print(objects, lines...)
}

// kindOrder is 0 for the world, 1 for a system and 2 for a model.
func kindOrder(r client.Resource) int {
	switch {
	case r == client.Resource{}:
		return 0
	case bytes.HasPrefix(r[:], make([]byte, common.HashLength-common.AddressLength)):
		return 1
	}
	return 2
}

// namesOfSystems has the name of each system that has one.
type namesOfSystems map[common.Address]string

func systemNames(ctx context.Context, world *client.World) (namesOfSystems, error) {
	systems, err := world.Systems(ctx)
	names := namesOfSystems{}
	for _, system := range systems {
		names[system.Address] = system.Name
	}
	return names, err
}

func (n namesOfSystems) of(system common.Address) string { return cmp.Or(n[system], system.Hex()) }

// ofResource names a resource as the auth commands take it.
func (n namesOfSystems) ofResource(r client.Resource) string {
	return []string{"world", "system:" + n.of(common.BytesToAddress(r[:])), "model:" + r.String()}[kindOrder(r)]
}
