// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Cell, Cells, Layout, Layouts} from "./Layout.sol";
import {Names} from "./Names.sol";

/// @title The binary schema format
/// @dev Each term is one byte, but for a name's letters.
///
///     schema = version indexed keyCount memberCount member...    the keys come first
///     member = name type
///     name   = length letters
///     type   = 0..99                                             as in ERC-7566
///            | ARRAY type
///            | FIXED_ARRAY lengthHigh lengthLow type
///            | ENUM name count name...
///            | STRUCT name count member...
///
/// The version is 1 for a model with a key and a field whose layout has no parts, and 2 for any other.
library Schema {
    uint256 private constant MAX_SIZE = 8192;
    uint256 private constant MAX_DEPTH = 8;
    /// @dev The most scalars, strings and bytes in a record, if each array of no fixed length holds one element.
    uint256 private constant MAX_VALUES = 8192;
    uint256 private constant ARRAY = 0xf0;
    uint256 private constant ENUM = 0xf1;
    uint256 private constant STRUCT = 0xf2;
    uint256 private constant FIXED_ARRAY = 0xf3;

    struct Reader {
        bytes32 model;
        bytes data;
        uint256 at;
    }

    /// @dev A layout in the making. Its parts lie apart until the number of fields is known.
    struct Draft {
        Layout layout;
        Layout parts;
        uint256 cellCount;
        uint256 partCount;
        uint256 values;
    }

    /// @dev Checks a schema, and returns its layout.
    function layoutOf(bytes32 model, bytes memory schema) internal pure returns (Layout memory layout) {
        unchecked {
            Reader memory r = Reader(model, schema, 0);
            uint256 version = next(r);
            uint256 isIndexed = next(r);
            uint256 keyMembers = next(r);
            bytes32[] memory names = new bytes32[](next(r));
            check(r, schema.length <= MAX_SIZE && isIndexed <= 1 && keyMembers <= names.length && names.length > 0);

            Draft memory d;
            uint256 keys;
            for (uint256 i; i < names.length; ++i) {
                readUniqueName(r, names, i);
                readType(r, d, 0, 0);
                if (i < keyMembers) keys = d.cellCount;
            }
            uint256 fields = d.cellCount - keys;
            check(r, r.at == schema.length && keys <= Layouts.MAX_KEYS && fields <= Layouts.MAX_FIELDS);
            check(r, d.values <= MAX_VALUES && version == (keys == 0 || fields == 0 || d.partCount != 0 ? 2 : 1));

            layout = d.layout;
            for (uint256 i; i < keys; ++i) {
                check(r, layout.cell(i).isScalar());
            }
            for (uint256 i; i < d.partCount; ++i) {
                layout.setCell(keys + fields + i, Cell.unwrap(d.parts.cell(i)));
            }
            uint256 partWords = (((keys + fields + 1) & 15) + d.partCount) >> 4;
            layout.words[0] |= keys | (fields << 8) | (fields << 16) | (isIndexed << 24) | (partWords << Layouts.PART_WORDS);
        }
    }

    /// @dev Reverts unless `updated` is `current` with members or enum variants appended. Both are valid.
    function requireUpgrade(bytes32 model, bytes memory current, bytes memory updated) internal pure {
        if (current[1] != updated[1] || current[2] != updated[2]) revert IWorld.IncompatibleSchema(model, 0);
        Reader memory a = Reader(model, current, 4);
        Reader memory b = Reader(model, updated, 4);
        for (uint256 i; i < uint8(current[3]); ++i) {
            bytes32 member = readName(a);
            if (i == uint8(updated[3]) || readName(b) != member || !extendsType(a, b)) {
                revert IWorld.IncompatibleSchema(model, member);
            }
        }
    }

    /// @dev Reads a type. Outside arrays it adds a cell to the layout, or for a struct those of its members.
    /// @param copies How many values of the type the arrays around it hold, as MAX_VALUES counts. It is 0 outside any.
    function readType(Reader memory r, Draft memory d, uint256 depth, uint256 copies)
        private
        pure
        returns (uint256 cell)
    {
        unchecked {
            uint256 code = next(r);
            if (code == STRUCT) {
                check(r, depth < MAX_DEPTH);
                bytes32[] memory members = readHeading(r);
                if (copies != 0) cell = Cells.STRUCT | addParts(r, d, members.length, members.length);
                for (uint256 i; i < members.length; ++i) {
                    readUniqueName(r, members, i);
                    uint256 member = readType(r, d, depth + 1, copies);
                    if (copies != 0) cell = setPart(d, cell, i, member);
                }
                return cell;
            }
            uint256 values = copies == 0 ? 1 : copies;
            if (code == ARRAY || code == FIXED_ARRAY) {
                check(r, depth <= MAX_DEPTH);
                uint256 length = readLength(r, code);
                uint256 element = readType(r, d, depth + 1, length == 0 ? values : values * length);
                if (element < Cells.BYTES) cell = Cells.PACKED;
                if (cell != 0 && length == 0) cell |= element;
                else cell = setPart(d, cell | Cells.LIST | addParts(r, d, length, 1), 0, element);
            } else {
                d.values += values;
                cell = code == 98 || code == 99 ? Cells.BYTES : readScalar(r, code);
            }
            if (copies == 0) {
                check(r, d.cellCount + d.partCount < Layouts.MAX_CELLS);
                d.layout.setCell(d.cellCount++, cell);
            }
        }
    }

    /// @dev Adds a part that holds `length`, and room for `count` cells. Returns the start of a cell that has them.
    function addParts(Reader memory r, Draft memory d, uint256 length, uint256 count) private pure returns (uint256 cell) {
        unchecked {
            cell = d.partCount;
            d.partCount = cell + 1 + count;
            check(r, d.cellCount + d.partCount <= Layouts.MAX_CELLS);
            d.parts.setCell(cell, length);
            if (length != 0) cell |= Cells.INLINE;
        }
    }

    /// @dev Gives `parent` its member `i`, and returns it. It stays inline only if all its members are.
    function setPart(Draft memory d, uint256 parent, uint256 i, uint256 member) private pure returns (uint256) {
        unchecked {
            d.parts.setCell((parent & 0xff) + 1 + i, member);
            return member < Cells.BYTES || member >= Cells.INLINE ? parent : parent & ~Cells.INLINE;
        }
    }

    /// @dev Reads the fixed length of an array, or returns 0 if it has none.
    function readLength(Reader memory r, uint256 code) private pure returns (uint256 length) {
        if (code == ARRAY) return 0;
        length = next(r) << 8;
        length |= next(r);
        check(r, length != 0);
    }

    function readScalar(Reader memory r, uint256 code) private pure returns (uint256 cell) {
        unchecked {
            if (code == 0) return Cells.CHOICE | 2;
            if (code <= 32) return Cells.SIGNED | code;
            if (code <= 64) return Cells.UNSIGNED | (code - 32);
            if (code == 65) return Cells.UNSIGNED | 20;
            if (code <= 97) return Cells.FIXED_BYTES | (code - 65);
        }
        check(r, code == ENUM);
        bytes32[] memory variants = readHeading(r);
        for (uint256 i; i < variants.length; ++i) {
            readUniqueName(r, variants, i);
        }
        return Cells.CHOICE | variants.length;
    }

    /// @dev Reads the name and count of an enum or struct, and returns room for that many names.
    function readHeading(Reader memory r) private pure returns (bytes32[] memory names) {
        check(r, Names.fold(readName(r)) != 0);
        names = new bytes32[](next(r));
        check(r, names.length > 0);
    }

    function extendsType(Reader memory a, Reader memory b) private pure returns (bool) {
        uint256 code = next(a);
        if (next(b) != code) return false;
        if (code == ARRAY || code == FIXED_ARRAY) return readLength(a, code) == readLength(b, code) && extendsType(a, b);
        if (code != ENUM && code != STRUCT) return true;

        if (readName(a) != readName(b)) return false;
        uint256 count = next(a);
        uint256 updatedCount = next(b);
        if (code == STRUCT ? updatedCount != count : updatedCount < count) return false;
        for (uint256 i; i < updatedCount; ++i) {
            bytes32 name = readName(b);
            if (i < count && (readName(a) != name || (code == STRUCT && !extendsType(a, b)))) return false;
        }
        return true;
    }

    /// @dev Reads a name into `names[count]`, refusing one that is among those before it.
    function readUniqueName(Reader memory r, bytes32[] memory names, uint256 count) private pure {
        bytes32 folded = Names.fold(readName(r));
        check(r, folded != 0);
        for (uint256 i; i < count; ++i) {
            check(r, names[i] != folded);
        }
        names[count] = folded;
    }

    function readName(Reader memory r) private pure returns (bytes32 name) {
        uint256 length = next(r);
        check(r, length < 32);
        for (uint256 i; i < length; ++i) {
            uint256 letter = next(r);
            check(r, letter != 0);
            name |= bytes32(letter << 248) >> (i << 3);
        }
    }

    function next(Reader memory r) private pure returns (uint256) {
        check(r, r.at < r.data.length);
        unchecked {
            return uint8(r.data[r.at++]);
        }
    }

    function check(Reader memory r, bool valid) private pure {
        if (!valid) revert IWorld.InvalidSchema(r.model);
    }
}
