// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @dev What the world needs of a schema to check and pack a record: 16-bit cells, from the low bit of each word.
/// The first two cells are four bytes: the number of keys, of fields, and of fields at the first registration,
/// and 1 if the model is indexed. Then come a `Cell` for each key and one for each field.
struct Layout {
    uint256[5] words;
}

/// @dev The type of a key or field: a kind, plus the width in bytes or, for a choice, the number of values.
type Cell is uint256;

using Layouts for Layout global;
using Cells for Cell global;

library Layouts {
    uint256 internal constant MAX_KEYS = 14;
    uint256 internal constant MAX_FIELDS = 64;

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
        return uint8(self.words[0] >> 24) != 0;
    }

    /// @dev The number of words in use.
    function size(Layout memory self) internal pure returns (uint256) {
        unchecked {
            uint256 header = self.words[0];
            return (2 + (header & 0xff) + ((header >> 8) & 0xff) + 15) >> 4;
        }
    }

    /// @param index Counts the keys, then the fields.
    function cell(Layout memory self, uint256 index) internal pure returns (Cell) {
        unchecked {
            index += 2;
            return Cell.wrap(uint16(self.words[index >> 4] >> ((index & 15) << 4)));
        }
    }

    function setCell(Layout memory self, uint256 index, uint256 value) internal pure {
        index += 2;
        self.words[index / 16] |= value << (16 * (index % 16));
    }

    function setRequiredFields(Layout memory self, uint256 count) internal pure {
        self.words[0] = (self.words[0] & ~uint256(0xff0000)) | (count << 16);
    }

    /// @dev The number of storage words that the fixed-size fields fill.
    function packedSize(Layout memory self) internal pure returns (uint256 words) {
        unchecked {
            uint256 shift = 256;
            uint256 keys = self.keyCount();
            for (uint256 i; i < self.fieldCount(); ++i) {
                Cell field = self.cell(keys + i);
                if (field.isDynamic()) continue;
                uint256 width = field.bits();
                if (shift + width > 256) (words, shift) = (words + 1, 0);
                shift += width;
            }
        }
    }
}

library Cells {
    uint256 internal constant UNSIGNED = 0x000; // uintN and address
    uint256 internal constant SIGNED = 0x100;
    uint256 internal constant FIXED_BYTES = 0x200;
    uint256 internal constant CHOICE = 0x300; // bool and enums
    uint256 internal constant BYTES = 0x400; // bytes and string
    uint256 internal constant ARRAY = 0x800; // added to the element's cell
    uint256 private constant KIND = 0x300;

    function isDynamic(Cell self) internal pure returns (bool) {
        return Cell.unwrap(self) >= BYTES;
    }

    function isArray(Cell self) internal pure returns (bool) {
        return Cell.unwrap(self) >= ARRAY;
    }

    /// @dev The width of a value, or of an array's element.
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
