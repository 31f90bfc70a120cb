// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IRooms} from "../interfaces/IRooms.sol";
import {IWorld} from "../interfaces/IWorld.sol";
import {Calls} from "../libraries/Calls.sol";
import {Proxy} from "../libraries/Proxy.sol";

/// @title All that Rooms stores
/// @dev Its state is models of its world. Lists are rows keyed by position, so no action costs more as they grow.
/// The models, keys first, and with the fields that version 2 appended in brackets:
///
///     RoomCounter  id                | rooms
///     Room         room              | exists, members, messages, rules, creator, [closed, departed]
///     RoomMember   room, member      | player, received, [firstMessage]
///     RoomSeat     room, player      | joined, member, sent, lastActive, [departure]
///     RoomPlayer   player            | rooms
///     RoomJoined   player, position  | room
///     RoomMessage  room, id          | message, types, from, to
///
/// Zero is the right value of each appended field for a record of version 1. Only version 1 counted `received`.
///
/// An action must not cost more than was estimated for it a moment before. A write that leaves its slot as it was is
/// cheaper than one that changes it, so each write here always changes its slot. That is why a seat counts `sent`: it
/// shares a slot with `lastActive`, which repeats within a second.
abstract contract State is IRooms {
    using Calls for bytes;

    struct Room {
        uint256 id;
        uint256 members;
        uint256 messages;
        address rules;
        address creator;
        bool closed;
        uint32 departed;
    }

    /// @dev It is all zeros for a player who never joined.
    struct Seat {
        bool joined;
        uint256 member;
        uint256 sent;
        uint256 lastActive;
        uint256 departure;
    }

    // A seat's `departure`. It is pending from a failure of the rules' `onLeave` until that has run.
    uint256 internal constant NONE = 0;
    uint256 internal constant LEFT = 1;
    uint256 internal constant PENDING = 2;

    // The numbers of the fields that are read or written alone.
    uint256 internal constant ROOM_MEMBERS = 1;
    uint256 internal constant ROOM_MESSAGES = 2;
    uint256 internal constant ROOM_CLOSED = 5;
    uint256 internal constant ROOM_DEPARTED = 6;
    uint256 internal constant MEMBER_FIRST_MESSAGE = 2;
    uint256 internal constant MESSAGE_TO = 3;

    /// @dev 1 while a hook runs.
    uint256 internal _inHook;
    /// @dev A copy of each room's `closed`, 256 to a word, so that listing open rooms skips closed ones cheaply.
    mapping(uint256 page => uint256 bits) internal _closedRooms;

    function _roomCount() internal view returns (uint256) {
        return _count(_get("RoomCounter", abi.encode(0)), 0);
    }

    function _room(uint256 room) internal view returns (Room memory) {
        if (room > type(uint32).max) revert RoomNotFound(room);
        bytes memory values = _get("Room", abi.encode(room));
        if (!_flag(values, 0)) revert RoomNotFound(room);
        return Room(
            room,
            _count(values, ROOM_MEMBERS),
            _count(values, ROOM_MESSAGES),
            _address(values, 3),
            _address(values, 4),
            _flag(values, ROOM_CLOSED),
            _count(values, ROOM_DEPARTED)
        );
    }

    function _present(Room memory room) internal pure returns (uint32) {
        unchecked {
            return uint32(room.members) - room.departed;
        }
    }

    function _member(Room memory room, uint256 member) internal view returns (bytes memory values) {
        if (member >= room.members) revert MemberNotFound(room.id, member);
        return _get("RoomMember", abi.encode(room.id, member));
    }

    function _seat(uint256 room, address player) internal view returns (Seat memory) {
        bytes memory values = _get("RoomSeat", abi.encode(room, player));
        return Seat(_flag(values, 0), _count(values, 1), _count(values, 2), values.wordAt(3), _count(values, 4));
    }

    function _setSeat(uint256 room, address player, Seat memory seat) internal {
        _set("RoomSeat", abi.encode(room, player), abi.encode(seat));
    }

    function _joinedCount(address player) internal view returns (uint256) {
        return _count(_get("RoomPlayer", abi.encode(player)), 0);
    }

    /// @dev Reads a field that is a uint32, as every id and count is.
    function _count(bytes memory values, uint256 field) internal pure returns (uint32) {
        return uint32(values.wordAt(field));
    }

    function _address(bytes memory values, uint256 field) internal pure returns (address) {
        return address(uint160(values.wordAt(field)));
    }

    function _flag(bytes memory values, uint256 field) internal pure returns (bool) {
        return values.wordAt(field) != 0;
    }

    function _get(bytes32 model, bytes memory keys) internal view returns (bytes memory values) {
        return Calls.read(Proxy.world(), abi.encodeCall(IWorld.entity, (model, keys))).unwrap();
    }

    function _getField(bytes32 model, bytes memory keys, uint256 field) internal view returns (bytes memory value) {
        return Calls.read(Proxy.world(), abi.encodeCall(IWorld.field, (model, keys, field))).unwrap();
    }

    function _set(bytes32 model, bytes memory keys, bytes memory values) internal {
        Calls.send(Proxy.world(), abi.encodeCall(IWorld.setEntity, (model, keys, values)));
    }

    function _setRoomField(uint256 room, uint256 field, uint256 value) internal {
        Calls.send(Proxy.world(), abi.encodeCall(IWorld.setField, ("Room", abi.encode(room), field, abi.encode(value))));
    }
}
