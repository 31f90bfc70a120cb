// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";
import {Direction, Moves, MovesData, Position, Vec2} from "../generated/Models.sol";

/// @title Spawn, then move about until the moves run out
contract Actions is System {
    event Moved(address indexed player, Direction direction);

    /// @notice Adds 10 to the caller's x, y and moves.
    function spawn() external {
        Vec2 memory vec = Position.getVec(world(), msg.sender);
        Position.setVec(world(), msg.sender, Vec2(vec.x + 10, vec.y + 10));

        MovesData memory moves = Moves.get(world(), msg.sender);
        require(moves.remaining <= type(uint8).max - 10, "too many moves");
        moves.remaining += 10;
        moves.last_direction = Direction.None;
        Moves.set(world(), msg.sender, moves);
    }

    /// @notice Spends one move to step one square.
    function move(Direction direction) external {
        MovesData memory moves = Moves.get(world(), msg.sender);
        require(moves.remaining > 0, "no moves left");
        moves.remaining -= 1;
        moves.last_direction = direction;
        Moves.set(world(), msg.sender, moves);

        Vec2 memory vec = Position.getVec(world(), msg.sender);
        if (direction == Direction.Left) vec.x = back(vec.x);
        else if (direction == Direction.Right) vec.x = forward(vec.x);
        else if (direction == Direction.Up) vec.y = back(vec.y);
        else if (direction == Direction.Down) vec.y = forward(vec.y);
        Position.setVec(world(), msg.sender, vec);

        world().emitEvent(Moved.selector, abi.encode(msg.sender), abi.encode(direction));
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
