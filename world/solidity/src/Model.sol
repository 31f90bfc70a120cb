// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IModel} from "./interfaces/IModel.sol";
import {Cell, Cells, Layout} from "./libraries/Layout.sol";
import {Schema} from "./libraries/Schema.sol";

/// @title What a model class written in Solidity inherits
/// @notice Give it a name and a schema. Tatami can also build a model class from a schema, with no compiler.
abstract contract Model is IModel {
    /// @inheritdoc IModel
    function name() public pure virtual returns (bytes32);

    /// @inheritdoc IModel
    function schema() public pure virtual returns (bytes memory);

    /// @inheritdoc IModel
    function layout() external pure returns (uint16[] memory widths) {
        Layout memory cells = Schema.layoutOf(name(), schema());
        widths = new uint16[](cells.fieldCount());
        for (uint256 i; i < widths.length; ++i) {
            Cell cell = cells.member(Cells.RECORD, i);
            if (cell.isScalar()) widths[i] = uint16(cell.bits());
        }
    }

    /// @inheritdoc IModel
    function unpackedSize() external pure returns (uint256) {
        return Schema.layoutOf(name(), schema()).fieldCount();
    }

    /// @inheritdoc IModel
    function packedSize() external pure returns (uint256) {
        return Schema.layoutOf(name(), schema()).packedSize();
    }
}
