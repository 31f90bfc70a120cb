// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title The rules of a room
/// @notice Rooms calls each hook after its own writes. A hook that reverts refuses the whole action.
interface IRules {
    /// @notice Only the Rooms of the rules' own world may call a hook.
    error NotRooms(address caller, address rules);

    function onCreate(uint256 room, address creator) external;

    function onJoin(uint256 room, uint256 member, address player) external;

    function onMessage(uint256 room, uint256 id, uint256 from) external;
}
