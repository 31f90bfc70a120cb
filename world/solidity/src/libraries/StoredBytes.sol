// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title Works on part of a `bytes` in storage, at a cost that does not grow with its length
/// @dev As Solidity lays it out, fewer than 32 bytes lie in the variable's own slot, with twice their number in its
/// last byte. More lie from `keccak256(slot)` on, and the slot holds twice their number plus one. What lies past the
/// end is zero. So each function is told the `size`, and an empty `bytes` reads as any number of zeros.
library StoredBytes {
    /// @dev Replaces the whole content. The rest of the last word of `data` must be zero.
    function store(bytes storage self, bytes memory data) internal {
        uint256 old = self.length;
        uint256 size = data.length;
        uint256 long = area(self, 32);
        assembly ("memory-safe") {
            let used := mul(size, gt(size, 31))
            old := mul(old, gt(old, 31))
            for { let i := 0 } or(lt(i, used), lt(i, old)) { i := add(i, 32) } {
                let word := 0
                if lt(i, used) { word := mload(add(add(data, 32), i)) }
                sstore(add(long, shr(5, i)), word)
            }
            let head := shl(1, size)
            if used { head := or(head, 1) }
            if and(iszero(used), gt(size, 0)) { head := or(head, mload(add(data, 32))) }
            sstore(self.slot, head)
        }
    }

    /// @dev Copies the content to the memory address `out`, padded with zeros, and returns the address after it.
    function copy(bytes storage self, uint256 size, uint256 out) internal view returns (uint256 end) {
        uint256 slot = area(self, size);
        assembly ("memory-safe") {
            for { end := out } lt(end, add(out, size)) { end := add(end, 32) } {
                mstore(end, sload(slot))
                slot := add(slot, 1)
            }
            if and(lt(size, 32), gt(size, 0)) { mstore8(add(out, 31), 0) }
        }
    }

    /// @dev Reads element `index` of `length`, each `bits` wide.
    function get(bytes storage self, uint256 length, uint256 index, uint256 bits) internal view returns (uint256 value) {
        (uint256 slot, uint256 shift) = find(self, length, index, bits);
        assembly ("memory-safe") {
            value := shl(shift, sload(slot))
            if gt(add(shift, bits), 256) { value := or(value, shr(sub(256, shift), sload(add(slot, 1)))) }
            value := shr(sub(256, bits), value)
        }
    }

    /// @dev Writes element `index` of `length`, each `bits` wide.
    function set(bytes storage self, uint256 length, uint256 index, uint256 bits, uint256 value) internal {
        uint256 change = get(self, length, index, bits) ^ value;
        (uint256 slot, uint256 shift) = find(self, length, index, bits);
        assembly ("memory-safe") {
            change := shl(sub(256, bits), change)
            sstore(slot, xor(sload(slot), shr(shift, change)))
            if gt(add(shift, bits), 256) {
                slot := add(slot, 1)
                sstore(slot, xor(sload(slot), shl(sub(256, shift), change)))
            }
        }
    }

    /// @dev Changes the size. What is cut off must be zero already.
    function resize(bytes storage self, uint256 size) internal {
        uint256 long = area(self, 32);
        assembly ("memory-safe") {
            let head := sload(self.slot)
            let wasLong := and(head, 1)
            switch gt(size, 31)
            case 1 {
                if iszero(wasLong) { sstore(long, and(head, not(0xff))) }
                head := 1
            }
            default {
                if wasLong {
                    head := sload(long)
                    sstore(long, 0)
                }
                head := and(head, not(0xff))
            }
            sstore(self.slot, or(head, shl(1, size)))
        }
    }

    /// @dev The slot in which an element begins, and the number of bits to its left there.
    function find(bytes storage self, uint256 length, uint256 index, uint256 bits)
        private
        pure
        returns (uint256 slot, uint256 shift)
    {
        unchecked {
            return (area(self, length * bits / 8) + index * bits / 256, index * bits % 256);
        }
    }

    /// @dev The slot of the first byte.
    function area(bytes storage self, uint256 size) private pure returns (uint256 slot) {
        assembly ("memory-safe") {
            slot := self.slot
            if gt(size, 31) {
                mstore(0, slot)
                slot := keccak256(0, 32)
            }
        }
    }
}
