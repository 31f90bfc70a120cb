// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @dev What the world needs of a schema to check and pack a record: 16-bit cells, from the low bit of each word.
/// The first two cells are four bytes: the number of keys, of fields, and of fields at the first registration, and
/// flags. Then come a `Cell` for each key, one for each field, and the parts, which describe the insides of arrays.
struct Layout {
    uint256[5] words;
}

/// @dev A type. A scalar is a kind, plus the width in bytes or, for a choice, the number of values. An array or a
/// struct holds the number of its first part, which is its fixed length (0 for none) or its number of members.
/// The parts after that are the cell of its elements, or those of its members.
type Cell is uint256;

using Layouts for Layout global;
using Cells for Cell global;

/// @title Reading and building a Layout
library Layouts {
    uint256 internal constant MAX_KEYS = 14;
    uint256 internal constant MAX_FIELDS = 64;
    uint256 internal constant MAX_CELLS = MAX_KEYS + MAX_FIELDS;

    uint256 internal constant INDEXED = 1 << 24;
    /// @dev Some record of zeros has been marked as existing, so deleting a record must look for a mark.
    uint256 internal constant MARKED = 1 << 25;
    /// @dev The place of three bits that count the words which only parts fill.
    uint256 internal constant PART_WORDS = 26;
    uint256 private constant REQUIRED_FIELDS = 0xff << 16;

    function keyCount(Layout memory self) internal pure returns (uint256) {
        return uint8(self.words[0]);
    }

    function fieldCount(Layout memory self) internal pure returns (uint256) {
        return uint8(self.words[0] >> 8);
    }

    function requiredFields(Layout memory self) internal pure returns (uint256) {
        return uint8(self.words[0] >> 16);
    }

    function isIndexed(Layout memory self) internal pure returns (bool) {
        return self.words[0] & INDEXED != 0;
    }

    function isMarked(Layout memory self) internal pure returns (bool) {
        return self.words[0] & MARKED != 0;
    }

    /// @dev The number of words in use.
    function size(Layout memory self) internal pure returns (uint256) {
        unchecked {
            uint256 header = self.words[0];
            return ((2 + (header & 0xff) + ((header >> 8) & 0xff) + 15) >> 4) + ((header >> PART_WORDS) & 7);
        }
    }

    /// @param index Counts the keys, then the fields, then the parts.
    function cell(Layout memory self, uint256 index) internal pure returns (Cell found) {
        assembly ("memory-safe") {
            // Every call reads cells, so this spares it the check of bounds: a valid layout has no index past them.
            let bit := shl(4, add(index, 2))
            found := and(shr(and(bit, 0xff), mload(add(mload(self), shl(5, shr(8, bit))))), 0xffff)
        }
    }

    /// @dev The type of a record's field, a struct's member or an array's element.
    function member(Layout memory self, Cell parent, uint256 i) internal pure returns (Cell) {
        unchecked {
            uint256 bits = Cell.unwrap(parent);
            if (bits != 0) {
                if (bits < Cells.LIST) return Cell.wrap(bits % Cells.BYTES);
                if (bits & Cells.LIST != 0) i = 0;
                i += self.fieldCount() + (bits & 0xff) + 1;
            }
            return self.cell(self.keyCount() + i);
        }
    }

    /// @dev The fixed length of an array, or the number of a struct's members. It is 0 for any other type.
    function fixedLength(Layout memory self, Cell parent) internal pure returns (uint256) {
        unchecked {
            if (Cell.unwrap(parent) < Cells.LIST) return 0;
            return Cell.unwrap(self.cell(self.keyCount() + self.fieldCount() + (Cell.unwrap(parent) & 0xff)));
        }
    }

    function setCell(Layout memory self, uint256 index, uint256 value) internal pure {
        unchecked {
            index += 2;
            self.words[index >> 4] |= value << ((index & 15) << 4);
        }
    }

    /// @dev Keeps what a schema does not say, the required fields and MARKED, from the first word of the earlier layout.
    function inherit(Layout memory self, uint256 header) internal pure {
        self.words[0] = (self.words[0] & ~REQUIRED_FIELDS) | (header & (REQUIRED_FIELDS | MARKED));
    }

    /// @dev The number of storage words that the scalar fields fill.
    function packedSize(Layout memory self) internal pure returns (uint256 words) {
        unchecked {
            uint256 shift = 256;
            for (uint256 i; i < self.fieldCount(); ++i) {
                Cell field = self.member(Cells.RECORD, i);
                if (!field.isScalar()) continue;
                uint256 width = field.bits();
                if (shift + width > 256) (words, shift) = (words + 1, 0);
                shift += width;
            }
        }
    }
}

/// @title The kinds of Cell, and how a scalar is stored
library Cells {
    uint256 internal constant UNSIGNED = 0x000; // uintN and address
    uint256 internal constant SIGNED = 0x100;
    uint256 internal constant FIXED_BYTES = 0x200;
    uint256 internal constant CHOICE = 0x300; // bool and enums
    uint256 internal constant BYTES = 0x400; // bytes and string
    uint256 internal constant PACKED = 0x800; // an array of scalars; with no fixed length, added to their cell
    uint256 internal constant LIST = 0x1000; // any other array, and with PACKED one of scalars and of fixed length
    uint256 internal constant STRUCT = 0x2000; // inside an array; the others are flattened
    uint256 internal constant INLINE = 0x4000; // added to a LIST or STRUCT that the ABI encodes with no offset
    uint256 private constant KIND = 0x300;

    /// @dev Stands for the record itself, as the parent of its fields.
    Cell internal constant RECORD = Cell.wrap(0);

    function isScalar(Cell self) internal pure returns (bool) {
        return Cell.unwrap(self) < BYTES;
    }

    /// @dev Whether the cell has one of `flags`.
    function isAny(Cell self, uint256 flags) internal pure returns (bool) {
        return Cell.unwrap(self) & flags != 0;
    }

    /// @dev The width of a scalar.
    function bits(Cell self) internal pure returns (uint256) {
        return Cell.unwrap(self) & KIND == CHOICE ? 8 : (Cell.unwrap(self) & 0xff) << 3;
    }

    /// @dev Turns an ABI word into the bits that are stored. `ok` is false if the word does not fit the type.
    function pack(Cell self, uint256 word) internal pure returns (uint256 packed, bool ok) {
        unchecked {
            uint256 kind = Cell.unwrap(self) & KIND;
            uint256 size = Cell.unwrap(self) & 0xff;
            if (kind == UNSIGNED) return (word, word >> (size << 3) == 0);
            if (kind == CHOICE) return (word, word < size);
            uint256 spare = 256 - (size << 3);
            packed = kind == FIXED_BYTES ? word >> spare : (word << spare) >> spare;
            ok = self.unpack(packed) == word;
        }
    }

    /// @dev Turns the low bits of `packed` into an ABI word.
    function unpack(Cell self, uint256 packed) internal pure returns (uint256) {
        unchecked {
            uint256 kind = Cell.unwrap(self) & KIND;
            uint256 spare = 256 - self.bits();
            packed <<= spare;
            if (kind == FIXED_BYTES) return packed;
            return kind == SIGNED ? uint256(int256(packed) >> spare) : packed >> spare;
        }
    }
}
