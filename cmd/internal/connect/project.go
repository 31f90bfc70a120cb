package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/internal/input"
)

// projectDefaults is what a project says about its chain and world. Flags and the environment win over it, but
// for a network: only flags win over that.
type projectDefaults struct {
	// dir is empty outside a project, and rpcURL if the project names no node.
	dir, rpcURL string
	// network is the one that the user chose. It is zero if there is none.
	network project.Network
}

func findProjectDefaults(c *cli.Context) (d projectDefaults, err error) {
	network, source, err := Setting(c, "network", "TATAMI_NETWORK")
	if err != nil {
		return d, err
	}
	if d.dir, err = project.Find("."); errors.Is(err, project.ErrNoProject) && network == "" {
		return d, nil
	} else if err != nil {
		return d, fmt.Errorf("%s: %w", cmp.Or(source, "finding the project"), err)
	}
	// A tatami.toml that is being edited stops only the commands that need it.
	if given, _, _ := Setting(c, "rpc-url", "TATAMI_RPC_URL", "ETH_RPC_URL"); given != "" && network == "" {
		return d, nil
	}
	p, err := project.Open(d.dir)
	if err != nil {
		return d, err
	}
	if d.rpcURL = p.RPCURL(); network != "" {
		if d.network, err = p.Network(network); err != nil {
			return d, fmt.Errorf("%s: %w", source, err)
		}
	}
	return d, nil
}

// nodeURL returns the node to connect to, and where that was said. Source is empty for the default.
func (d projectDefaults) nodeURL(c *cli.Context) (text, source string, err error) {
	switch text, source, err = Setting(c, "rpc-url", "TATAMI_RPC_URL", "ETH_RPC_URL"); {
	case err != nil || c.IsSet("rpc-url"):
		return text, source, err
	case d.network.Name != "":
		text, source = d.network.RPCURL, d.source("rpc_url")
	case text != "":
		return text, source, nil
	case d.rpcURL != "":
		text, source = d.rpcURL, "rpc_url in tatami.toml"
	default:
		return localURL, "", nil
	}
	if text, err = input.Expand(text); err != nil {
		err = fmt.Errorf("%s: %w", source, err)
	}
	return text, source, err
}

// source names a key of the chosen network, for an error.
func (d projectDefaults) source(key string) string { return key + " of network " + d.network.Name }

// file returns the path that a key of the chosen network gives: from the project's folder, or with ~/ from the user's.
func (d projectDefaults) file(text string) (string, error) {
	path, err := input.Expand(text)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	base := d.dir
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		path = rest
		base, err = os.UserHomeDir()
	}
	return filepath.Join(base, path), err
}

// Network returns the name of the network that the user chose, or "".
func (conn *Conn) Network() string { return conn.project.network.Name }

// CheckNetworkChosen refuses a public chain that the project has a network for, if the user did not choose that. The
// chain would get the set-up that is meant for development.
func (conn *Conn) CheckNetworkChosen(ctx context.Context, p *project.Project) error {
	i := slices.IndexFunc(p.Networks(), func(n project.Network) bool { return n.ChainID == conn.chainID.Uint64() })
	if i < 0 || conn.Network() != "" {
		return nil
	}
	if dev, err := conn.IsDevChain(ctx); dev || err != nil {
		return err
	}
	return fmt.Errorf("chain %d is that of a network in tatami.toml: give --network %s, so that its set-up and fee limits apply", conn.chainID, p.Networks()[i].Name)
}

// deployment returns what the project has recorded of a world. It is zero if there is no record that can be read.
func (conn *Conn) deployment(world common.Address) (found project.Deployment) {
	if conn.project.dir == "" {
		return found
	}
	recorded, _ := project.Deployments(conn.project.dir)
	for _, d := range recorded {
		if d.ChainID == conn.chainID.Uint64() && d.Address == world {
			found = d
		}
	}
	return found
}

// FirstBlock returns a block that no log of a world is older than: the one in the project's deployments.json, or else 0.
func (conn *Conn) FirstBlock(world common.Address) uint64 {
	first := conn.deployment(world).FirstBlock
	if first == 0 {
		return 0
	}
	// Devnets share a chain id, so the record may be of another.
	if code, _ := conn.Eth.CodeAt(conn.CLI.Context, world, new(big.Int).SetUint64(first-1)); len(code) > 0 {
		return 0
	}
	return first
}

// recordedWorlds returns those that the chain still has, the last migrated first. Name, if not empty, must be theirs.
func (d projectDefaults) recordedWorlds(ctx context.Context, conn *Conn, name string) (found []project.Deployment, err error) {
	if d.dir == "" {
		return nil, nil
	}
	recorded, err := project.Deployments(d.dir)
	for _, world := range slices.Backward(recorded) {
		if world.ChainID != conn.chainID.Uint64() || name != "" && name != world.Name {
			continue
		}
		if code, err := conn.provider.CodeAt(ctx, world.Address, nil); err != nil {
			return nil, err
		} else if len(code) > 0 {
			found = append(found, world)
		}
	}
	return found, err
}

// world returns the project's world on the connected chain. Zero means the node's genesis world.
func (d projectDefaults) world(ctx context.Context, conn *Conn) (common.Address, error) {
	worlds, err := d.recordedWorlds(ctx, conn, "")
	if err != nil || d.dir == "" {
		return common.Address{}, err
	}
	if len(worlds) > 1 {
		fmt.Fprintf(conn.CLI.App.ErrWriter, "using world %s, which was migrated last; --world chooses another\n", display.Printable(worlds[0].Name))
	}
	if len(worlds) > 0 {
		return worlds[0].Address, nil
	}
	p, err := project.Open(d.dir)
	// A game's own binary installs its Go systems in the genesis world.
	if err == nil {
		err = conn.CheckHardfork(ctx)
	}
	if err == nil && !p.HasGo() {
		err = fmt.Errorf("the project in %s is not on the chain at %s: run \"%s migrate\", or give --world", d.dir, conn.Endpoint, conn.CLI.App.Name)
	}
	return common.Address{}, err
}
