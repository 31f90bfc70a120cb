// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {console} from "hardhat/console.sol";

contract Chatty {
    uint256 public said;

    function say(string calldata text) external {
        console.log("%s (%d)", text, ++said);
    }
}
