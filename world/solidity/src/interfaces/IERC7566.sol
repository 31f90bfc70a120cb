// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title Multiplayer game communication (ERC-7566)
/// @notice Ids count from 0, and member and message ids count within their room. A player keeps one member id in a
/// room for ever, also after leaving it. Where a play key calls, "the player" is the one behind it.
///
/// Every function that takes a room reverts with `RoomNotFound` if there is no such room.
interface IERC7566 {
    /// @notice Creates a room with no rules, and emits `RoomCreated`. The player is its creator, and does not join it.
    /// @return room The new room's id.
    function createRoom() external returns (uint256 room);

    /// @notice Makes the player a member of a room, and emits `MemberJoined`.
    /// @dev Reverts with `AlreadyMember`, `RoomIsClosed` or `LeavePending`, or as the room's rules do.
    /// @return member The player's id in the room. One who had left gets the same id again.
    function joinRoom(uint256 room) external returns (uint256 member);

    /// @notice Sends a message from the player to members of a room, and emits `MessageSent`.
    /// @dev Reverts with `NotMember` if the player never joined or has left, with `RoomIsClosed`, `InvalidType` or
    /// `MemberNotFound`, or as the room's rules do.
    /// @param to The receivers' ids. They may have left. One who is named twice receives the message once.
    /// @param message `abi.encode` of the message's values.
    /// @param types Their types: 0 bool, 1-32 int8 to int256, 33-64 uint8 to uint256, 65 address, 66-97 bytes1 to
    /// bytes32, 98 bytes, 99 string, and 100-198 the arrays of 1-99.
    /// @return id The message's id.
    function sendMessage(uint256 room, uint256[] calldata to, bytes calldata message, uint8[] calldata types)
        external
        returns (uint256 id);

    /// @notice The number of rooms that were ever created, closed ones included.
    function getRoomCount() external view returns (uint256);

    /// @notice The rooms that `player` has ever joined, each once, in the order of first joining.
    /// @dev Its cost grows with the list. `getRoomIdsPage` reads a part of it.
    function getRoomIds(address player) external view returns (uint256[] memory);

    /// @notice The number of players who have ever joined a room. Their ids are the numbers below it.
    /// @dev `getRoom` also counts those who have not left.
    function getMemberCount(uint256 room) external view returns (uint256);

    /// @notice A player's id in a room, also after leaving it.
    /// @dev Reverts with `NotMember` if the player never joined.
    function getMemberId(uint256 room, address player) external view returns (uint256);

    /// @notice Whether a player has joined a room and not left it. Closing a room removes nobody.
    function hasMember(uint256 room, address player) external view returns (bool);

    /// @notice The messages that were sent to a member, oldest first, also after the member left.
    /// @dev Its cost grows with the room's messages since the member first joined. `getMessageIdsPage` reads a part
    /// of them. Reverts with `MemberNotFound`.
    function getMessageIds(uint256 room, uint256 member) external view returns (uint256[] memory);

    /// @notice A message as it was sent, whoever has left since.
    /// @dev Reverts with `MessageNotFound`.
    function getMessage(uint256 room, uint256 id)
        external
        view
        returns (bytes memory message, uint8[] memory types, uint256 from, uint256[] memory to);
}
