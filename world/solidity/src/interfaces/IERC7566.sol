// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title Multiplayer game communication (ERC-7566)
/// @notice Ids count from 0, and member and message ids count within their room.
interface IERC7566 {
    /// @notice Creates a room. The caller does not join it.
    function createRoom() external returns (uint256 room);

    function joinRoom(uint256 room) external returns (uint256 member);

    /// @notice Sends a message from the caller, who is a member, to the members in `to`.
    /// @param message `abi.encode` of the message's values.
    /// @param types Their types: 0 bool, 1-32 int8 to int256, 33-64 uint8 to uint256, 65 address, 66-97 bytes1 to
    /// bytes32, 98 bytes, 99 string, and 100-198 the arrays of 1-99.
    function sendMessage(uint256 room, uint256[] calldata to, bytes calldata message, uint8[] calldata types)
        external
        returns (uint256 id);

    function getRoomCount() external view returns (uint256);

    /// @notice The rooms that `player` has joined, oldest first.
    function getRoomIds(address player) external view returns (uint256[] memory);

    function getMemberCount(uint256 room) external view returns (uint256);

    function getMemberId(uint256 room, address player) external view returns (uint256);

    function hasMember(uint256 room, address player) external view returns (bool);

    /// @notice The messages that a member has received, oldest first.
    function getMessageIds(uint256 room, uint256 member) external view returns (uint256[] memory);

    function getMessage(uint256 room, uint256 id)
        external
        view
        returns (bytes memory message, uint8[] memory types, uint256 from, uint256[] memory to);
}
