package client_test

import (
	"context"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/client"
)

// thrifty is a chain whose calls have too little gas for a long list.
type thrifty struct{ client.Backend }

func (b thrifty) CallContract(ctx context.Context, call ethereum.CallMsg, block *big.Int) ([]byte, error) {
	call.Gas = 1_100_000
	return b.Backend.CallContract(ctx, call, block)
}

func TestRoomsAreReadInPages(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{})
	send := func(signature string, args ...any) {
		must(devnet.Send(ctx, node.Request{From: devnet.Address(0), To: &genesis.Rooms, Data: executor.Sig(signature).Encode(args...), Gas: new(uint64(500_000))}))
	}
	var all []uint64
	for id := range uint64(3) {
		send("createRoom()")
		send("joinRoom(uint256)", id)
		all = append(all, id)
	}
	send("closeRoom(uint256)", 1)
	const messages = 540
	for id := range messages {
		to := []common.Hash{}
		if id%530 == 0 { // so the second page is empty
			to = append(to, common.Hash{})
		}
		send("sendMessage(uint256,uint256[],bytes,uint8[])", 0, to, "", "")
	}

	rooms := must(client.New(thrifty{devnet.Client()}, nil).World(genesis.World).Rooms(ctx))
	if _, err := rooms.Call(ctx, "getMessageIds", 0, 0); err == nil {
		t.Error("the ERC's getter fits in the gas, so this shows nothing")
	}
	shows(t, must(rooms.Inbox(ctx, 0, 0)), "[0 530]")
	shows(t, must(rooms.MessageCount(ctx, 0)), "540")
	if joined := must(rooms.Joined(ctx, devnet.Address(0))); !slices.Equal(joined, all) {
		t.Errorf("the player has joined %v", joined)
	}
	var open []uint64
	for _, room := range must(rooms.Open(ctx)) {
		open = append(open, room.ID)
	}
	if !slices.Equal(open, slices.Delete(all, 1, 2)) {
		t.Errorf("the open rooms are %v", open)
	}
}
