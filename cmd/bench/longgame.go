package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
)

const (
	// timedTurns end each chain. They are several times what a node keeps in memory, so the turns before them are on disk.
	timedTurns = 5000
	// markCount transactions, from an account of their own, leave the logs that a search looks for.
	markCount, markSender = 100, 9
	// A player spawns, which gives ten moves, and spends them.
	turnsPerSpawn = 11
)

// longGame is the example game, signed for a chain of any length. Its state has a fixed size.
type longGame struct{ setup, turns, marks []transaction }

func signLongGame(length int) *longGame {
	steps := deployExample()
	setup := len(steps)
	for i := range length {
		if i/players%turnsPerSpawn == 0 {
			steps = append(steps, callStep(i%players, actions(), "spawn()"))
		} else {
			steps = append(steps, moves.turn(i))
		}
	}
	for i := range markCount {
		steps = append(steps, write(markSender, i+1))
	}
	signed := signAll(steps)
	return &longGame{signed[:setup], signed[setup : setup+length], signed[setup+length:]}
}

// readPosition is the call that asks where the player of a turn stands.
func readPosition(turn int) map[string]any {
	return callTo(genesis.World, entity("Position", accounts()[turn%players].Address))
}

// positionAfter is that call's reply just after the turn. It differs for each of a player's turns.
func positionAfter(turn int) []byte {
	spawns, moved := turn/players/turnsPerSpawn+1, turn/players-turn/players/turnsPerSpawn
	return executor.Encode(executor.Encode(10*spawns+moved, 10*spawns))
}

// gameChain is a node that plays a longGame.
type gameChain struct {
	*process
	game        *longGame
	length, old int // all its turns, and those before the timed ones

	height     hexutil.Uint64
	blockOf    []hexutil.Uint64 // each turn so far
	markBlocks []hexutil.Uint64
	random     rand.PCG
}

// mine sends a transaction, and notes its block in a list.
func (c *gameChain) mine(tx transaction, blocks *[]hexutil.Uint64) error {
	c.height++
	*blocks = append(*blocks, c.height)
	return c.send(tx)
}

// playOldTurns deploys the game and plays the turns that are not timed, with the marks spread evenly among them.
func (c *gameChain) playOldTurns() error {
	err := c.install(writer, writerCode())
	if err == nil {
		_, err = c.transactAll(c.game.setup, anyLogs)
	}
	c.height = hexutil.Uint64(len(c.game.setup))
	for turn := 0; turn < c.old && err == nil; turn++ {
		err = c.mine(c.game.turns[turn], &c.blockOf)
		if marks := len(c.markBlocks); err == nil && marks < (turn+1)*markCount/c.old {
			err = c.mine(c.game.marks[marks], &c.markBlocks)
		}
	}
	return err
}

// playTimed plays the next turns, and returns the mean time of one and its receipt.
func (c *gameChain) playTimed(count int) (float64, error) {
	next := c.game.turns[len(c.blockOf):][:count]
	for range next {
		c.height++
		c.blockOf = append(c.blockOf, c.height)
	}
	return c.transactAll(next, anyLogs)
}

// checkHead wants the node at a connection to have played all of the chain's turns.
func (c *gameChain) checkHead(to *connection) error {
	for turn := c.length - players; turn < c.length; turn++ {
		if err := to.expect(quoted(hexutil.Bytes(positionAfter(turn))), "eth_call", readPosition(turn), "latest"); err != nil {
			return err
		}
	}
	return to.checkHeight(int(c.height))
}

// readOldState returns the mean time to read a position, at blocks drawn anew from all the old ones.
func (c *gameChain) readOldState(count int) (float64, error) {
	random, asked := rand.New(&c.random), make([]int, count)
	return c.ask(count, func(i int) request {
		asked[i] = random.IntN(c.old)
		return newRequest("eth_call", readPosition(asked[i]), c.blockOf[asked[i]])
	}, func(i int, answer reply) error {
		return answer.is(quoted(hexutil.Bytes(positionAfter(asked[i]))))
	})
}

// searchLogs returns the mean time to find the marks in the whole chain.
func (c *gameChain) searchLogs(count int) (float64, error) {
	search := newRequest("eth_getLogs", map[string]any{"fromBlock": "0x0", "toBlock": "latest", "address": writer})
	return c.ask(count, func(int) request { return search }, func(_ int, answer reply) error {
		var found []struct {
			BlockNumber hexutil.Uint64
			Topics      [2]common.Hash
		}
		if err := answer.decode(&found); err != nil {
			return err
		}
		if len(found) != markCount {
			return fmt.Errorf("it found %d logs of %d", len(found), markCount)
		}
		for i, log := range found {
			if log.BlockNumber != c.markBlocks[i] || log.Topics[1] != executor.Word(i+1) {
				return fmt.Errorf("log %d is in block %d, and it answered %+v", i+1, c.markBlocks[i], log)
			}
		}
		return nil
	})
}
