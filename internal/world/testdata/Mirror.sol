// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";

/// @notice A system that says whom it sees, and who set it up.
contract Mirror is System {
    uint256 public setting;

    function init(uint256 value) external onlyWorld {
        setting = value;
    }

    function who() external view returns (address) {
        return player();
    }
}
