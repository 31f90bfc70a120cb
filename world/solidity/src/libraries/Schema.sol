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
///            | ARRAY type                                        of a scalar or an enum
///            | ENUM name count name...
///            | STRUCT name count member...
library Schema {
    uint256 private constant VERSION = 1;
    uint256 private constant MAX_SIZE = 8192;
    uint256 private constant MAX_DEPTH = 8;
    uint256 private constant ARRAY = 0xf0;
    uint256 private constant ENUM = 0xf1;
    uint256 private constant STRUCT = 0xf2;

    struct Reader {
        bytes32 model;
        bytes data;
        uint256 at;
        uint256 cells;
    }

    /// @dev Checks a schema, and returns its layout.
    function layoutOf(bytes32 model, bytes memory schema) internal pure returns (Layout memory layout) {
        Reader memory r = Reader(model, schema, 0, 0);
        check(r, schema.length <= MAX_SIZE && next(r) == VERSION);
        uint256 isIndexed = next(r);
        uint256 keyMembers = next(r);
        bytes32[] memory names = new bytes32[](next(r));
        check(r, isIndexed <= 1 && keyMembers > 0 && keyMembers < names.length);

        uint256 keys;
        for (uint256 i; i < names.length; ++i) {
            readUniqueName(r, names, i);
            readType(r, layout, 0);
            if (i < keyMembers) keys = r.cells;
        }
        uint256 fields = r.cells - keys;
        check(r, r.at == schema.length && keys <= Layouts.MAX_KEYS && fields <= Layouts.MAX_FIELDS);
        for (uint256 i; i < keys; ++i) {
            check(r, !layout.cell(i).isDynamic());
        }
        layout.words[0] |= keys | (fields << 8) | (fields << 16) | (isIndexed << 24);
    }

    /// @dev Reverts unless `updated` is `current` with members or enum variants appended. Both are valid.
    function requireUpgrade(bytes32 model, bytes memory current, bytes memory updated) internal pure {
        if (current[1] != updated[1] || current[2] != updated[2]) revert IWorld.IncompatibleSchema(model, 0);
        Reader memory a = Reader(model, current, 4, 0);
        Reader memory b = Reader(model, updated, 4, 0);
        for (uint256 i; i < uint8(current[3]); ++i) {
            bytes32 member = readName(a);
            if (i == uint8(updated[3]) || readName(b) != member || !extendsType(a, b)) {
                revert IWorld.IncompatibleSchema(model, member);
            }
        }
    }

    function readType(Reader memory r, Layout memory layout, uint256 depth) private pure {
        uint256 code = next(r);
        if (code == STRUCT) {
            check(r, depth < MAX_DEPTH);
            bytes32[] memory members = readHeading(r);
            for (uint256 i; i < members.length; ++i) {
                readUniqueName(r, members, i);
                readType(r, layout, depth + 1);
            }
            return;
        }
        uint256 cell;
        if (code == ARRAY) cell = Cells.ARRAY | readScalar(r, next(r));
        else if (code == 98 || code == 99) cell = Cells.BYTES;
        else cell = readScalar(r, code);
        check(r, r.cells < Layouts.MAX_KEYS + Layouts.MAX_FIELDS);
        layout.setCell(r.cells++, cell);
    }

    function readScalar(Reader memory r, uint256 code) private pure returns (uint256 cell) {
        if (code == 0) return Cells.CHOICE | 2;
        if (code <= 32) return Cells.SIGNED | code;
        if (code <= 64) return Cells.UNSIGNED | (code - 32);
        if (code == 65) return Cells.UNSIGNED | 20;
        if (code <= 97) return Cells.FIXED_BYTES | (code - 65);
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
        if (code == ARRAY) return extendsType(a, b);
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
            name |= bytes32(letter << (248 - 8 * i));
        }
    }

    function next(Reader memory r) private pure returns (uint256) {
        check(r, r.at < r.data.length);
        return uint8(r.data[r.at++]);
    }

    function check(Reader memory r, bool valid) private pure {
        if (!valid) revert IWorld.InvalidSchema(r.model);
    }
}
