// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {MalformedReply} from "../interfaces/Errors.sol";

/// @title Calls whose replies are decoded by hand
/// @dev Tatami runs these contracts as Go, which must fail on exactly the same replies. The compiler's own decoder does
/// not specify which malformed replies it accepts.
library Calls {
    /// @dev Calls `to`, and reverts with its revert data if it fails.
    function send(address to, bytes memory input) internal {
        (bool ok, bytes memory reply) = to.call(input);
        if (!ok) bubble(reply);
    }

    /// @dev As `send`, statically.
    function read(address to, bytes memory input) internal view returns (bytes memory) {
        (bool ok, bytes memory reply) = to.staticcall(input);
        if (!ok) bubble(reply);
        return reply;
    }

    /// @dev A word of a reply. Reverts with `MalformedReply` past its end.
    function wordAt(bytes memory reply, uint256 index) internal pure returns (uint256 word) {
        if (reply.length / 32 <= index) revert MalformedReply();
        assembly ("memory-safe") {
            word := mload(add(add(reply, 32), shl(5, index)))
        }
    }

    /// @dev Decodes the reply of a function that returns `bytes`, without a copy.
    function unwrap(bytes memory reply) internal pure returns (bytes memory inner) {
        if (wordAt(reply, 0) != 32 || wordAt(reply, 1) > reply.length - 64) revert MalformedReply();
        assembly ("memory-safe") {
            inner := add(reply, 64)
        }
    }

    /// @dev Reverts with `data`.
    function bubble(bytes memory data) internal pure {
        assembly ("memory-safe") {
            revert(add(data, 32), mload(data))
        }
    }
}
