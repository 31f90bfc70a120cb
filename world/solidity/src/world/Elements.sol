// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Cell, Cells} from "../libraries/Layout.sol";
import {Cursor, Packing, Record} from "../libraries/Packing.sol";
import {StoredBytes} from "../libraries/StoredBytes.sol";
import {Records} from "./Records.sol";

/// @title Reading and writing one element of an array
abstract contract Elements is Records {
    using Packing for Record;
    using StoredBytes for bytes;

    /// @inheritdoc IWorld
    function push(bytes32 modelName, bytes calldata keys, uint256 fieldIndex, bytes calldata value) external {
        (Record storage record, Cursor memory at, Cell cell, uint256 length) = _findArray(modelName, keys, fieldIndex);
        _requireResizable(at, cell);
        unchecked {
            _writeElement(record.inner(fieldIndex), at, cell, length + 1, length, value);
        }
        _finish(StorePushElement.selector, record, at, keys, length, value);
    }

    /// @inheritdoc IWorld
    function pop(bytes32 modelName, bytes calldata keys, uint256 fieldIndex) external returns (bytes memory value) {
        (Record storage record, Cursor memory at, Cell cell, uint256 length) = _findArray(modelName, keys, fieldIndex);
        _requireResizable(at, cell);
        if (length == 0) revert EmptyArray(modelName, fieldIndex);
        unchecked {
            Record storage array = record.inner(fieldIndex);
            uint256 last = length - 1;
            value = _readElement(array, at, cell, length, last);
            if (cell.isAny(Cells.PACKED)) {
                uint256 bits = at.layout.member(cell, 0).bits();
                array.asBytes().set(length, last, bits, 0);
                array.asBytes().resize(last * bits / 8);
            } else {
                array.resize(at.layout, cell, last);
            }
            at.written = last;
            _finish(StorePopElement.selector, record, at, keys, last, value);
        }
    }

    /// @inheritdoc IWorld
    function setElement(bytes32 modelName, bytes calldata keys, uint256 fieldIndex, uint256 index, bytes calldata value)
        external
    {
        (Record storage record, Cursor memory at, Cell cell, uint256 length) = _findArray(modelName, keys, fieldIndex);
        _requireWriter(modelName);
        _requireElement(at, index, length);
        _writeElement(record.inner(fieldIndex), at, cell, length, index, value);
        _finish(StoreSetElement.selector, record, at, keys, index, value);
    }

    /// @inheritdoc IWorld
    function element(bytes32 modelName, bytes calldata keys, uint256 fieldIndex, uint256 index)
        external
        view
        returns (bytes memory value)
    {
        (Record storage record, Cursor memory at, Cell cell, uint256 length) = _findArray(modelName, keys, fieldIndex);
        _requireElement(at, index, length);
        return _readElement(record.inner(fieldIndex), at, cell, length, index);
    }

    /// @inheritdoc IWorld
    function arrayLength(bytes32 modelName, bytes calldata keys, uint256 fieldIndex)
        external
        view
        returns (uint256 length)
    {
        (,,, length) = _findArray(modelName, keys, fieldIndex);
    }

    /// @dev Finds a record, and returns the type and length of its field, which must be an array.
    function _findArray(bytes32 modelName, bytes calldata keys, uint256 fieldIndex)
        private
        view
        returns (Record storage record, Cursor memory at, Cell cell, uint256 length)
    {
        (record, at) = _locate(modelName, keys);
        _requireField(at, fieldIndex);
        at.field = fieldIndex;
        cell = at.layout.member(Cells.RECORD, fieldIndex);
        if (!cell.isAny(Cells.PACKED | Cells.LIST)) revert NotAnArray(modelName, fieldIndex);
        length = record.inner(fieldIndex).lengthOf(at.layout, cell);
    }

    /// @dev The caller must be a writer, and the array have no fixed length.
    function _requireResizable(Cursor memory at, Cell cell) private view {
        _requireWriter(at.model);
        if (at.layout.fixedLength(cell) != 0) revert FixedLength(at.model, at.field);
    }

    function _requireElement(Cursor memory at, uint256 index, uint256 length) private pure {
        if (index >= length) revert ElementNotFound(at.model, at.field, index, length);
    }

    function _readElement(Record storage array, Cursor memory at, Cell cell, uint256 length, uint256 index)
        private
        view
        returns (bytes memory)
    {
        unchecked {
            if (!cell.isAny(Cells.PACKED)) return array.read(at.layout, cell, index, index + 1);
            cell = at.layout.member(cell, 0);
            return abi.encode(cell.unpack(array.asBytes().get(length, index, cell.bits())));
        }
    }

    /// @param length That of the array afterwards, which is no less than before.
    function _writeElement(Record storage array, Cursor memory at, Cell cell, uint256 length, uint256 index, bytes calldata value)
        private
    {
        unchecked {
            at.written = length;
            if (cell.isAny(Cells.PACKED)) {
                Packing.check(at, value.length == 32);
                cell = at.layout.member(cell, 0);
                uint256 bits = cell.bits();
                array.asBytes().resize(length * bits / 8);
                array.asBytes().set(length, index, bits, Packing.pack(at, cell, Packing.offsetOf(value)));
            } else {
                array.words[0] = length;
                array.writeOne(at, cell, index, value);
            }
        }
    }

    /// @dev Notes that the record exists, and emits one of the three events of elements, which differ only in `topic`.
    function _finish(bytes32 topic, Record storage record, Cursor memory at, bytes calldata keys, uint256 index, bytes memory value)
        private
    {
        _keep(record, at, keys);
        bytes memory data = abi.encode(keys, at.field, index, value);
        (bytes32 modelName, bytes32 id) = (at.model, at.entity);
        assembly ("memory-safe") {
            log3(add(data, 32), mload(data), topic, modelName, id)
        }
    }
}
