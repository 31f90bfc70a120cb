// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Cell, Cells, Layout} from "./Layout.sol";
import {StoredBytes} from "./StoredBytes.sol";

/// @dev One entity's data in one model. No field's place depends on the fields after it.
///
/// A struct inside an array is a Record too. So is an array that does not hold scalars: its first word is its
/// length, and its elements are its fields. An array of fixed length is stored as empty until it is first written.
struct Record {
    /// The scalar fields in order, from the low bit. One that does not fit starts a new word.
    uint256[64] words;
    /// The other fields, by number. Strings, bytes and arrays of scalars are `bytes`, in which the elements lie end
    /// to end, each at its own width. For the rest, a Record starts at that slot.
    mapping(uint256 field => bytes) dynamic;
    /// In an indexed model, one more than the record's place in the list of keys. In any other, 1 marks a record
    /// that exists though it may hold only zeros.
    uint256 position;
}

/// @dev What a call knows of the record that it reads or writes.
struct Cursor {
    Layout layout;
    bytes32 model;
    bytes32 entity;
    /// The field that an error names.
    uint256 field;
    /// Not zero once the call has stored something that is not zero.
    uint256 written;
    /// Where the values to store end, in calldata.
    uint256 end;
}

/// @title Moves fields between their ABI encoding and a record's storage
/// @dev A `parent` says what a Record holds: the model's fields, a struct's members or an array's elements.
library Packing {
    using StoredBytes for bytes;

    /// @dev Checks and stores `values`, which encodes the members from `first` up to between `required` and `limit`.
    function write(
        Record storage record,
        Cursor memory at,
        Cell parent,
        uint256 first,
        uint256 required,
        uint256 limit,
        bytes calldata values
    ) internal {
        check(at, values.length % 32 == 0);
        uint256 start = offsetOf(values);
        unchecked {
            at.end = start + values.length;
        }
        (uint256 count, uint256 end) = writeMembers(record, at, parent, first, limit, start);
        check(at, count >= required && end == at.end);
    }

    function writeOne(Record storage record, Cursor memory at, Cell parent, uint256 i, bytes calldata value) internal {
        unchecked {
            write(record, at, parent, i, i + 1, i + 1, value);
        }
    }

    /// @dev Returns the ABI encoding of the members from `first` up to `limit`.
    function read(Record storage record, Layout memory layout, Cell parent, uint256 first, uint256 limit)
        internal
        view
        returns (bytes memory values)
    {
        // The size is not known beforehand. The encoding grows in free memory, so nothing may allocate meanwhile.
        uint256 start;
        assembly ("memory-safe") {
            values := mload(0x40)
            start := add(values, 32)
        }
        uint256 end = readMembers(record, layout, parent, first, limit, start);
        assembly ("memory-safe") {
            mstore(values, sub(end, start))
            mstore(0x40, end)
        }
    }

    /// @dev Zeroes the members from `first` up to `limit`. Only for an array may `first` be other than 0.
    function clear(Record storage record, Layout memory layout, Cell parent, uint256 first, uint256 limit) internal {
        unchecked {
            uint256 bit;
            for (uint256 i = first; i < limit; ++i) {
                Cell cell = layout.member(parent, i);
                if (cell.isScalar()) {
                    uint256 start;
                    (start, bit) = place(bit, cell);
                    if (start % 256 == 0) record.words[start / 256] = 0;
                } else if (cell.isAny(Cells.BYTES | Cells.PACKED)) {
                    delete record.dynamic[i];
                } else if (cell.isAny(Cells.LIST)) {
                    resize(inner(record, i), layout, cell, 0);
                } else {
                    clear(inner(record, i), layout, cell, 0, layout.fixedLength(cell));
                }
            }
        }
    }

    /// @dev Gives a length to an array that does not hold scalars, and zeroes the elements past it.
    function resize(Record storage list, Layout memory layout, Cell cell, uint256 length) internal {
        clear(list, layout, cell, length, list.words[0]);
        list.words[0] = length;
    }

    /// @dev Whether a record's storage is as if it had never been written.
    function isBlank(Record storage record, Layout memory layout) internal view returns (bool) {
        unchecked {
            uint256 bit;
            for (uint256 i; i < layout.fieldCount(); ++i) {
                Cell cell = layout.member(Cells.RECORD, i);
                if (cell.isScalar()) {
                    uint256 start;
                    (start, bit) = place(bit, cell);
                    if (start % 256 == 0 && record.words[start / 256] != 0) return false;
                } else if (inner(record, i).words[0] != 0) {
                    return false; // the word that holds the length, of `bytes` as well
                }
            }
            return true;
        }
    }

    /// @dev The Record of a member that is a struct, or an array that does not hold scalars.
    function inner(Record storage record, uint256 i) internal view returns (Record storage nested) {
        bytes storage start = record.dynamic[i];
        assembly ("memory-safe") {
            nested.slot := start.slot
        }
    }

    /// @dev Returns the bits to store of the scalar at an offset in calldata, which must fit its type.
    function pack(Cursor memory at, Cell cell, uint256 offset) internal pure returns (uint256) {
        (uint256 packed, bool ok) = cell.pack(wordAt(offset));
        if (!ok) revert IWorld.ValueOutOfRange(at.model, at.field);
        return packed;
    }

    /// @dev Where `data` begins in calldata.
    function offsetOf(bytes calldata data) internal pure returns (uint256 offset) {
        assembly ("memory-safe") {
            offset := data.offset
        }
    }

    /// @dev The word at an offset in calldata.
    function wordAt(uint256 offset) internal pure returns (uint256 word) {
        assembly ("memory-safe") {
            word := calldataload(offset)
        }
    }

    function check(Cursor memory at, bool wellFormed) internal pure {
        if (!wellFormed) revert IWorld.MalformedValues(at.model);
    }

    /// @dev The progress of `writeMembers`. Its places are offsets in calldata.
    struct Writer {
        uint256 start;
        uint256 headEnd; // lowered by the first offset
        uint256 tail; // where the next offset must point, once there is one
        uint256 bit; // where the next scalar goes, counted across words
        uint256 mask; // the bits to change in the word of the last scalar,
        uint256 update; // and their new values
    }

    /// @dev Stores the members that are encoded at `head` in calldata, until `limit` or the end of their heads.
    /// @return i The number of the member after the last one stored.
    /// @return The offset after their encoding.
    function writeMembers(Record storage record, Cursor memory at, Cell parent, uint256 first, uint256 limit, uint256 head)
        private
        returns (uint256 i, uint256)
    {
        unchecked {
            Writer memory w;
            (w.start, w.headEnd) = (head, at.end);
            for (i = parent.isAny(Cells.LIST) ? first : 0; i < limit && head < w.headEnd; ++i) {
                Cell cell = at.layout.member(parent, i);
                if (Cell.unwrap(parent) == 0) at.field = i;
                if (i < first) {
                    if (cell.isScalar()) (, w.bit) = place(w.bit, cell);
                } else if (cell.isAny(Cells.INLINE)) {
                    head = writeValue(inner(record, i), at, cell, head);
                } else {
                    if (cell.isScalar()) writeScalar(record, at, w, cell, head);
                    else w.tail = writeValue(inner(record, i), at, cell, follow(at, w, head));
                    head += 32;
                }
            }
            flush(record, at, w);
            if (w.tail == 0) return (i, head);
            check(at, head == w.headEnd);
            return (i, w.tail);
        }
    }

    /// @dev Returns where the offset at `head` points. As in `abi.encode`, that must be just after the previous tail.
    function follow(Cursor memory at, Writer memory w, uint256 head) private pure returns (uint256 target) {
        unchecked {
            uint256 offset = wordAt(head);
            target = w.start + offset;
            if (w.tail == 0 && target > head && offset % 32 == 0) w.headEnd = w.tail = target;
            check(at, offset < at.end - w.start && target == w.tail);
        }
    }

    function writeScalar(Record storage record, Cursor memory at, Writer memory w, Cell cell, uint256 head) private {
        unchecked {
            (uint256 start, uint256 end) = place(w.bit, cell);
            if (start % 256 == 0 && start != 0) flush(record, at, w);
            w.bit = end;
            w.mask |= ((1 << (end - start)) - 1) << (start % 256);
            w.update |= pack(at, cell, head) << (start % 256);
        }
    }

    function flush(Record storage record, Cursor memory at, Writer memory w) private {
        if (w.mask == 0) return;
        (uint256 bit, uint256 mask, uint256 update) = (w.bit, w.mask, w.update);
        assembly ("memory-safe") {
            let slot := add(record.slot, shr(8, sub(bit, 1)))
            sstore(slot, or(and(sload(slot), not(mask)), update))
        }
        at.written |= update;
        (w.mask, w.update) = (0, 0);
    }

    /// @dev Stores the value at `from` in calldata, which is no scalar, and returns the offset after its encoding.
    function writeValue(Record storage value, Cursor memory at, Cell cell, uint256 from) private returns (uint256) {
        unchecked {
            uint256 length = at.layout.fixedLength(cell);
            if (length == 0) (length, from) = (wordAt(from), from + 32);
            at.written |= length;

            if (cell.isAny(Cells.BYTES)) {
                uint256 spare = (0 - length) % 32;
                check(at, length <= at.end - from && wordAt(from + length) >> (256 - 8 * spare) == 0);
                asBytes(value).store(slice(from, length));
                return from + length + spare;
            }
            check(at, length <= (at.end - from) / 32);
            if (cell.isAny(Cells.PACKED)) {
                asBytes(value).store(packElements(at, at.layout.member(cell, 0), length, from));
                return from + 32 * length;
            }
            if (cell.isAny(Cells.LIST)) resize(value, at.layout, cell, length);
            (uint256 count, uint256 end) = writeMembers(value, at, cell, 0, length, from);
            check(at, count == length);
            return end;
        }
    }

    function packElements(Cursor memory at, Cell cell, uint256 length, uint256 from)
        private
        pure
        returns (bytes memory elements)
    {
        unchecked {
            uint256 width = cell.bits() / 8;
            elements = new bytes(length * width + 32); // the last element is written as a whole word
            for (uint256 i; i < length; ++i) {
                uint256 packed = pack(at, cell, from + 32 * i);
                assembly ("memory-safe") {
                    mstore(add(add(elements, 32), mul(i, width)), shl(sub(256, shl(3, width)), packed))
                }
            }
            assembly ("memory-safe") {
                mstore(elements, mul(length, width))
            }
        }
    }

    /// @dev Encodes members at the memory address `start`, and returns the address after them.
    function readMembers(Record storage record, Layout memory layout, Cell parent, uint256 first, uint256 limit, uint256 start)
        private
        view
        returns (uint256 head)
    {
        unchecked {
            head = start;
            uint256 tail;
            uint256 bit;
            for (uint256 i = parent.isAny(Cells.LIST) ? first : 0; i < limit; ++i) {
                Cell cell = layout.member(parent, i);
                if (cell.isScalar()) {
                    uint256 from;
                    (from, bit) = place(bit, cell);
                    if (i >= first) head = put(head, cell.unpack(record.words[from / 256] >> (from % 256)));
                } else if (i < first) {
                    continue;
                } else if (cell.isAny(Cells.INLINE)) {
                    head = readValue(inner(record, i), layout, cell, head);
                } else {
                    if (tail == 0) tail = head + headSize(layout, parent, i, limit);
                    head = put(head, tail - start);
                    tail = readValue(inner(record, i), layout, cell, tail);
                }
            }
            if (tail != 0) head = tail;
        }
    }

    /// @dev Encodes a value that is no scalar at the memory address `out`, and returns the address after it.
    function readValue(Record storage value, Layout memory layout, Cell cell, uint256 out) private view returns (uint256) {
        unchecked {
            uint256 length = lengthOf(value, layout, cell);
            if (layout.fixedLength(cell) == 0) out = put(out, length);
            if (cell.isAny(Cells.BYTES)) return asBytes(value).copy(length, out);
            if (!cell.isAny(Cells.PACKED)) return readMembers(value, layout, cell, 0, length, out);

            cell = layout.member(cell, 0);
            uint256 width = cell.bits() / 8;
            asBytes(value).copy(length * width, out);
            for (uint256 i = length; i > 0; --i) {
                // Spread from the last, so that none is overwritten before it is read.
                uint256 packed;
                assembly ("memory-safe") {
                    packed := mload(add(sub(out, 32), mul(i, width))) // the word that ends with the element
                }
                put(out + 32 * i - 32, cell.unpack(packed));
            }
            return out + 32 * length;
        }
    }

    /// @dev The number of a value's bytes, elements or members.
    function lengthOf(Record storage value, Layout memory layout, Cell cell) internal view returns (uint256 length) {
        length = layout.fixedLength(cell);
        if (length != 0) return length;
        if (cell.isAny(Cells.LIST)) return value.words[0];
        length = asBytes(value).length;
        if (cell.isAny(Cells.PACKED)) length /= layout.member(cell, 0).bits() / 8;
    }

    /// @dev The bytes that the members from `first` up to `limit` take before the first of their tails.
    function headSize(Layout memory layout, Cell parent, uint256 first, uint256 limit) private pure returns (uint256 size) {
        unchecked {
            for (; first < limit; ++first) {
                Cell cell = layout.member(parent, first);
                size += cell.isAny(Cells.INLINE) ? headSize(layout, cell, 0, layout.fixedLength(cell)) : 32;
            }
        }
    }

    /// @dev The `bytes` that starts at the same slot.
    function asBytes(Record storage value) internal pure returns (bytes storage data) {
        assembly ("memory-safe") {
            data.slot := value.slot
        }
    }

    /// @dev The bits at which a scalar starts and ends, given the first free one.
    function place(uint256 bit, Cell cell) private pure returns (uint256 start, uint256 end) {
        unchecked {
            uint256 width = cell.bits();
            start = bit % 256 + width > 256 ? (bit | 255) + 1 : bit;
            end = start + width;
        }
    }

    function slice(uint256 offset, uint256 length) private pure returns (bytes calldata data) {
        assembly ("memory-safe") {
            data.offset := offset
            data.length := length
        }
    }

    /// @dev Writes a word at a memory address, and returns the address after it.
    function put(uint256 out, uint256 word) private pure returns (uint256 end) {
        assembly ("memory-safe") {
            mstore(out, word)
            end := add(out, 32)
        }
    }
}
