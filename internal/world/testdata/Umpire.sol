// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {LeaveRefused, Rules} from "tatami/Rules.sol";

/// @notice Rules that use every hook. They keep what a member pays, and give it back when the member leaves. Each
/// hook tells the world what it saw, and then makes the call that it was last given.
contract Umpire is Rules {
    enum Mood {
        Calm,
        Refusing,
        Failing,
        Burning,
        Hungry
    }

    struct Instruction {
        address to;
        bytes input;
    }

    uint256 private _fee;
    Mood private _mood;
    bool private _lenient;
    mapping(bytes32 hook => Instruction) private _instructions;
    mapping(uint256 room => mapping(uint256 member => uint256)) public stakes;

    /// @param fee Of a join. With 0 it takes any amount, as a message always does.
    /// @param mood What it does when a member leaves.
    /// @param lenient Whether a creator may close a room that has members.
    function configure(uint256 fee, Mood mood, bool lenient) external {
        (_fee, _mood, _lenient) = (fee, mood, lenient);
    }

    function instructHook(bytes32 hook, address to, bytes calldata input) external {
        _instructions[hook] = Instruction(to, input);
    }

    function call(address to, bytes memory input) public {
        (bool ok, bytes memory reply) = to.call(input);
        assembly ("memory-safe") {
            if iszero(ok) { revert(add(reply, 32), mload(reply)) }
        }
    }

    function _onJoinWith(uint256 room, uint256 member, address account, bool again, bytes calldata data)
        internal
        override
        returns (uint256)
    {
        stakes[room][member] += msg.value;
        act("join", abi.encode(room, member, account, again, data, msg.value));
        return _fee == 0 ? msg.value : _fee;
    }

    function _onMessageWith(uint256 room, uint256 id, uint256 from, bytes calldata data)
        internal
        override
        returns (uint256)
    {
        stakes[room][from] += msg.value;
        act("message", abi.encode(room, id, from, data, msg.value));
        return msg.value;
    }

    function _onLeave(uint256 room, uint256 member, address account, bool removed) internal override {
        if (_mood == Mood.Refusing) revert LeaveRefused("play on");
        require(_mood != Mood.Failing, "a bug");
        if (_mood == Mood.Burning) {
            assembly ("memory-safe") {
                invalid()
            }
        }
        for (uint256 i; _mood == Mood.Hungry && i < 100; ++i) {
            stakes[type(uint256).max][i] += 1; // over two million gas in all
        }
        uint256 stake = stakes[room][member];
        delete stakes[room][member];
        (bool paid,) = account.call{value: stake}("");
        require(paid || stake == 0, "the refund failed");
        act("leave", abi.encode(room, member, account, removed, rooms().hasMember(room, account)));
    }

    function _onClose(uint256 room, address by) internal override {
        act("close", abi.encode(room, by, rooms().getRoom(room).closed));
    }

    function _mayClose(uint256) internal view override returns (bool) {
        return _lenient;
    }

    function act(bytes32 hook, bytes memory seen) private {
        world().emitEvent(hook, "", seen);
        Instruction memory instruction = _instructions[hook];
        if (instruction.to != address(0)) call(instruction.to, instruction.input);
    }
}
