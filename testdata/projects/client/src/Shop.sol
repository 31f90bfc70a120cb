// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Rules} from "tatami/Rules.sol";
import {System} from "tatami/System.sol";
import {emitPaid} from "../generated/Events.sol";
import {Config, Frozen} from "../generated/Models.sol";

contract Bank is System {
    error Overdrawn(address account, uint256 amount);

    function lend(address account, uint256 amount) external pure {
        revert Overdrawn(account, amount);
    }
}

/// @notice Fails in every way that a client must explain. As a room's rules, it takes a fee.
contract Shop is Rules {
    uint256 public constant FEE = 0.003 ether;

    error AlreadyFrozen(address player);

    function pay() external payable {
        emitPaid(world(), player(), msg.value);
    }

    function freeze() external {
        if (Frozen.has(world(), player())) revert AlreadyFrozen(player());
        Frozen.set(world(), player());
    }

    function borrow(uint256 amount) external {
        emitPaid(world(), player(), 0);
        Bank(world().systemAddress("bank")).lend(player(), amount);
    }

    function trespass() external {
        Config.setOpened(world(), 1);
    }

    function share(uint256 among) external pure returns (uint256) {
        return FEE / among;
    }

    function _onJoinWith(uint256, uint256, address, bool, bytes calldata) internal pure override returns (uint256) {
        return FEE;
    }
}
