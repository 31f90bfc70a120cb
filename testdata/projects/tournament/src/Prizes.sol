// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {From, Guarded} from "../generated/Guarded.sol";
import {Contracts} from "../generated/Systems.sol";

contract Prizes is Guarded {
    function award(address winner) external onlySystems(From.arena) returns (uint256 trophy) {
        return Contracts.trophy(world()).mint(winner);
    }
}
