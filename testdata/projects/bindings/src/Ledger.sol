// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Hit_kind} from "../generated/Models.sol";

/// A system that Go calls, with types and names that Go does not have as they are.
contract Ledger {
    struct Line {
        int128 _amount;
        uint8[] parts;
        Hit_kind kind;
    }

    function echo(Line[] calldata lines) external pure returns (Line memory) {
        return lines[0];
    }

    function echo(uint24 func, bool) external pure returns (uint24) {
        return func;
    }
}

contract Till {
    error Unpaid(uint256 least);

    function pay() external payable returns (uint256) {
        if (msg.value == 0) revert Unpaid(1);
        return address(this).balance;
    }
}
