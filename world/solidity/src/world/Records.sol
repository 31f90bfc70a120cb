// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Layout} from "../libraries/Layout.sol";
import {Packing, Record} from "../libraries/Packing.sol";
import {Models} from "./Models.sol";

/// @title Reading and writing entities
abstract contract Records is Models {
    using Packing for Record;

    /// @inheritdoc IWorld
    function setEntity(bytes32 modelName, bytes calldata keys, bytes calldata values) external {
        (Model storage stored, Layout memory layout, bytes32 id) = _locate(modelName, keys);
        _requireWriter(modelName);
        Record storage record = stored.records[id];
        if (record.write(modelName, layout, 0, layout.fieldCount(), values) < layout.requiredFields()) {
            revert MalformedValues(modelName);
        }
        if (layout.isIndexed()) _enlist(stored, record, keys);
        emit StoreSetRecord(modelName, id, keys, values);
    }

    /// @inheritdoc IWorld
    function setField(bytes32 modelName, bytes calldata keys, uint256 index, bytes calldata value) external {
        (Model storage stored, Layout memory layout, bytes32 id) = _locate(modelName, keys);
        _requireWriter(modelName);
        if (index >= layout.fieldCount()) revert FieldNotFound(modelName, index);
        Record storage record = stored.records[id];
        if (record.write(modelName, layout, index, index + 1, value) <= index) revert MalformedValues(modelName);
        if (layout.isIndexed()) _enlist(stored, record, keys);
        emit StoreSetField(modelName, id, keys, index, value);
    }

    /// @inheritdoc IWorld
    function deleteEntity(bytes32 modelName, bytes calldata keys) external {
        (Model storage stored, Layout memory layout, bytes32 id) = _locate(modelName, keys);
        _requireWriter(modelName);
        Record storage record = stored.records[id];
        record.clear(layout);
        if (layout.isIndexed()) _delist(stored, record, layout.keyCount());
        emit StoreDelRecord(modelName, id, keys);
    }

    /// @inheritdoc IWorld
    function entity(bytes32 modelName, bytes calldata keys) external view returns (bytes memory values) {
        (Model storage stored, Layout memory layout, bytes32 id) = _locate(modelName, keys);
        return stored.records[id].read(layout, 0, layout.fieldCount());
    }

    /// @inheritdoc IWorld
    function field(bytes32 modelName, bytes calldata keys, uint256 index) external view returns (bytes memory value) {
        (Model storage stored, Layout memory layout, bytes32 id) = _locate(modelName, keys);
        if (index >= layout.fieldCount()) revert FieldNotFound(modelName, index);
        return stored.records[id].read(layout, index, index + 1);
    }

    /// @inheritdoc IWorld
    function entities(bytes32 modelName, uint256 offset, uint256 limit)
        external
        view
        returns (bytes[] memory keys, uint256 total)
    {
        Model storage stored = _models[modelName];
        Layout memory layout = _layout(modelName, stored);
        if (!layout.isIndexed()) revert NotIndexed(modelName);
        total = stored.count;
        keys = new bytes[](_pageSize(total, offset, limit));
        for (uint256 i; i < keys.length; ++i) {
            keys[i] = abi.encodePacked(_listedKeys(stored, offset + i, layout.keyCount()));
        }
    }

    /// @dev Finds a model, checks keys against it, and returns their entity's id.
    function _locate(bytes32 modelName, bytes calldata keys)
        private
        view
        returns (Model storage stored, Layout memory layout, bytes32 id)
    {
        unchecked {
            stored = _models[modelName];
            layout = _layout(modelName, stored);
            uint256 count = layout.keyCount();
            if (keys.length != 32 * count) revert WrongKeyCount(modelName, count);
            for (uint256 i; i < count; ++i) {
                (, bool ok) = layout.cell(i).pack(Packing.wordAt(keys, 32 * i));
                if (!ok) revert KeyOutOfRange(modelName, i);
            }
            id = keccak256(keys);
        }
    }

    function _enlist(Model storage stored, Record storage record, bytes calldata keys) private {
        if (record.position != 0) return;
        uint256 count = stored.count;
        bytes32[14] storage listed = stored.keys[count];
        for (uint256 i; i < keys.length / 32; ++i) {
            listed[i] = bytes32(Packing.wordAt(keys, 32 * i));
        }
        record.position = stored.count = count + 1;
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
