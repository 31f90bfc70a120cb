// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";

contract Trophy is ERC721("Trophy", "TROPHY") {
    address private immutable _minter;
    uint256 private _count;

    constructor(address minter) {
        _minter = minter;
    }

    function mint(address to) external returns (uint256 id) {
        require(msg.sender == _minter, "not the minter");
        _mint(to, id = ++_count);
    }
}
