// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {NotWorld} from "./interfaces/Errors.sol";
import {IWorld} from "./interfaces/IWorld.sol";
import {Calls} from "./libraries/Calls.sol";
import {Proxy} from "./libraries/Proxy.sol";
import {Elements} from "./world/Elements.sol";
import {PlayKeys} from "./world/PlayKeys.sol";
import {Systems} from "./world/Systems.sol";

/// @title The class of every world
/// @dev It runs behind a Base. At its own address it has no owner, and nobody can give it one.
contract World is Elements, Systems, PlayKeys {
    uint256 private constant STORAGE_VERSION = 2;

    /// @inheritdoc IWorld
    function initialize(address owner, bytes32 worldName, address worldExecutor, address baseClass) external {
        if (_spawned != 0) revert AlreadySpawned();
        if (msg.sender != Proxy.world()) revert NotWorld(msg.sender, address(this));
        _requireName(worldName);
        Proxy.requireClass(baseClass);
        Proxy.setWorld(address(this));
        _spawned = 1;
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
        // Ask at the world's address, not the class's: another world answers well at its own, and is no class.
        if (_askSelf(IWorld.storageVersion.selector) < STORAGE_VERSION || bytes32(_askSelf(IWorld.name.selector)) != _name) {
            revert NotWorldClass(class);
        }
        emit WorldUpgraded(class);
    }

    /// @inheritdoc IWorld
    /// @dev Each call passes through the Base, so those after an `upgradeWorld` run the new class.
    function multicall(bytes[] calldata calls) external returns (bytes[] memory results) {
        results = new bytes[](calls.length);
        for (uint256 i; i < calls.length; ++i) {
            (bool ok, bytes memory reply) = address(this).delegatecall(calls[i]);
            if (!ok) Calls.bubble(reply);
            results[i] = reply;
        }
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
        _requireInsider();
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
    function storageVersion() external pure returns (uint256) {
        return STORAGE_VERSION;
    }

    /// @dev Returns the one word that the world answers to a function with no arguments, or zero.
    function _askSelf(bytes4 selector) private view returns (uint256 answer) {
        assembly ("memory-safe") {
            mstore(0, selector)
            if staticcall(gas(), address(), 0, 4, 0, 32) { answer := mul(mload(0), eq(returndatasize(), 32)) }
        }
    }

    function _setExecutor(address newExecutor) private {
        Proxy.requireClass(newExecutor);
        address previous = _executor;
        _executor = newExecutor;
        emit ExecutorUpdated(newExecutor, previous);
    }
}
