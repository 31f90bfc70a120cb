// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IRooms} from "./interfaces/IRooms.sol";
import {CannotRejoin, IRules, LeaveRefused, UnexpectedData, WrongFee} from "./interfaces/IRules.sol";
import {System} from "./System.sol";

/// @title What a room's rules inherit
/// @notice Override the hooks that you need. Each runs only when the world's Rooms calls it, and may revert to
/// refuse the action. The caller of a hook is Rooms, so take the player from its arguments, not from `player()`.
/// The ids of rooms, members and messages fit in 32 bits.
abstract contract Rules is System, IRules {
    modifier onlyRooms() {
        _requireCallerIsRooms();
        _;
    }

    /// @inheritdoc IRules
    function onCreate(uint256 room, address creator) external onlyRooms {
        _onCreate(room, creator);
    }

    /// @inheritdoc IRules
    function onJoin(uint256 room, uint256 member, address account) external onlyRooms {
        _requireExactFee(_onJoinWith(room, member, account, false, msg.data[:0]));
    }

    /// @inheritdoc IRules
    function onJoinWith(uint256 room, uint256 member, address account, bool again, bytes calldata data)
        external
        payable
        onlyRooms
    {
        _requireExactFee(_onJoinWith(room, member, account, again, data));
    }

    /// @inheritdoc IRules
    function onMessage(uint256 room, uint256 id, uint256 from) external onlyRooms {
        _requireExactFee(_onMessageWith(room, id, from, msg.data[:0]));
    }

    /// @inheritdoc IRules
    function onMessageWith(uint256 room, uint256 id, uint256 from, bytes calldata data) external payable onlyRooms {
        _requireExactFee(_onMessageWith(room, id, from, data));
    }

    /// @inheritdoc IRules
    function onLeave(uint256 room, uint256 member, address account, bool removed) external onlyRooms {
        _onLeave(room, member, account, removed);
    }

    /// @inheritdoc IRules
    function onClose(uint256 room, address by) external onlyRooms {
        _onClose(room, by);
    }

    /// @inheritdoc IRules
    function mayClose(uint256 room) external view returns (bool) {
        return _mayClose(room);
    }

    /// @inheritdoc IRules
    function rulesVersion() external pure returns (uint256) {
        return 2;
    }

    /// @notice The world's Rooms: the system named "rooms".
    function rooms() internal view returns (IRooms) {
        return IRooms(world().systemAddress("rooms"));
    }

    /// @notice A room was created with these rules.
    function _onCreate(uint256 room, address creator) internal virtual {}

    /// @notice A player joined. It runs once for each player of a room: data, ether and a second join are refused.
    function _onJoin(uint256 room, uint256 member, address account) internal virtual {}

    /// @notice Override this in place of `_onJoin` to take data, ether, or members who come back. It gets every join.
    /// @param again Whether the player had left this room. The member's id is then the old one.
    /// @return fee The ether that the join must bring, exactly. Return `msg.value` to take any amount.
    function _onJoinWith(uint256 room, uint256 member, address account, bool again, bytes calldata data)
        internal
        virtual
        returns (uint256 fee)
    {
        if (again) revert CannotRejoin(room, account);
        if (data.length != 0) revert UnexpectedData();
        _onJoin(room, member, account);
        return 0;
    }

    /// @notice A member sent a message, which `rooms().getMessage` reads. Data and ether are refused.
    function _onMessage(uint256 room, uint256 id, uint256 from) internal virtual {}

    /// @notice Override this in place of `_onMessage` to take data or ether. It gets every message.
    /// @return fee The ether that the message must bring, exactly. Return `msg.value` to take any amount.
    function _onMessageWith(uint256 room, uint256 id, uint256 from, bytes calldata data)
        internal
        virtual
        returns (uint256 fee)
    {
        if (data.length != 0) revert UnexpectedData();
        _onMessage(room, id, from);
        return 0;
    }

    /// @notice A member left, or these rules removed them. Write it so that it cannot fail: to keep a member, revert
    /// with `LeaveRefused`. After any other failure the member has left, what the hook did is undone, and it runs
    /// again at the member's next `leaveRoom` or these rules' `removeMember`.
    function _onLeave(uint256 room, uint256 member, address account, bool removed) internal virtual {}

    /// @notice A room was closed, by its creator or by these rules.
    function _onClose(uint256 room, address by) internal virtual {}

    /// @notice Whether a room's creator may close it while it has members. By default only these rules can, so that
    /// a creator who is losing cannot end the game.
    function _mayClose(uint256 /* room */ ) internal view virtual returns (bool) {
        return false;
    }

    function _requireCallerIsRooms() private view {
        if (msg.sender != address(rooms())) revert NotRooms(msg.sender, address(this));
    }

    function _requireExactFee(uint256 fee) private view {
        if (msg.value != fee) revert WrongFee(fee, msg.value);
    }
}
