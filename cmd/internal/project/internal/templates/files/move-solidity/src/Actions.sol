// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";
import {Direction, Moves, MovesData, Position, Vec2} from "../generated/Models.sol";

/// @title Spawn, then move about until the moves run out
contract Actions is System {
    event Moved(address indexed player, Direction direction);

    /// @notice Adds 10 to the player's x, y and moves.
    function spawn() external {
        address who = player(); // the caller, or the player whose play key it is
        Vec2 memory vec = Position.getVec(world(), who);
        Position.setVec(world(), who, Vec2(vec.x + 10, vec.y + 10));

        MovesData memory moves = Moves.get(world(), who);
        require(moves.remaining <= type(uint8).max - 10, "too many moves");
        moves.remaining += 10;
        moves.last_direction = Direction.None;
        Moves.set(world(), who, moves);
    }

    /// @notice Spends one move to step one square.
    function move(Direction direction) external {
        address who = player();
        MovesData memory moves = Moves.get(world(), who);
        require(moves.remaining > 0, "no moves left");
        moves.remaining -= 1;
        moves.last_direction = direction;
        Moves.set(world(), who, moves);

        Vec2 memory vec = Position.getVec(world(), who);
        if (direction == Direction.Left) vec.x = back(vec.x);
        else if (direction == Direction.Right) vec.x = forward(vec.x);
        else if (direction == Direction.Up) vec.y = back(vec.y);
        else if (direction == Direction.Down) vec.y = forward(vec.y);
        Position.setVec(world(), who, vec);

        world().emitEvent(Moved.selector, abi.encode(who), abi.encode(direction));
    }

    function back(uint32 coordinate) private pure returns (uint32) {
        require(coordinate > 0, "off the edge");
        return coordinate - 1;
    }

    function forward(uint32 coordinate) private pure returns (uint32) {
        require(coordinate < type(uint32).max, "off the edge");
        return coordinate + 1;
    }
}
