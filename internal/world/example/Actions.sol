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

    /// @notice Adds 10 to the caller's x, y and moves.
    function spawn() external {
        (uint32 x, uint32 y, uint8 remaining) = load();
        require(remaining <= type(uint8).max - 10, "too many moves");
        save(x + 10, y + 10, remaining + 10, Direction.None);
    }

    /// @notice Spends one move to step one square.
    function move(Direction direction) external {
        (uint32 x, uint32 y, uint8 remaining) = load();
        require(remaining > 0, "no moves left");
        if (direction == Direction.Left) x = back(x);
        else if (direction == Direction.Right) x = forward(x);
        else if (direction == Direction.Up) y = back(y);
        else if (direction == Direction.Down) y = forward(y);
        save(x, y, remaining - 1, direction);
        world().emitEvent(Moved.selector, abi.encode(msg.sender), abi.encode(direction));
    }

    function load() private view returns (uint32 x, uint32 y, uint8 remaining) {
        bytes memory player = abi.encode(msg.sender);
        (x, y) = abi.decode(world().entity("Position", player), (uint32, uint32));
        remaining = abi.decode(world().entity("Moves", player), (uint8));
    }

    function save(uint32 x, uint32 y, uint8 remaining, Direction direction) private {
        bytes memory player = abi.encode(msg.sender);
        world().setEntity("Position", player, abi.encode(x, y));
        world().setEntity("Moves", player, abi.encode(remaining, direction));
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
