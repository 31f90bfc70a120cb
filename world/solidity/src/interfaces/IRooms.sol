// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IERC7566} from "./IERC7566.sol";

/// @title ERC-7566 rooms, with events and with rules
interface IRooms is IERC7566 {
    event RoomCreated(uint256 indexed room, address indexed creator, address rules);
    event MemberJoined(uint256 indexed room, address indexed player, uint256 member);
    event MessageSent(
        uint256 indexed room, uint256 indexed from, uint256 id, uint256[] to, bytes message, uint8[] types
    );

    error RoomNotFound(uint256 room);
    error MemberNotFound(uint256 room, uint256 member);
    error MessageNotFound(uint256 room, uint256 id);
    error AlreadyMember(uint256 room, address player);
    error NotMember(uint256 room, address player);
    error InvalidType(uint8 code);
    /// @notice Rules must be a system of the same world.
    error InvalidRules(address rules);
    /// @notice Rules may read rooms, but not create, join or send.
    error ReentrantCall();

    /// @notice Creates a room whose rules hear of, and may refuse, all that happens in it. See `IRules`.
    function createRoomWithRules(address rules) external returns (uint256 room);

    /// @notice A room's rules, or zero.
    function getRules(uint256 room) external view returns (address);

    /// @return player The member's account.
    /// @return lastActive The time at which the member joined or last sent a message.
    function getMember(uint256 room, uint256 member) external view returns (address player, uint256 lastActive);
}
