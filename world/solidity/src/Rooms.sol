// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IERC7566} from "./interfaces/IERC7566.sol";
import {IRooms} from "./interfaces/IRooms.sol";
import {IRules} from "./interfaces/IRules.sol";
import {IWorld} from "./interfaces/IWorld.sol";
import {Calls} from "./libraries/Calls.sol";
import {System} from "./System.sol";

/// @title ERC-7566 rooms, as a system whose state is models of its world
/// @dev Lists are rows keyed by position, so no action costs more as they grow. The models, keys first:
///
///     RoomCounter  id                      | rooms
///     Room         room                    | exists, members, messages, rules, creator
///     RoomMember   room, member            | player, received
///     RoomSeat     room, player            | joined, member, sent, lastActive
///     RoomPlayer   player                  | rooms
///     RoomJoined   player, position        | room
///     RoomMessage  room, id                | message, types, from, to
///     RoomInbox    room, member, position  | exists, message
///
/// Nor does an action cost more than was estimated a moment before. A write that leaves its slot as it was is cheap,
/// so each write here always changes its slot: `sent` shares one with `lastActive`, which may repeat, and `exists`
/// shares one with `message`, which may be 0.
contract Rooms is System, IRooms {
    using Calls for bytes;

    struct Room {
        uint256 members;
        uint256 messages;
        address rules;
    }

    struct Seat {
        bool joined;
        uint256 member;
        uint256 sent;
        uint256 lastActive;
    }

    uint8 private constant MAX_TYPE = 198;
    // The fields that are written alone.
    uint256 private constant ROOM_MEMBERS = 1;
    uint256 private constant ROOM_MESSAGES = 2;
    uint256 private constant MEMBER_RECEIVED = 1;

    /// @dev 1 while a hook runs.
    uint256 private _inHook;

    /// @inheritdoc IERC7566
    function createRoom() external returns (uint256 room) {
        _requireIdle();
        return _create(address(0));
    }

    /// @inheritdoc IRooms
    function createRoomWithRules(address rules) external returns (uint256 room) {
        _requireIdle();
        if (Calls.read(address(world()), abi.encodeCall(IWorld.systemClass, (rules))).wordAt(0) == 0) {
            revert InvalidRules(rules);
        }
        return _create(rules);
    }

    /// @inheritdoc IERC7566
    function joinRoom(uint256 room) external returns (uint256 member) {
        _requireIdle();
        Room memory state = _room(room);
        if (_seat(room, msg.sender).joined) revert AlreadyMember(room, msg.sender);

        member = state.members;
        _setField("Room", abi.encode(room), ROOM_MEMBERS, member + 1);
        _set("RoomMember", abi.encode(room, member), abi.encode(msg.sender, 0));
        _set("RoomSeat", abi.encode(room, msg.sender), abi.encode(true, member, 0, block.timestamp));
        uint256 position = _count(_get("RoomPlayer", abi.encode(msg.sender)), 0);
        _set("RoomPlayer", abi.encode(msg.sender), abi.encode(position + 1));
        _set("RoomJoined", abi.encode(msg.sender, position), abi.encode(room));
        emit MemberJoined(room, msg.sender, member);
        _hook(state.rules, abi.encodeCall(IRules.onJoin, (room, member, msg.sender)));
    }

    /// @inheritdoc IERC7566
    /// @dev A member who is named twice receives the message once.
    function sendMessage(uint256 room, uint256[] calldata to, bytes calldata message, uint8[] calldata types)
        external
        returns (uint256 id)
    {
        _requireIdle();
        Room memory state = _room(room);
        Seat memory from = _takenSeat(room, msg.sender);
        for (uint256 i; i < types.length; ++i) {
            if (types[i] > MAX_TYPE) revert InvalidType(types[i]);
        }
        for (uint256 i; i < to.length; ++i) {
            if (to[i] >= state.members) revert MemberNotFound(room, to[i]);
        }

        id = state.messages;
        _setField("Room", abi.encode(room), ROOM_MESSAGES, id + 1);
        _set("RoomMessage", abi.encode(room, id), abi.encode(message, types, from.member, to));
        _set("RoomSeat", abi.encode(room, msg.sender), abi.encode(true, from.member, from.sent + 1, block.timestamp));
        for (uint256 i; i < to.length; ++i) {
            uint256 earlier;
            while (to[earlier] != to[i]) ++earlier;
            if (earlier == i) _deliver(room, to[i], id);
        }
        emit MessageSent(room, from.member, id, to, message, types);
        _hook(state.rules, abi.encodeCall(IRules.onMessage, (room, id, from.member)));
    }

    /// @inheritdoc IERC7566
    function getRoomCount() public view returns (uint256) {
        return _count(_get("RoomCounter", abi.encode(0)), 0);
    }

    /// @inheritdoc IERC7566
    function getRoomIds(address player) external view returns (uint256[] memory rooms) {
        rooms = new uint256[](_count(_get("RoomPlayer", abi.encode(player)), 0));
        for (uint256 i; i < rooms.length; ++i) {
            rooms[i] = _count(_get("RoomJoined", abi.encode(player, i)), 0);
        }
    }

    /// @inheritdoc IRooms
    function getRules(uint256 room) external view returns (address) {
        return _room(room).rules;
    }

    /// @inheritdoc IERC7566
    function getMemberCount(uint256 room) external view returns (uint256) {
        return _room(room).members;
    }

    /// @inheritdoc IERC7566
    function getMemberId(uint256 room, address player) external view returns (uint256) {
        _room(room);
        return _takenSeat(room, player).member;
    }

    /// @inheritdoc IERC7566
    function hasMember(uint256 room, address player) external view returns (bool) {
        _room(room);
        return _seat(room, player).joined;
    }

    /// @inheritdoc IRooms
    function getMember(uint256 room, uint256 member) external view returns (address player, uint256 lastActive) {
        player = address(uint160(_member(room, member).wordAt(0)));
        lastActive = _seat(room, player).lastActive;
    }

    /// @inheritdoc IERC7566
    function getMessageIds(uint256 room, uint256 member) external view returns (uint256[] memory ids) {
        ids = new uint256[](_count(_member(room, member), MEMBER_RECEIVED));
        for (uint256 i; i < ids.length; ++i) {
            ids[i] = _count(_get("RoomInbox", abi.encode(room, member, i)), 1);
        }
    }

    /// @inheritdoc IERC7566
    function getMessage(uint256 room, uint256 id)
        external
        view
        returns (bytes memory, uint8[] memory, uint256, uint256[] memory)
    {
        if (id >= _room(room).messages) revert MessageNotFound(room, id);
        bytes memory values = _get("RoomMessage", abi.encode(room, id));
        // The record's fields are this function's results, already encoded.
        assembly ("memory-safe") {
            return(add(values, 32), mload(values))
        }
    }

    function _create(address rules) private returns (uint256 room) {
        room = getRoomCount();
        _set("RoomCounter", abi.encode(0), abi.encode(room + 1));
        _set("Room", abi.encode(room), abi.encode(true, 0, 0, rules, msg.sender));
        emit RoomCreated(room, msg.sender, rules);
        _hook(rules, abi.encodeCall(IRules.onCreate, (room, msg.sender)));
    }

    function _deliver(uint256 room, uint256 member, uint256 id) private {
        bytes memory keys = abi.encode(room, member);
        uint256 position = _count(_get("RoomMember", keys), MEMBER_RECEIVED);
        _setField("RoomMember", keys, MEMBER_RECEIVED, position + 1);
        _set("RoomInbox", abi.encode(room, member, position), abi.encode(true, id));
    }

    function _hook(address rules, bytes memory input) private {
        if (rules == address(0)) return;
        _inHook = 1;
        Calls.send(rules, input);
        _inHook = 0;
    }

    function _requireIdle() private view {
        if (_inHook != 0) revert ReentrantCall();
    }

    function _room(uint256 room) private view returns (Room memory) {
        if (room > type(uint32).max) revert RoomNotFound(room);
        bytes memory values = _get("Room", abi.encode(room));
        if (values.wordAt(0) == 0) revert RoomNotFound(room);
        return Room(_count(values, ROOM_MEMBERS), _count(values, ROOM_MESSAGES), address(uint160(values.wordAt(3))));
    }

    function _member(uint256 room, uint256 member) private view returns (bytes memory values) {
        if (member >= _room(room).members) revert MemberNotFound(room, member);
        return _get("RoomMember", abi.encode(room, member));
    }

    function _seat(uint256 room, address player) private view returns (Seat memory) {
        bytes memory values = _get("RoomSeat", abi.encode(room, player));
        return Seat(values.wordAt(0) != 0, _count(values, 1), _count(values, 2), values.wordAt(3));
    }

    function _takenSeat(uint256 room, address player) private view returns (Seat memory seat) {
        seat = _seat(room, player);
        if (!seat.joined) revert NotMember(room, player);
    }

    /// @dev Reads a field that is a uint32, as every id and count is.
    function _count(bytes memory values, uint256 field) private pure returns (uint256) {
        return uint32(values.wordAt(field));
    }

    function _get(bytes32 model, bytes memory keys) private view returns (bytes memory values) {
        return Calls.read(address(world()), abi.encodeCall(IWorld.entity, (model, keys))).unwrap();
    }

    function _set(bytes32 model, bytes memory keys, bytes memory values) private {
        Calls.send(address(world()), abi.encodeCall(IWorld.setEntity, (model, keys, values)));
    }

    function _setField(bytes32 model, bytes memory keys, uint256 field, uint256 value) private {
        Calls.send(address(world()), abi.encodeCall(IWorld.setField, (model, keys, field, abi.encode(value))));
    }
}
