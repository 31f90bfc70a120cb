// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IRules, LeaveRefused} from "../interfaces/IRules.sol";
import {Calls} from "../libraries/Calls.sol";
import {State} from "./State.sol";

/// @title How Rooms calls a room's rules
abstract contract Hooks is State {
    /// @dev The allowance of `onLeave`, when a member chooses to leave.
    uint256 private constant LEAVE_GAS = 3_000_000;
    /// @dev The gas with which a call can pass on that allowance whole (EIP-150).
    uint256 private constant LEAVE_GAS_NEEDED = 3_100_000;
    /// @dev The allowance of `rulesVersion`. Rules that lack it may have a fallback that burns all it is given.
    uint256 private constant VERSION_GAS = 50_000;

    function _requireIdle() internal view {
        if (_inHook != 0) revert ReentrantCall();
    }

    /// @dev Whether this call has data or ether for the rules.
    function _carries(Room memory room, bytes calldata data) internal view returns (bool carries) {
        carries = msg.value != 0 || data.length != 0;
        if (carries && room.rules == address(0)) revert NoRules(room.id);
    }

    /// @dev Whether the rules have the hooks of version 2. Rules can be upgraded, so the answer is not stored.
    /// Running out of gas also gives false. So where false skips a hook, call this before the action's writes: a caller
    /// who sends too little gas for it then has too little for them.
    function _hasNewHooks(address rules) internal view returns (bool) {
        if (rules == address(0)) return false;
        (bool ok, bytes memory reply) = rules.staticcall{gas: VERSION_GAS}(abi.encodeCall(IRules.rulesVersion, ()));
        return ok && reply.length == 32 && uint256(bytes32(reply)) >= 2;
    }

    /// @dev Runs a hook, with all of this call's ether, and reverts if the hook does. Rules may remove a member or
    /// close a room from inside a hook, so hooks nest.
    function _hook(address rules, bytes memory input) internal {
        if (rules == address(0)) return;
        uint256 outer = _inHook;
        _inHook = 1;
        (bool ok, bytes memory reply) = rules.call{value: msg.value}(input);
        if (!ok) Calls.bubble(reply);
        _inHook = outer;
    }

    /// @dev As `_hook`, for a hook of version 2. It reverts with `RulesOutdated` if the rules lack that version.
    function _newHook(address rules, bytes memory input) internal {
        if (rules != address(0) && !_hasNewHooks(rules)) revert RulesOutdated(rules);
        _hook(rules, input);
    }

    /// @dev Runs `onLeave` for a member who chose to leave. A fault in the rules must not keep the member, and the
    /// member must not be able to cause one by sending too little gas.
    function _tryLeaveHook(Room memory room, uint256 member, address player) internal returns (bool) {
        bytes memory input = abi.encodeCall(IRules.onLeave, (room.id, member, player, false));
        _inHook = 1;
        bool starved = gasleft() < LEAVE_GAS_NEEDED;
        (bool ok, bytes memory reply) = room.rules.call{gas: LEAVE_GAS}(input);
        if (!ok) {
            if (!room.closed && bytes4(reply) == LeaveRefused.selector) Calls.bubble(reply);
            if (starved) revert LeaveNeedsGas(LEAVE_GAS_NEEDED);
            emit LeaveHookFailed(room.id, member, reply);
        }
        _inHook = 0;
        return ok;
    }

    function _mayClose(Room memory room) internal view returns (bool) {
        return _flag(Calls.read(room.rules, abi.encodeCall(IRules.mayClose, (room.id))), 0);
    }
}
