// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title Names of worlds, models, systems, members and types
library Names {
    /// @dev Returns `name` in lower case, or zero unless it matches `[A-Za-z][A-Za-z0-9_]{0,30}`.
    function fold(bytes32 name) internal pure returns (bytes32 folded) {
        unchecked {
            for (uint256 i; name << (8 * i) != 0; ++i) {
                if (i == 31) return 0;
                bytes1 c = name[i];
                if (c >= "A" && c <= "Z") c |= 0x20;
                bool letter = c >= "a" && c <= "z";
                if (!letter && (i == 0 || !(c == "_" || (c >= "0" && c <= "9")))) return 0;
                folded |= bytes32(c) >> (8 * i);
            }
        }
    }
}
