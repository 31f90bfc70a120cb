// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Rules} from "tatami/Rules.sol";

/// @notice Rules that take 100 wei for a join and any tip with a message, and pay 60 wei to a player who leaves.
contract Arcade is Rules {
    function _onJoinWith(uint256, uint256, address, bool, bytes calldata) internal pure override returns (uint256) {
        return 100;
    }

    function _onMessageWith(uint256, uint256, uint256, bytes calldata) internal view override returns (uint256) {
        return msg.value;
    }

    function _onLeave(uint256, uint256, address account, bool) internal override {
        (bool paid,) = account.call{value: 60}("");
        require(paid);
    }
}
