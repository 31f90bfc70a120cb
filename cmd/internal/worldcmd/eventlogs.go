package worldcmd

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/solidity"
)

// maxCheckpoints bounds the blocks that the events command remembers. After a deeper rewind it starts again.
const maxCheckpoints = 1024

// worldLogs is the logs of a world and of its systems.
type worldLogs struct {
	follow.Remote
	world *client.World
}

// GenesisLogs gives none, since no transaction emitted them.
func (*worldLogs) GenesisLogs(context.Context) ([]*types.Log, error) { return nil, nil }

// Logs also learns of systems from the logs themselves, since the replica that lists them may lag.
func (w *worldLogs) Logs(ctx context.Context, blocks follow.Range, _ []common.Hash) ([]*types.Log, error) {
	systems, err := w.world.SystemAddresses(ctx)
	if err != nil {
		return nil, err
	}
	w.watch(systems)
	deployed := solidity.World.ABI().Events["ContractDeployed"].ID
	for {
		logs, err := w.Remote.Logs(ctx, blocks, nil)
		for _, log := range logs {
			if log.Address == w.world.Address && len(log.Topics) == 2 && log.Topics[0] == deployed {
				systems = append(systems, common.BytesToAddress(log.Topics[1][:]))
			}
		}
		if !w.watch(systems) {
			return logs, err
		}
	}
}

// watch reports whether any of the systems is new.
func (w *worldLogs) watch(systems []common.Address) (added bool) {
	for _, system := range systems {
		if !slices.Contains(w.Addresses, system) {
			w.Addresses, added = append(w.Addresses, system), true
		}
	}
	return added
}

// eventPrinter is a [follow.Sink].
type eventPrinter struct {
	conn    *connect.Conn
	decoder *client.Decoder
	from    uint64
	seen    []follow.Block // up to which events have been printed
}

func (p *eventPrinter) Known(_ context.Context, number uint64) (follow.Block, error) {
	for _, block := range slices.Backward(p.seen) {
		if block.Number <= number {
			return block, nil
		}
	}
	return follow.Block{}, nil
}

func (p *eventPrinter) Advance(ctx context.Context, _, to follow.Block, _ uint64, logs []*types.Log) error {
	for _, log := range logs {
		p.decoder.Observe([]*types.Log{log})
		if e := decodeEvent(ctx, p.decoder, log); e.matches(p.conn.CLI.Args().Slice()) {
			if err := p.conn.Print(e, fmt.Sprintf("block %d  %s", log.BlockNumber, e)); err != nil {
				return err
			}
		}
	}
	p.seen = append(p.seen[max(0, len(p.seen)-maxCheckpoints):], to)
	return nil
}

func (p *eventPrinter) Rewind(_ context.Context, kept follow.Block, _ uint64) error {
	p.seen = p.seen[:slices.Index(p.seen, kept)+1]
	from := p.from
	if len(p.seen) > 0 {
		from = kept.Number + 1
	}
	p.decoder.Forget()
	return p.conn.Print(display.Object{"restartAt": from}, fmt.Sprintf("the chain was rewound: showing it again from block %d", from))
}
