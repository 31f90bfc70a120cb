// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {ERC20} from "openzeppelin-contracts/token/ERC20/ERC20.sol";
import {ERC20Permit} from "openzeppelin-contracts/token/ERC20/extensions/ERC20Permit.sol";

contract Gold is ERC20Permit {
    address private immutable _minter;

    constructor(string memory name, address minter) ERC20(name, "GOLD") ERC20Permit(name) {
        _minter = minter;
    }

    function mint(address to, uint256 amount) external {
        require(msg.sender == _minter, "not the minter");
        _mint(to, amount);
    }
}
