package system

import (
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/schema"
)

var (
	sigUUID          = executor.Sig("uuid()")
	sigSystemAddress = executor.Sig("systemAddress(bytes32)")
	errNotWorld      = executor.Sig("NotWorld(address,address)")
)

// Context is one call to a system. From its frame it has Caller, Value, Timestamp, Fail, Call and the rest of what
// Solidity has built in.
//
// What takes a Context returns no error. When the world refuses, or gas runs out, it does not return: the call
// reverts with that cause, and all that it did is undone.
type Context struct {
	*executor.Frame
	system   *System
	function *function
	world    common.Address // zero until it is first needed
	player   common.Address // likewise
}

// Require reverts with a reason unless a condition holds.
func (c *Context) Require(condition bool, reason string) {
	if !condition {
		c.Fail(reason)
	}
}

// Check reverts unless err is nil, just as returning err from the system's function would.
func (c *Context) Check(err error) {
	if err != nil {
		c.revertWith(err)
	}
}

// World returns the address of the world that deployed the system.
func (c *Context) World() common.Address {
	if c.world == (common.Address{}) {
		if c.world = world.Of(c.Frame); c.world == (common.Address{}) {
			c.Fail(c.system.name + ": this is the system's class, which is in no world: call the system's own address")
		}
	}
	return c.world
}

// Player returns the player behind the call: the Caller, unless that is a play key. It reverts for a key that has
// ended, or that may not use this system.
func (c *Context) Player() common.Address {
	if c.player == (common.Address{}) {
		c.player = world.PlayerIn(c.Frame, c.World())
	}
	return c.player
}

// OnlyWorld reverts unless the world is the caller. It is for a system's init, which the world calls once.
func (c *Context) OnlyWorld() {
	if c.Caller() != c.World() {
		c.Revert(errNotWorld.Encode(c.Caller(), c.Self()))
	}
}

// System returns the address of the world's system that has a name, and reverts if there is none.
func (c *Context) System(name string) common.Address {
	c.Check(schema.CheckName(name))
	address := c.findSystem(name)
	if address == (common.Address{}) {
		c.Fail(fmt.Sprintf("the world has no system %q", name))
	}
	return address
}

func (c *Context) findSystem(name string) common.Address {
	return common.BytesToAddress(c.WordAt(c.readWorld(sigSystemAddress.Encode(schema.NameID(name))), 0).Bytes())
}

// UUID returns a number that the world has not returned before, counting from 0.
func (c *Context) UUID() uint64 {
	return new(uint256.Int).SetBytes(c.WordAt(c.writeWorld(sigUUID.Encode()), 0).Bytes()).Uint64()
}

func (c *Context) readWorld(input []byte) []byte { return c.StaticCall(c.World(), input) }

func (c *Context) writeWorld(input []byte) []byte {
	c.requireNotView()
	return c.Call(c.World(), input)
}

func (c *Context) requireNotView() {
	if c.function.view {
		c.Fail(fmt.Sprintf("%s.%s is a view, and cannot change the world", c.system.name, c.function.name))
	}
}

// checkValue reverts if a model or event, with the given name, could not be encoded or decoded.
func (c *Context) checkValue(name string, err error) {
	if err != nil {
		c.Fail(name + ": " + err.Error())
	}
}
