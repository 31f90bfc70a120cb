// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {NotWorld} from "./interfaces/Errors.sol";
import {IWorld} from "./interfaces/IWorld.sol";
import {Proxy} from "./libraries/Proxy.sol";
import {Records} from "./world/Records.sol";
import {Systems} from "./world/Systems.sol";

/// @title The class of every world
/// @dev It runs behind a Base. At its own address it has no owner, and nobody can give it one.
contract World is Records, Systems {
    uint256 private constant STORAGE_VERSION = 1;

    /// @inheritdoc IWorld
    function initialize(address owner, bytes32 worldName, address worldExecutor, address baseClass) external {
        if (_version != 0) revert AlreadySpawned();
        if (msg.sender != Proxy.world()) revert NotWorld(msg.sender, address(this));
        _requireName(worldName);
        Proxy.requireClass(baseClass);
        Proxy.setWorld(address(this));
        _version = STORAGE_VERSION;
        _name = worldName;
        _base = baseClass;
        emit WorldSpawned(owner, worldName);
        _setExecutor(worldExecutor);
        _setRole(WORLD, owner, OWNER, true);
    }

    /// @inheritdoc IWorld
    function upgradeWorld(address class) external {
        _requireOwner(WORLD);
        _upgrade(address(this), class);
        emit WorldUpgraded(class);
    }

    /// @inheritdoc IWorld
    function setExecutor(address newExecutor) external {
        _requireOwner(WORLD);
        _setExecutor(newExecutor);
    }

    /// @inheritdoc IWorld
    function setRegistrationOpen(bool open) external {
        _requireOwner(WORLD);
        _registrationOpen = open ? 1 : 0;
        emit RegistrationUpdated(open);
    }

    /// @inheritdoc IWorld
    function uuid() external returns (uint256) {
        unchecked {
            return _uuid++;
        }
    }

    /// @inheritdoc IWorld
    function emitEvent(bytes32 selector, bytes calldata keys, bytes calldata data) external {
        emit EventEmitted(msg.sender, selector, keys, data);
    }

    /// @inheritdoc IWorld
    function name() external view returns (bytes32) {
        return _name;
    }

    /// @inheritdoc IWorld
    function executor() external view returns (address) {
        return _executor;
    }

    /// @inheritdoc IWorld
    function base() external view returns (address) {
        return _base;
    }

    /// @inheritdoc IWorld
    function isRegistrationOpen() external view returns (bool) {
        return _registrationOpen != 0;
    }

    /// @inheritdoc IWorld
    function storageVersion() external view returns (uint256) {
        return _version;
    }

    function _setExecutor(address newExecutor) private {
        Proxy.requireClass(newExecutor);
        address previous = _executor;
        _executor = newExecutor;
        emit ExecutorUpdated(newExecutor, previous);
    }
}
