// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IERC7566} from "./interfaces/IERC7566.sol";
import {IRooms} from "./interfaces/IRooms.sol";
import {IRules} from "./interfaces/IRules.sol";
import {IWorld} from "./interfaces/IWorld.sol";
import {Calls} from "./libraries/Calls.sol";
import {Getters} from "./rooms/Getters.sol";
import {Hooks} from "./rooms/Hooks.sol";
import {System} from "./System.sol";

/// @title ERC-7566 rooms, as a system whose state is models of its world
contract Rooms is System, Getters, Hooks {
    uint8 private constant MAX_TYPE = 198;

    /// @inheritdoc IERC7566
    function createRoom() external returns (uint256 room) {
        _requireIdle();
        return _create(address(0));
    }

    /// @inheritdoc IRooms
    function createRoomWithRules(address rules) external returns (uint256 room) {
        _requireIdle();
        if (Calls.wordAt(Calls.read(address(world()), abi.encodeCall(IWorld.systemClass, (rules))), 0) == 0) {
            revert InvalidRules(rules);
        }
        return _create(rules);
    }

    /// @inheritdoc IERC7566
    function joinRoom(uint256 room) external returns (uint256 member) {
        return joinRoomWith(room, msg.data[:0]);
    }

    /// @inheritdoc IRooms
    function joinRoomWith(uint256 room, bytes calldata data) public payable returns (uint256 member) {
        _requireIdle();
        Room memory state = _openRoom(room);
        bool carries = _carries(state, data);
        address account = player();
        Seat memory seat = _seat(room, account);
        if (seat.joined) revert AlreadyMember(room, account);
        if (seat.departure == PENDING) revert LeavePending(room, account);

        bool again = seat.departure == LEFT;
        if (again) {
            member = seat.member;
            unchecked {
                _setRoomField(room, ROOM_DEPARTED, state.departed - 1);
            }
        } else {
            member = _addMember(state, account);
        }
        _setSeat(room, account, Seat(true, member, seat.sent, block.timestamp, NONE));
        emit MemberJoined(room, account, member);
        if (carries || again) {
            _newHook(state.rules, abi.encodeCall(IRules.onJoinWith, (room, member, account, again, data)));
        } else {
            _hook(state.rules, abi.encodeCall(IRules.onJoin, (room, member, account)));
        }
    }

    /// @inheritdoc IERC7566
    function sendMessage(uint256 room, uint256[] calldata to, bytes calldata message, uint8[] calldata types)
        external
        returns (uint256 id)
    {
        return sendMessageWith(room, to, message, types, msg.data[:0]);
    }

    /// @inheritdoc IRooms
    function sendMessageWith(
        uint256 room,
        uint256[] calldata to,
        bytes calldata message,
        uint8[] calldata types,
        bytes calldata data
    ) public payable returns (uint256 id) {
        _requireIdle();
        Room memory state = _openRoom(room);
        bool carries = _carries(state, data);
        address account = player();
        Seat memory from = _seat(room, account);
        if (!from.joined) revert NotMember(room, account);
        for (uint256 i; i < types.length; ++i) {
            if (types[i] > MAX_TYPE) revert InvalidType(types[i]);
        }
        for (uint256 i; i < to.length; ++i) {
            if (to[i] >= state.members) revert MemberNotFound(room, to[i]);
        }

        id = state.messages;
        _setRoomField(room, ROOM_MESSAGES, id + 1);
        _set("RoomMessage", abi.encode(room, id), abi.encode(message, types, from.member, to));
        (from.sent, from.lastActive) = (from.sent + 1, block.timestamp);
        _setSeat(room, account, from);
        emit MessageSent(room, from.member, id, to, message, types);
        if (carries) _newHook(state.rules, abi.encodeCall(IRules.onMessageWith, (room, id, from.member, data)));
        else _hook(state.rules, abi.encodeCall(IRules.onMessage, (room, id, from.member)));
    }

    /// @inheritdoc IRooms
    function leaveRoom(uint256 room) external {
        _requireIdle();
        Room memory state = _room(room);
        _leave(state, player(), false);
    }

    /// @inheritdoc IRooms
    function removeMember(uint256 room, uint256 member) external {
        Room memory state = _room(room);
        if (!_isCalledByRules(state)) revert NotRules(room, msg.sender);
        _leave(state, _address(_member(state, member), 0), true);
    }

    /// @inheritdoc IRooms
    function closeRoom(uint256 room) external {
        Room memory state = _room(room);
        if (state.closed) {
            if (_isCalledByRules(state)) return;
            revert RoomIsClosed(room);
        }
        bool hooked = _hasNewHooks(state.rules);
        address by = msg.sender;
        if (!_isCalledByRules(state)) {
            _requireIdle();
            by = player();
            if (by != state.creator) revert NotCreator(room, by);
            if (state.rules != address(0) && _present(state) != 0 && !(hooked && _mayClose(state))) {
                revert RoomNotEmpty(room);
            }
        }

        _setRoomField(room, ROOM_CLOSED, 1);
        _closedRooms[room / 256] |= 1 << (room % 256);
        emit RoomClosed(room, by);
        if (hooked) _hook(state.rules, abi.encodeCall(IRules.onClose, (room, by)));
    }

    function _create(address rules) private returns (uint256 room) {
        address creator = player();
        room = _roomCount();
        _set("RoomCounter", abi.encode(0), abi.encode(room + 1));
        _set("Room", abi.encode(room), abi.encode(true, 0, 0, rules, creator, false, 0));
        emit RoomCreated(room, creator, rules);
        _hook(rules, abi.encodeCall(IRules.onCreate, (room, creator)));
    }

    function _addMember(Room memory room, address account) private returns (uint256 member) {
        member = room.members;
        _setRoomField(room.id, ROOM_MEMBERS, member + 1);
        _set("RoomMember", abi.encode(room.id, member), abi.encode(account, 0, room.messages));
        uint256 position = _joinedCount(account);
        _set("RoomPlayer", abi.encode(account), abi.encode(position + 1));
        _set("RoomJoined", abi.encode(account, position), abi.encode(room.id));
    }

    /// @dev For a member who has left already, and whose `onLeave` is pending, it only runs that hook.
    function _leave(Room memory room, address account, bool removed) private {
        Seat memory seat = _seat(room.id, account);
        if (seat.departure == PENDING) {
            seat.departure = LEFT;
            _setSeat(room.id, account, seat);
            return _newHook(room.rules, abi.encodeCall(IRules.onLeave, (room.id, seat.member, account, false)));
        }
        if (!seat.joined) revert NotMember(room.id, account);

        bool hooked = _hasNewHooks(room.rules);
        (seat.joined, seat.departure) = (false, LEFT);
        _setRoomField(room.id, ROOM_DEPARTED, uint256(room.departed) + 1);
        _setSeat(room.id, account, seat);
        emit MemberLeft(room.id, account, seat.member, removed);
        if (!hooked) return;
        if (removed) {
            _hook(room.rules, abi.encodeCall(IRules.onLeave, (room.id, seat.member, account, true)));
        } else if (!_tryLeaveHook(room, seat.member, account)) {
            seat.departure = PENDING;
            _setSeat(room.id, account, seat);
        }
    }

    function _openRoom(uint256 room) private view returns (Room memory state) {
        state = _room(room);
        if (state.closed) revert RoomIsClosed(room);
    }

    /// @dev Compares `msg.sender`, not `player()`, since a play key does not act for rules.
    function _isCalledByRules(Room memory room) private view returns (bool) {
        return room.rules != address(0) && msg.sender == room.rules;
    }
}
