// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Model} from "tatami/Model.sol";
import {Rules} from "tatami/Rules.sol";
import {System} from "tatami/System.sol";

/// Score {key address player; uint32 points; string note}
contract Score is Model {
    function name() public pure override returns (bytes32) {
        return "Score";
    }

    function schema() public pure override returns (bytes memory) {
        return "\x01\x00\x01\x03" "\x06player\x41" "\x06points\x24" "\x04note\x63";
    }
}

/// Keeps a player's points in the world, and a count of calls in its own storage.
contract Tally is System {
    uint256 public calls;

    function score() external payable {
        bytes memory player = abi.encode(msg.sender);
        (uint32 points,) = abi.decode(world().entity("Score", player), (uint32, string));
        world().setEntity("Score", player, abi.encode(points + step(), "tallied"));
        ++calls;
    }

    function step() internal pure virtual returns (uint32) {
        return 1;
    }
}

contract TallyByTens is Tally {
    function step() internal pure override returns (uint32) {
        return 10;
    }
}

contract Solitaire is Rules {
    error Occupied(uint256 room);

    function _onJoin(uint256 room, uint256 member, address) internal pure override {
        if (member > 0) revert Occupied(room);
    }
}
