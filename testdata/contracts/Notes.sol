// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";

/// @title A system with the kinds of function that the example game lacks
contract Notes is System {
    struct Item {
        string name;
        int64 weight;
        bool rare;
    }

    event Noted(uint256 indexed id, string text);

    error TooLong(uint256 length, uint256 limit);

    function write(uint256 id, string calldata text) external payable returns (uint256 length) {
        length = bytes(text).length;
        if (length > 200) revert TooLong(length, 200);
        world().setEntity("Note", abi.encode(id), abi.encode(text, msg.value));
        world().emitEvent(Noted.selector, abi.encode(id), abi.encode(text));
    }

    function erase(uint256 id) external {
        world().deleteEntity("Note", abi.encode(id));
    }

    /// @notice Gives a Position to each of `count` players, whose addresses count up from `first`.
    function populate(uint32 first, uint32 count) external {
        for (uint32 i = first; i < first + count; ++i) {
            world().setEntity("Position", abi.encode(i), abi.encode(i, i % 7));
        }
    }

    function weigh(Item[] calldata items, uint8 divisor) external pure returns (int64 total, string memory last) {
        for (uint256 i; i < items.length; ++i) {
            total += items[i].rare ? 2 * items[i].weight : items[i].weight;
            last = items[i].name;
        }
        total /= int64(uint64(divisor));
    }
}
