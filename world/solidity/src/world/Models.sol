// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IExecutor} from "../interfaces/IExecutor.sol";
import {IModel} from "../interfaces/IModel.sol";
import {IWorld} from "../interfaces/IWorld.sol";
import {Blobs} from "../libraries/Blobs.sol";
import {Calls} from "../libraries/Calls.sol";
import {Layout} from "../libraries/Layout.sol";
import {Schema} from "../libraries/Schema.sol";
import {Access} from "./Access.sol";

/// @title The registry of models
abstract contract Models is Access {
    /// @inheritdoc IWorld
    function registerModel(address class) external {
        bytes32 modelName = bytes32(Calls.wordAt(_ask(class, IModel.name.selector), 0));
        bytes32 folded = _requireName(modelName);
        bytes32 taken = _modelNames[folded];
        if (taken == 0) {
            _requireRegistration();
        } else {
            _requireOwner(taken);
            if (taken != modelName) revert NameTaken(taken);
        }

        bytes memory schema = Calls.unwrap(_ask(class, IModel.schema.selector));
        Layout memory layout = Schema.layoutOf(modelName, schema);
        Model storage stored = _models[modelName];
        if (taken == 0) {
            _modelNames[folded] = modelName;
            _modelList.push(modelName);
            _setRole(modelName, msg.sender, OWNER, true);
        } else {
            Schema.requireUpgrade(modelName, Blobs.read(stored.schema), schema);
            layout.inherit(stored.layout[0]);
        }

        for (uint256 i; i < layout.size(); ++i) {
            stored.layout[i] = layout.words[i];
        }
        address previous = stored.class;
        stored.class = class;
        stored.schema = Blobs.write(schema); // the class could answer differently later
        emit ModelRegistered(modelName, class, previous, schema);
    }

    /// @inheritdoc IWorld
    function model(bytes32 modelName) external view returns (address class, bytes memory schema) {
        Model storage stored = _models[modelName];
        class = stored.class;
        if (class == address(0)) revert ModelNotFound(modelName);
        schema = Blobs.read(stored.schema);
    }

    /// @inheritdoc IWorld
    function models(uint256 offset, uint256 limit) external view returns (bytes32[] memory names, uint256 total) {
        return (_page(_modelList, offset, limit), _modelList.length);
    }

    /// @dev Fills an empty `layout` with that of a model, which must be registered.
    function _loadLayout(Layout memory layout, bytes32 modelName, Model storage stored) internal view {
        uint256 header = stored.layout[0];
        if (header == 0) revert ModelNotFound(modelName);
        layout.words[0] = header;
        for (uint256 i = 1; i < layout.size(); ++i) {
            layout.words[i] = stored.layout[i];
        }
    }

    /// @dev Calls a function of a class, through the Executor.
    function _ask(address class, bytes4 selector) private view returns (bytes memory) {
        return Calls.unwrap(Calls.read(_executor, abi.encodeCall(IExecutor.call, (class, abi.encodePacked(selector)))));
    }
}
