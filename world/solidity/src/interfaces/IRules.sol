// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

// These errors lie outside the interface, so that a game which inherits it can declare errors of the same names.

/// @notice What `onLeave` reverts with to keep a member in an open room. No other revert does.
error LeaveRefused(string reason);

/// @notice A join or a message did not bring exactly the ether that the rules ask for.
error WrongFee(uint256 fee, uint256 paid);

/// @notice A join or a message brought data, and the rules take none.
error UnexpectedData();

/// @notice The rules do not take back a member who has left.
error CannotRejoin(uint256 room, address player);

/// @title The rules of a room
/// @notice Rooms calls each hook after its own writes. A hook that reverts refuses the whole action, but see `onLeave`.
/// Each join runs one of `onJoin` and `onJoinWith`, and each message one of `onMessage` and `onMessageWith`.
interface IRules {
    /// @notice Only the Rooms of the rules' own world may call a hook.
    error NotRooms(address caller, address rules);

    /// @notice A room was created with these rules.
    function onCreate(uint256 room, address creator) external;

    /// @notice A player joined a room for the first time, with no data and no ether.
    function onJoin(uint256 room, uint256 member, address player) external;

    /// @notice A member sent a message with no data and no ether. `getMessage` reads it.
    function onMessage(uint256 room, uint256 id, uint256 from) external;

    /// @notice The version of this interface, which is 2. Rooms calls the functions below only on rules that answer
    /// with 2 or more.
    function rulesVersion() external pure returns (uint256);

    /// @notice A player joined a room with data or ether, or after leaving it. The ether comes with this call.
    /// @param again Whether the player had left this room.
    function onJoinWith(uint256 room, uint256 member, address player, bool again, bytes calldata data) external payable;

    /// @notice A member sent a message with data or ether. The ether comes with this call.
    function onMessageWith(uint256 room, uint256 id, uint256 from, bytes calldata data) external payable;

    /// @notice A member left a room, or the rules removed them.
    /// @dev When the member chose to leave, it has 3,000,000 gas, and only `LeaveRefused` in an open room stops them.
    function onLeave(uint256 room, uint256 member, address player, bool removed) external;

    /// @notice A room was closed.
    /// @param by Its creator, or the rules themselves.
    function onClose(uint256 room, address by) external;

    /// @notice Whether a room's creator may close it now, while it has members.
    function mayClose(uint256 room) external view returns (bool);
}
