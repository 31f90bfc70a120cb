// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;
contract Vault {
    error TooMuch(uint256 asked, uint256 held);
    function withdraw(uint256 amount) external {
        if (amount > held) revert TooMuch(amount, held);
        held -= amount;
        emit Withdrawn(msg.sender, amount);
    }

    event Withdrawn(address indexed to, uint256 amount);
    error Wide(string text, address who, bytes2 tag, bool flag, int8[] list, Pair pair);

    struct Pair {
        uint256 count;
        bytes data;
    }

    uint256 public held = 5;
    address public immutable keeper = msg.sender;

    function wide() external view {
        int8[] memory list = new int8[](2);
        list[1] = -3;
        revert Wide("a 'b'", keeper, 0xbeef, true, list, Pair(held, hex"01"));
    }
}
