// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Permit.sol";
import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";

contract Coin is ERC20Permit {
    constructor(string memory name, uint256 supply) ERC20(name, name) ERC20Permit(name) {
        _mint(msg.sender, supply);
    }
}

contract Badge is ERC721("Badge", "BDG") {
    function mint(address to, uint256 id) external {
        _safeMint(to, id);
    }
}
