// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IERC7566} from "../interfaces/IERC7566.sol";
import {IRooms} from "../interfaces/IRooms.sol";
import {Calls} from "../libraries/Calls.sol";
import {State} from "./State.sol";

/// @title Reading rooms, members and messages
abstract contract Getters is State {
    using Calls for bytes;

    /// @inheritdoc IERC7566
    function getRoomCount() external view returns (uint256) {
        return _roomCount();
    }

    /// @inheritdoc IRooms
    function getRoom(uint256 room) external view returns (RoomInfo memory) {
        return _roomInfo(room);
    }

    /// @inheritdoc IRooms
    function getOpenRooms(uint256 start, uint256 limit) external view returns (RoomInfo[] memory rooms, uint256 next) {
        uint256 total = _roomCount();
        rooms = new RoomInfo[](_pageSize(total, start, limit));
        uint256 found;
        next = _nextOpenRoom(start);
        while (next < total && found < rooms.length) {
            rooms[found++] = _roomInfo(next);
            next = _nextOpenRoom(next + 1);
        }
        if (next >= total) next = 0;
        assembly ("memory-safe") {
            mstore(rooms, found)
        }
    }

    /// @inheritdoc IERC7566
    function getRoomIds(address player) external view returns (uint256[] memory rooms) {
        (rooms,) = getRoomIdsPage(player, 0, type(uint256).max);
    }

    /// @inheritdoc IRooms
    function getRoomIdsPage(address player, uint256 offset, uint256 limit)
        public
        view
        returns (uint256[] memory rooms, uint256 total)
    {
        total = _joinedCount(player);
        rooms = new uint256[](_pageSize(total, offset, limit));
        for (uint256 i; i < rooms.length; ++i) {
            rooms[i] = _count(_get("RoomJoined", abi.encode(player, offset + i)), 0);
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
        Seat memory seat = _seat(_room(room).id, player);
        if (!seat.joined && seat.departure == NONE) revert NotMember(room, player);
        return seat.member;
    }

    /// @inheritdoc IERC7566
    function hasMember(uint256 room, address player) external view returns (bool) {
        return _seat(_room(room).id, player).joined;
    }

    /// @inheritdoc IRooms
    function getMember(uint256 room, uint256 member) external view returns (address player, uint256 lastActive) {
        MemberInfo memory info = _memberInfo(_room(room), member);
        return (info.player, info.lastActive);
    }

    /// @inheritdoc IRooms
    function getMembers(uint256 room, uint256 offset, uint256 limit)
        external
        view
        returns (MemberInfo[] memory members, uint256 total)
    {
        Room memory state = _room(room);
        total = state.members;
        members = new MemberInfo[](_pageSize(total, offset, limit));
        for (uint256 i; i < members.length; ++i) {
            members[i] = _memberInfo(state, offset + i);
        }
    }

    /// @inheritdoc IERC7566
    function getMessageIds(uint256 room, uint256 member) external view returns (uint256[] memory ids) {
        (ids,) = getMessageIdsPage(room, member, 0, type(uint256).max);
    }

    /// @inheritdoc IRooms
    /// @dev No inbox is stored: every message would pay for it, once for each receiver, and a read is free.
    function getMessageIdsPage(uint256 room, uint256 member, uint256 start, uint256 limit)
        public
        view
        returns (uint256[] memory ids, uint256 next)
    {
        Room memory state = _room(room);
        next = _count(_member(state, member), MEMBER_FIRST_MESSAGE);
        if (next < start) next = start;
        ids = new uint256[](_pageSize(state.messages, next, limit));
        uint256 found;
        for (uint256 end = next + ids.length; next < end; ++next) {
            if (_isSentTo(room, next, member)) ids[found++] = next;
        }
        if (next >= state.messages) next = 0;
        assembly ("memory-safe") {
            mstore(ids, found)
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

    function _roomInfo(uint256 id) private view returns (RoomInfo memory) {
        Room memory room = _room(id);
        return RoomInfo(id, room.rules, room.creator, room.members, _present(room), room.messages, room.closed);
    }

    function _memberInfo(Room memory room, uint256 member) private view returns (MemberInfo memory) {
        address player = _address(_member(room, member), 0);
        Seat memory seat = _seat(room.id, player);
        return MemberInfo(player, seat.joined, seat.lastActive);
    }

    /// @dev The first id from `room` on that is not that of a closed room.
    function _nextOpenRoom(uint256 room) private view returns (uint256) {
        uint256 bits = _closedRooms[room / 256];
        while (bits >> (room % 256) & 1 != 0) {
            unchecked {
                room = bits == type(uint256).max ? (room | 255) + 1 : room + 1;
            }
            if (room % 256 == 0) bits = _closedRooms[room / 256];
        }
        return room;
    }

    function _isSentTo(uint256 room, uint256 id, uint256 member) private view returns (bool sent) {
        uint256 free;
        assembly ("memory-safe") {
            free := mload(0x40)
        }
        bytes memory to = _getField("RoomMessage", abi.encode(room, id), MESSAGE_TO);
        for (uint256 i = 2; i < to.length / 32 && !sent; ++i) {
            sent = to.wordAt(i) == member; // the array's offset and length come first
        }
        // The price of memory is quadratic, so a long search gives back what each step used.
        assembly ("memory-safe") {
            mstore(0x40, free)
        }
    }

    /// @dev The number of items on a page of a list.
    function _pageSize(uint256 total, uint256 offset, uint256 limit) private pure returns (uint256) {
        if (offset >= total) return 0;
        return total - offset < limit ? total - offset : limit;
    }
}
