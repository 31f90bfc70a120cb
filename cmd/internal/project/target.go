package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

// Target says where to migrate, and what is allowed there.
type Target struct {
	// Chain is the node, and Client is the account on it that sends.
	Chain  *ethclient.Client
	Client *client.Client
	// Network, if not empty, is the one in tatami.toml whose owners and arguments apply.
	Network string
	// Name is the world's, in place of the project's own. The world is the one that deployments.json has under
	// that name, if it is on the chain, and otherwise the account's own world of that name.
	Name string
	// World, if not zero, is a world that exists already. Name must then be empty.
	World common.Address
	// FollowReplaced takes the world that stands in for the named one, if there is such. With no Name, that is always so.
	FollowReplaced bool
	// Fresh creates a new world to stand in for the named one, under that name and a number.
	Fresh bool
	// AllowStale lets a migration undo what was migrated after this checkout's deployments.json was written.
	AllowStale bool
	// Retire names systems that have left the project, and are to refuse all calls and ether.
	Retire []string
}

func (m *Migration) hasCode(ctx context.Context, address common.Address) (bool, error) {
	code, err := m.client.Code(ctx, address)
	return len(code) > 0, err
}

// findWorld sets the migration's name and world, and what is known of it.
func (m *Migration) findWorld(ctx context.Context) error {
	all, err := Deployments(m.project.dir)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(d Deployment) bool { return d.ChainID != m.ChainID })
	slices.Reverse(all)

	if m.World = m.target.World; m.World == (common.Address{}) {
		err = m.findByName(ctx, all)
	} else if m.target.Name != "" {
		err = errors.New("give the world's name or its address, not both")
	} else if m.Name, err = m.client.World(m.World).Name(ctx); err != nil {
		err = fmt.Errorf("there is no world at %s: %w", m.World, err)
	}
	if err != nil {
		return err
	}
	if m.exists, err = m.hasCode(ctx, m.World); err != nil || !m.exists {
		return err
	}
	if m.Rehearsal, err = m.isRehearsal(ctx); err != nil {
		return err
	}
	if i := slices.IndexFunc(all, func(d Deployment) bool { return d.Address == m.World }); i >= 0 {
		m.recorded, m.replaces, m.firstBlock = &all[i], all[i].Replaces, all[i].FirstBlock
	}
	return nil
}

// findByName looks through the chain's recorded worlds, the latest first.
func (m *Migration) findByName(ctx context.Context, recorded []Deployment) error {
	name := cmp.Or(m.target.Name, m.built.Name)
	if err := schema.CheckName(name); err != nil {
		return fmt.Errorf("the world's name: %w", err)
	}
	if m.target.Fresh {
		return m.findFreeName(ctx, name)
	}
	follow := m.target.FollowReplaced || m.target.Name == ""
	for _, matches := range []func(Deployment) bool{
		func(d Deployment) bool { return follow && d.Replaces == name },
		func(d Deployment) bool { return d.Name == name },
	} {
		for _, d := range recorded {
			if !matches(d) {
				continue
			}
			if live, err := m.hasCode(ctx, d.Address); err != nil || live {
				m.Name, m.World = d.Name, d.Address
				return err
			}
		}
	}
	m.Name, m.World = name, client.WorldAddress(m.client.From(), name)
	return nil
}

func (m *Migration) findFreeName(ctx context.Context, replaces string) error {
	const longestName = 31
	m.replaces = replaces
	for n := 2; ; n++ {
		suffix := fmt.Sprint("_", n)
		m.Name = replaces[:min(len(replaces), longestName-len(suffix))] + suffix
		m.World = client.WorldAddress(m.client.From(), m.Name)
		if taken, err := m.hasCode(ctx, m.World); err != nil || !taken {
			return err
		}
	}
}
