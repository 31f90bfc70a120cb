// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Cells, Layout, Layouts} from "../libraries/Layout.sol";
import {Cursor, Packing, Record} from "../libraries/Packing.sol";
import {Models} from "./Models.sol";

/// @title Reading and writing entities
abstract contract Records is Models {
    using Packing for Record;

    /// @inheritdoc IWorld
    function setEntity(bytes32 modelName, bytes calldata keys, bytes calldata values) external {
        (Record storage record, Cursor memory at) = _locate(modelName, keys);
        _requireWriter(modelName);
        record.write(at, Cells.RECORD, 0, at.layout.requiredFields(), at.layout.fieldCount(), values);
        _keep(record, at, keys);
        emit StoreSetRecord(modelName, at.entity, keys, values);
    }

    /// @inheritdoc IWorld
    function setField(bytes32 modelName, bytes calldata keys, uint256 index, bytes calldata value) external {
        (Record storage record, Cursor memory at) = _locate(modelName, keys);
        _requireWriter(modelName);
        _requireField(at, index);
        record.writeOne(at, Cells.RECORD, index, value);
        _keep(record, at, keys);
        emit StoreSetField(modelName, at.entity, keys, index, value);
    }

    /// @inheritdoc IWorld
    function deleteEntity(bytes32 modelName, bytes calldata keys) external {
        (Record storage record, Cursor memory at) = _locate(modelName, keys);
        _requireWriter(modelName);
        Layout memory layout = at.layout;
        record.clear(layout, Cells.RECORD, 0, layout.fieldCount());
        if (layout.isIndexed()) _delist(_models[modelName], record, layout.keyCount());
        else if (layout.isMarked()) record.position = 0;
        emit StoreDelRecord(modelName, at.entity, keys);
    }

    /// @inheritdoc IWorld
    function has(bytes32 modelName, bytes calldata keys) external view returns (bool) {
        (Record storage record, Cursor memory at) = _locate(modelName, keys);
        return !record.isBlank(at.layout) || record.position != 0;
    }

    /// @inheritdoc IWorld
    function entity(bytes32 modelName, bytes calldata keys) external view returns (bytes memory values) {
        (Record storage record, Cursor memory at) = _locate(modelName, keys);
        return record.read(at.layout, Cells.RECORD, 0, at.layout.fieldCount());
    }

    /// @inheritdoc IWorld
    function field(bytes32 modelName, bytes calldata keys, uint256 index) external view returns (bytes memory value) {
        (Record storage record, Cursor memory at) = _locate(modelName, keys);
        _requireField(at, index);
        unchecked {
            return record.read(at.layout, Cells.RECORD, index, index + 1);
        }
    }

    /// @inheritdoc IWorld
    function entities(bytes32 modelName, uint256 offset, uint256 limit)
        external
        view
        returns (bytes[] memory keys, uint256 total)
    {
        Model storage stored = _models[modelName];
        Layout memory layout;
        _loadLayout(layout, modelName, stored);
        if (!layout.isIndexed()) revert NotIndexed(modelName);
        total = stored.count;
        keys = new bytes[](_pageSize(total, offset, limit));
        for (uint256 i; i < keys.length; ++i) {
            keys[i] = abi.encodePacked(_listedKeys(stored, offset + i, layout.keyCount()));
        }
    }

    /// @dev Finds a model, checks keys against it, and returns their record.
    function _locate(bytes32 modelName, bytes calldata keys)
        internal
        view
        returns (Record storage record, Cursor memory at)
    {
        unchecked {
            Model storage stored = _models[modelName];
            Layout memory layout = at.layout;
            _loadLayout(layout, modelName, stored);
            uint256 count = layout.keyCount();
            if (keys.length != 32 * count) revert WrongKeyCount(modelName, count);
            for (uint256 i; i < count; ++i) {
                (, bool ok) = layout.cell(i).pack(Packing.wordAt(Packing.offsetOf(keys) + 32 * i));
                if (!ok) revert KeyOutOfRange(modelName, i);
            }
            (at.model, at.entity) = (modelName, keccak256(keys));
            record = stored.records[at.entity];
        }
    }

    function _requireField(Cursor memory at, uint256 index) internal pure {
        if (index >= at.layout.fieldCount()) revert FieldNotFound(at.model, index);
    }

    /// @dev Makes sure that a record which was just written is known to exist. Any data that is not zero shows that,
    /// so only a record of zeros needs a mark.
    function _keep(Record storage record, Cursor memory at, bytes calldata keys) internal {
        if (at.layout.isIndexed()) {
            _enlist(_models[at.model], record, keys);
        } else if (at.written == 0 && record.isBlank(at.layout)) {
            record.position = 1;
            _models[at.model].layout[0] |= Layouts.MARKED;
        }
    }

    function _enlist(Model storage stored, Record storage record, bytes calldata keys) private {
        if (record.position != 0) return;
        unchecked {
            uint256 count = stored.count;
            bytes32[14] storage listed = stored.keys[count];
            for (uint256 i; i < keys.length / 32; ++i) {
                listed[i] = bytes32(Packing.wordAt(Packing.offsetOf(keys) + 32 * i));
            }
            record.position = stored.count = count + 1;
        }
    }

    /// @dev Takes a record off the list of keys, moving the last one to its place.
    function _delist(Model storage stored, Record storage record, uint256 keyCount) private {
        uint256 position = record.position;
        if (position == 0) return;
        uint256 count = stored.count;
        if (position != count) {
            bytes32[] memory moved = _listedKeys(stored, count - 1, keyCount);
            for (uint256 i; i < keyCount; ++i) {
                stored.keys[position - 1][i] = moved[i];
            }
            stored.records[keccak256(abi.encodePacked(moved))].position = position;
        }
        for (uint256 i; i < keyCount; ++i) {
            stored.keys[count - 1][i] = 0;
        }
        stored.count = count - 1;
        record.position = 0;
    }

    function _listedKeys(Model storage stored, uint256 place, uint256 keyCount)
        private
        view
        returns (bytes32[] memory keys)
    {
        bytes32[14] storage listed = stored.keys[place];
        keys = new bytes32[](keyCount);
        for (uint256 i; i < keyCount; ++i) {
            keys[i] = listed[i];
        }
    }
}
