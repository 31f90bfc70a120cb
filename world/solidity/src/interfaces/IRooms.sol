// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IERC7566} from "./IERC7566.sol";

/// @title ERC-7566 rooms, with events, rules, leaving, closing and pages
/// @notice Rooms holds no ether: what a call brings goes to the room's rules in the same call. Each function that acts
/// for a player reverts as `IWorld.playerOf` does for a play key that may not, and with `ReentrantCall` inside a hook.
interface IRooms is IERC7566 {
    /// @param members The number of players who have ever joined.
    /// @param present The number of those who have not left.
    struct RoomInfo {
        uint256 id;
        address rules;
        address creator;
        uint256 members;
        uint256 present;
        uint256 messages;
        bool closed;
    }

    /// @param present False after leaving.
    /// @param lastActive The time at which the member last joined or sent a message.
    struct MemberInfo {
        address player;
        bool present;
        uint256 lastActive;
    }

    event RoomCreated(uint256 indexed room, address indexed creator, address rules);
    event MemberJoined(uint256 indexed room, address indexed player, uint256 member);
    event MessageSent(
        uint256 indexed room, uint256 indexed from, uint256 id, uint256[] to, bytes message, uint8[] types
    );
    /// @param removed Whether the rules removed the member.
    event MemberLeft(uint256 indexed room, address indexed player, uint256 member, bool removed);
    /// @notice The member left, though the rules' `onLeave` failed. All that the hook did was undone, and it is
    /// pending: `leaveRoom` or `removeMember` runs it again.
    /// @param reason The hook's revert data.
    event LeaveHookFailed(uint256 indexed room, uint256 member, bytes reason);
    /// @param by The room's creator or its rules.
    event RoomClosed(uint256 indexed room, address indexed by);

    error RoomNotFound(uint256 room);
    error MemberNotFound(uint256 room, uint256 member);
    error MessageNotFound(uint256 room, uint256 id);
    error AlreadyMember(uint256 room, address player);
    error NotMember(uint256 room, address player);
    /// @notice A message's type has a code above 198.
    error InvalidType(uint8 code);
    /// @notice Rules must be a system of the same world.
    error InvalidRules(address rules);
    /// @notice While a hook runs, nobody may create, join, send or leave, and only a room's rules may close it.
    error ReentrantCall();
    error RoomIsClosed(uint256 room);
    error NotCreator(uint256 room, address player);
    error NotRules(uint256 room, address caller);
    /// @notice The room's rules do not let its creator close it while it has members.
    error RoomNotEmpty(uint256 room);
    /// @notice The room has no rules to take data or ether.
    error NoRules(uint256 room);
    /// @notice The rules have no `rulesVersion` of 2 or more, so they take no data, no ether, and nobody who has left.
    error RulesOutdated(address rules);
    /// @notice The rules' `onLeave` failed, perhaps for lack of gas. Send the call with more than `gas`.
    error LeaveNeedsGas(uint256 gas);
    /// @notice The player cannot join again before the rules' `onLeave` has run. Call `leaveRoom` once more.
    error LeavePending(uint256 room, address player);

    /// @notice Creates a room whose rules hear of, and may refuse, what happens in it, and emits `RoomCreated`.
    /// @dev Reverts with `InvalidRules`, or as the rules do.
    /// @param rules A system of the same world. See `IRules`.
    /// @return room The new room's id.
    function createRoomWithRules(address rules) external returns (uint256 room);

    /// @notice `joinRoom`, with data and ether for the room's rules.
    /// @dev If it carries either, it reverts with `NoRules` or `RulesOutdated` where nothing could take them.
    /// @param data Goes to the rules alone. It is neither stored nor logged.
    function joinRoomWith(uint256 room, bytes calldata data) external payable returns (uint256 member);

    /// @notice `sendMessage`, with data and ether for the room's rules.
    /// @dev If it carries either, it reverts with `NoRules` or `RulesOutdated` where nothing could take them.
    /// @param data Goes to the rules alone. It is neither stored nor logged.
    function sendMessageWith(
        uint256 room,
        uint256[] calldata to,
        bytes calldata message,
        uint8[] calldata types,
        bytes calldata data
    ) external payable returns (uint256 id);

    /// @notice Takes the player out of a room, open or closed, and emits `MemberLeft`.
    /// @dev Reverts with `NotMember`, or with the `LeaveRefused` of an open room's rules. If their hook fails in any
    /// other way, the player still leaves, and `LeaveHookFailed` is emitted. So that nobody can skip the hook by
    /// starving it, that takes enough gas for the hook's whole allowance: see `LeaveNeedsGas`. The player's next
    /// `leaveRoom` runs that hook again, and reverts as it does.
    function leaveRoom(uint256 room) external;

    /// @notice Takes a member out of a room, open or closed, and emits `MemberLeft`. For the room's rules, in a hook
    /// or outside one. Their `onLeave` runs before it returns. For a member who has left, and whose hook is pending
    /// (see `LeaveHookFailed`), it only runs that hook.
    /// @dev Reverts with `NotRules`, `MemberNotFound` or `NotMember`, or as `onLeave` does.
    function removeMember(uint256 room, uint256 member) external;

    /// @notice Ends a room's joins and messages for good, and emits `RoomClosed`. For the room's rules, in a hook or
    /// outside one, and for its creator. The rules' `onClose` runs before it returns.
    /// @dev Reverts with `NotCreator`, or as `onClose` does. While a room with rules has members, its creator gets
    /// `RoomNotEmpty` unless the rules' `mayClose` says yes. For a closed room it reverts with `RoomIsClosed`, but
    /// does nothing if the rules call it, so that they need not check first.
    function closeRoom(uint256 room) external;

    /// @notice A room's rules, or zero.
    function getRules(uint256 room) external view returns (address);

    /// @notice A member of a room, also after leaving it.
    /// @dev Reverts with `MemberNotFound`.
    /// @return player The member's account.
    /// @return lastActive The time at which the member last joined or sent a message.
    function getMember(uint256 room, uint256 member) external view returns (address player, uint256 lastActive);

    /// @notice All that Rooms knows of a room itself.
    function getRoom(uint256 room) external view returns (RoomInfo memory);

    /// @notice Up to `limit` rooms that are not closed, oldest first, from the id `start` on.
    /// @return rooms The rooms.
    /// @return next The `start` of the next page, or 0 if there is none.
    function getOpenRooms(uint256 start, uint256 limit) external view returns (RoomInfo[] memory rooms, uint256 next);

    /// @notice A page of a room's members, those who left included. The first has the id `offset`.
    function getMembers(uint256 room, uint256 offset, uint256 limit)
        external
        view
        returns (MemberInfo[] memory members, uint256 total);

    /// @notice A page of `getRoomIds`.
    function getRoomIdsPage(address player, uint256 offset, uint256 limit)
        external
        view
        returns (uint256[] memory rooms, uint256 total);

    /// @notice A part of `getMessageIds`: it looks at up to `limit` of the room's messages, from the id `start` on.
    /// @return ids Those that were sent to the member. There may be none, though later pages have some.
    /// @return next The `start` of the next page, or 0 if there is none.
    function getMessageIdsPage(uint256 room, uint256 member, uint256 start, uint256 limit)
        external
        view
        returns (uint256[] memory ids, uint256 next);
}
