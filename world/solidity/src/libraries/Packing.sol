// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Cell, Layout} from "./Layout.sol";

/// @dev One entity's data in one model. No field's place depends on the fields after it.
struct Record {
    /// The fixed-size fields in order, from the low bit. One that does not fit starts a new word.
    uint256[64] words;
    /// Strings, bytes and arrays, by field number. An array's elements lie end to end, each at its own width.
    mapping(uint256 field => bytes) dynamic;
    /// In an indexed model, one more than the record's place in the list of keys.
    uint256 position;
}

/// @title Moves fields between their ABI encoding and a record's storage
library Packing {
    /// @dev Checks and stores the fields in `values`, from `first` up to at most `limit`.
    /// @return i The number of the field after the last one stored.
    function write(
        Record storage record,
        bytes32 model,
        Layout memory layout,
        uint256 first,
        uint256 limit,
        bytes calldata values
    ) internal returns (uint256 i) {
        unchecked {
            if (values.length % 32 != 0) revert IWorld.MalformedValues(model);
            uint256 head; // where the next field's word is
            uint256 headEnd = values.length; // lowered by the first dynamic field's offset
            uint256 tail; // where the next dynamic field's data must be, once there is one
            uint256 bit; // where the next fixed-size field goes, counted across words
            uint256 mask; // the bits of the current word to change
            uint256 update; // and their new values

            for (uint256 keys = layout.keyCount(); i < limit && head < headEnd; ++i) {
                Cell cell = layout.cell(keys + i);
                if (!cell.isDynamic()) {
                    uint256 width = cell.bits();
                    uint256 start = place(bit, width);
                    if (i >= first) {
                        if (mask != 0 && start % 256 == 0) {
                            merge(record, start / 256 - 1, mask, update);
                            (mask, update) = (0, 0);
                        }
                        (uint256 packed, bool ok) = cell.pack(wordAt(values, head));
                        if (!ok) revert IWorld.ValueOutOfRange(model, i);
                        mask |= ((1 << width) - 1) << (start % 256);
                        update |= packed << (start % 256);
                    }
                    bit = start + width;
                } else if (i >= first) {
                    uint256 offset = wordAt(values, head);
                    if (tail == 0 && offset > head && offset % 32 == 0) headEnd = tail = offset;
                    if (offset != tail || tail == 0 || tail >= values.length) revert IWorld.MalformedValues(model);
                    tail += writeDynamic(record, model, i, cell, values[tail:]);
                }
                if (i >= first) head += 32;
            }
            if (head != headEnd || (tail != 0 && tail != values.length)) revert IWorld.MalformedValues(model);
            if (mask != 0) merge(record, (bit - 1) / 256, mask, update);
        }
    }

    /// @dev Returns the ABI encoding of the fields from `first` up to `limit`.
    function read(Record storage record, Layout memory layout, uint256 first, uint256 limit)
        internal
        view
        returns (bytes memory)
    {
        unchecked {
            uint256[] memory head = new uint256[](limit - first);
            bytes memory tail;
            uint256 bit;
            uint256 word;
            uint256 loaded = type(uint256).max;
            uint256 keys = layout.keyCount();

            for (uint256 i; i < limit; ++i) {
                Cell cell = layout.cell(keys + i);
                if (!cell.isDynamic()) {
                    uint256 width = cell.bits();
                    uint256 start = place(bit, width);
                    bit = start + width;
                    if (i < first) continue;
                    if (loaded != start / 256) word = record.words[loaded = start / 256];
                    head[i - first] = cell.unpack(word >> (start % 256));
                } else if (i >= first) {
                    head[i - first] = 32 * head.length + tail.length;
                    tail = bytes.concat(tail, readDynamic(cell, record.dynamic[i]));
                }
            }
            return abi.encodePacked(head, tail);
        }
    }

    function clear(Record storage record, Layout memory layout) internal {
        for (uint256 i = layout.packedSize(); i > 0; --i) {
            record.words[i - 1] = 0;
        }
        for (uint256 i; i < layout.fieldCount(); ++i) {
            if (layout.cell(layout.keyCount() + i).isDynamic()) delete record.dynamic[i];
        }
    }

    /// @dev The word at an offset that is known to be in range.
    function wordAt(bytes calldata data, uint256 offset) internal pure returns (uint256 word) {
        assembly ("memory-safe") {
            word := calldataload(add(data.offset, offset))
        }
    }

    /// @dev The bit at which a fixed-size field starts, given the first free one.
    function place(uint256 bit, uint256 width) private pure returns (uint256) {
        unchecked {
            return bit % 256 + width > 256 ? (bit | 255) + 1 : bit;
        }
    }

    function merge(Record storage record, uint256 index, uint256 mask, uint256 update) private {
        record.words[index] = (record.words[index] & ~mask) | update;
    }

    /// @dev Stores the string, bytes or array at the start of `data`, and returns the size of its encoding.
    function writeDynamic(Record storage record, bytes32 model, uint256 field, Cell cell, bytes calldata data)
        private
        returns (uint256)
    {
        unchecked {
            uint256 length = wordAt(data, 0);
            data = data[32:];
            if (!cell.isArray()) {
                if (length > data.length) revert IWorld.MalformedValues(model);
                uint256 padded = (length + 31) / 32 * 32;
                if (bytes32(data[length:padded]) != 0) revert IWorld.MalformedValues(model);
                record.dynamic[field] = data[:length];
                return 32 + padded;
            }

            if (length > data.length / 32) revert IWorld.MalformedValues(model);
            uint256 width = cell.bits() / 8;
            bytes memory elements = new bytes(length * width + 32); // the last element is written as a whole word
            for (uint256 i; i < length; ++i) {
                (uint256 packed, bool ok) = cell.pack(wordAt(data, 32 * i));
                if (!ok) revert IWorld.ValueOutOfRange(model, field);
                assembly ("memory-safe") {
                    mstore(add(add(elements, 32), mul(i, width)), shl(sub(256, shl(3, width)), packed))
                }
            }
            assembly ("memory-safe") {
                mstore(elements, mul(length, width))
            }
            record.dynamic[field] = elements;
            return 32 + 32 * length;
        }
    }

    function readDynamic(Cell cell, bytes memory stored) private pure returns (bytes memory) {
        unchecked {
            if (!cell.isArray()) return abi.encodePacked(stored.length, stored, new bytes((0 - stored.length) % 32));
            uint256 width = cell.bits() / 8;
            uint256[] memory elements = new uint256[](stored.length / width);
            for (uint256 i; i < elements.length; ++i) {
                uint256 packed;
                assembly ("memory-safe") {
                    packed := mload(add(stored, mul(add(i, 1), width))) // the word that ends with the element
                }
                elements[i] = cell.unpack(packed);
            }
            return abi.encodePacked(elements.length, elements);
        }
    }
}
