// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IRooms} from "./interfaces/IRooms.sol";
import {IRules} from "./interfaces/IRules.sol";
import {System} from "./System.sol";

/// @title What a room's rules inherit
/// @notice Override the hooks that you need. Each runs only when the world's Rooms calls it, and may revert to
/// refuse the action.
abstract contract Rules is System, IRules {
    modifier onlyRooms() {
        if (msg.sender != address(rooms())) revert NotRooms(msg.sender, address(this));
        _;
    }

    /// @inheritdoc IRules
    function onCreate(uint256 room, address creator) external onlyRooms {
        _onCreate(room, creator);
    }

    /// @inheritdoc IRules
    function onJoin(uint256 room, uint256 member, address player) external onlyRooms {
        _onJoin(room, member, player);
    }

    /// @inheritdoc IRules
    function onMessage(uint256 room, uint256 id, uint256 from) external onlyRooms {
        _onMessage(room, id, from);
    }

    /// @notice The world's Rooms: the system named "rooms".
    function rooms() internal view returns (IRooms) {
        return IRooms(world().systemAddress("rooms"));
    }

    function _onCreate(uint256 room, address creator) internal virtual {}

    function _onJoin(uint256 room, uint256 member, address player) internal virtual {}

    function _onMessage(uint256 room, uint256 id, uint256 from) internal virtual {}
}
