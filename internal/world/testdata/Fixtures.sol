// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Model} from "tatami/Model.sol";
import {Rules} from "tatami/Rules.sol";

/// @notice Makes whatever call it is told to, and ends as that call did.
contract Puppet {
    function call(address to, bytes calldata input) external payable {
        (bool ok, bytes memory reply) = to.call{value: msg.value}(input);
        end(ok, reply);
    }

    function staticCall(address to, bytes calldata input) public view {
        (bool ok, bytes memory reply) = to.staticcall(input);
        end(ok, reply);
    }

    function delegateCall(address to, bytes calldata input) external payable {
        (bool ok, bytes memory reply) = to.delegatecall(input);
        end(ok, reply);
    }

    /// @notice Calls with more ether than it has, then calls statically, and returns how each call went.
    function overpayThenStatic(address to, bytes calldata input) external returns (bool paid, bool wrote) {
        (paid,) = to.call{value: address(this).balance + 1}(input);
        (wrote,) = to.staticcall(input);
    }

    function end(bool ok, bytes memory reply) private pure {
        assembly ("memory-safe") {
            if ok { return(add(reply, 32), mload(reply)) }
            revert(add(reply, 32), mload(reply))
        }
    }
}

/// @notice Rules that tell the world what they saw, then make the call that they were last given.
contract Referee is Rules {
    address private _to;
    bytes private _input;

    function instruct(address to, bytes calldata input) external {
        (_to, _input) = (to, input);
    }

    function _onCreate(uint256 room, address creator) internal override {
        act("create", abi.encode(room, creator, rooms().getRoomCount()));
    }

    function _onJoin(uint256 room, uint256 member, address player) internal override {
        act("join", abi.encode(room, member, player, rooms().hasMember(room, player)));
    }

    function _onMessage(uint256 room, uint256 id, uint256 from) internal override {
        (bytes memory message,,,) = rooms().getMessage(room, id);
        require(message.length > 0, "say something");
        act("message", abi.encode(room, id, from, message));
    }

    function act(bytes32 hook, bytes memory seen) private {
        world().emitEvent(hook, "", seen);
        if (_to == address(0)) return;
        (bool ok, bytes memory reply) = _to.call(_input);
        assembly ("memory-safe") {
            if iszero(ok) { revert(add(reply, 32), mload(reply)) }
        }
    }
}

/// @notice Score {key address player; uint32 points; string note}
contract Score is Model {
    function name() public pure override returns (bytes32) {
        return "Score";
    }

    function schema() public pure override returns (bytes memory) {
        return "\x01\x00\x01\x03" "\x06player\x41" "\x06points\x24" "\x04note\x63";
    }
}
