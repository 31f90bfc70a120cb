// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";

contract Badge {
    address public minter;

    constructor(address minter_) {
        minter = minter_;
    }
}

contract Shop is System {
    uint256 public price;
    Badge public badge;

    function init(uint256 price_, Badge badge_) external onlyWorld {
        (price, badge) = (price_, badge_);
    }
}
