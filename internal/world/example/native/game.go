// Package native is the example game written in Go. It has the models, the ABI and the behaviour of Actions.sol.
package native

import (
	"math"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/system"
)

// Direction is the way that a player steps.
type Direction uint8

// The directions.
const (
	None Direction = iota
	Left
	Right
	Up
	Down
)

// Variants makes Direction an enum.
func (Direction) Variants() []string { return []string{"None", "Left", "Right", "Up", "Down"} }

// Vec2 is a square of the grid.
type Vec2 struct{ X, Y uint32 }

// Position is the model of where a player is.
type Position struct {
	Player common.Address `tatami:",key"`
	Vec    Vec2
}

// Moves is the model of how far a player may still go.
type Moves struct {
	Player        common.Address `tatami:",key"`
	Remaining     uint8
	LastDirection Direction `tatami:"last_direction"`
}

// Moved is the event of a step.
type Moved struct {
	Player    common.Address `tatami:",key"`
	Direction Direction
}

// Actions is the game's one system.
var Actions = system.MustNew("actions",
	system.Writes(Position{}, Moves{}),
	system.Events(Moved{}),
	system.Func("move", move, "direction"),
	system.Func("spawn", spawn),
)

// spawn adds 10 to the player's x, y and moves.
func spawn(c *system.Context) {
	position, moves := load(c)
	c.Require(moves.Remaining <= math.MaxUint8-10, "too many moves")
	position.Vec = Vec2{shift(c, position.Vec.X, 10), shift(c, position.Vec.Y, 10)}
	moves.Remaining, moves.LastDirection = moves.Remaining+10, None
	system.Set(c, position, moves)
}

// move spends one move to step one square.
func move(c *system.Context, direction Direction) {
	position, moves := load(c)
	c.Require(moves.Remaining > 0, "no moves left")
	switch at := &position.Vec; direction {
	case Left:
		at.X = shift(c, at.X, -1)
	case Right:
		at.X = shift(c, at.X, 1)
	case Up:
		at.Y = shift(c, at.Y, -1)
	case Down:
		at.Y = shift(c, at.Y, 1)
	}
	moves.Remaining, moves.LastDirection = moves.Remaining-1, direction
	system.Set(c, position, moves)
	system.Emit(c, Moved{Player: c.Player(), Direction: direction})
}

func load(c *system.Context) (Position, Moves) {
	return system.Get(c, Position{Player: c.Player()}), system.Get(c, Moves{Player: c.Player()})
}

// shift checks its sum, since Go's arithmetic wraps where Solidity's reverts.
func shift(c *system.Context, coordinate uint32, by int64) uint32 {
	sum := int64(coordinate) + by
	c.Require(sum >= 0 && sum <= math.MaxUint32, "off the edge")
	return uint32(sum)
}
