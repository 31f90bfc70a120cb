// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";

enum Direction {
    None,
    Left,
    Right,
    Up,
    Down
}

/// @title The example game: spawn, then move about until the moves run out
contract Actions is System {
    event Moved(address indexed player, Direction direction);

    /// @notice Adds 10 to the player's x, y and moves.
    function spawn() external {
        bytes memory keys = abi.encode(player());
        (uint32 x, uint32 y, uint8 remaining) = load(keys);
        require(remaining <= type(uint8).max - 10, "too many moves");
        save(keys, x + 10, y + 10, remaining + 10, Direction.None);
    }

    /// @notice Spends one move to step one square.
    function move(Direction direction) external {
        bytes memory keys = abi.encode(player());
        (uint32 x, uint32 y, uint8 remaining) = load(keys);
        require(remaining > 0, "no moves left");
        if (direction == Direction.Left) x = back(x);
        else if (direction == Direction.Right) x = forward(x);
        else if (direction == Direction.Up) y = back(y);
        else if (direction == Direction.Down) y = forward(y);
        save(keys, x, y, remaining - 1, direction);
        world().emitEvent(Moved.selector, keys, abi.encode(direction));
    }

    function load(bytes memory keys) private view returns (uint32 x, uint32 y, uint8 remaining) {
        (x, y) = abi.decode(world().entity("Position", keys), (uint32, uint32));
        remaining = abi.decode(world().entity("Moves", keys), (uint8));
    }

    function save(bytes memory keys, uint32 x, uint32 y, uint8 remaining, Direction direction) private {
        world().setEntity("Position", keys, abi.encode(x, y));
        world().setEntity("Moves", keys, abi.encode(remaining, direction));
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
