// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IBase} from "../interfaces/IBase.sol";
import {IWorld} from "../interfaces/IWorld.sol";
import {Blobs} from "../libraries/Blobs.sol";
import {Calls} from "../libraries/Calls.sol";
import {Names} from "../libraries/Names.sol";
import {Proxy} from "../libraries/Proxy.sol";
import {Access} from "./Access.sol";

/// @title The registry of systems
abstract contract Systems is Access {
    /// @inheritdoc IWorld
    function deployContract(bytes32 salt, address class) external returns (address deployed) {
        _requireInsider();
        deployed = Proxy.create(msg.sender, salt);
        _upgrade(deployed, class);
        _systems[deployed].class = class;
        _systemList.push(bytes32(uint256(uint160(deployed))));
        emit ContractDeployed(deployed, class, salt);
        _setRole(bytes32(uint256(uint160(deployed))), msg.sender, OWNER, true);
    }

    /// @inheritdoc IWorld
    function upgradeContract(address deployed, address class) external {
        System storage stored = _ownedSystem(deployed);
        _upgrade(deployed, class);
        stored.class = class;
        emit ContractUpgraded(deployed, class);
    }

    /// @inheritdoc IWorld
    function initSystem(address deployed, bytes calldata data) external {
        System storage stored = _ownedSystem(deployed);
        if (stored.initialized != 0) revert AlreadyInitialized(deployed);
        bytes memory input = data;
        if (input.length < 4 || bytes4(input) == IBase.upgrade.selector) revert InvalidInitializer(deployed);
        stored.initialized = 1;
        Calls.send(deployed, input);
        emit SystemInitialized(deployed);
    }

    /// @inheritdoc IWorld
    function isInitialized(address deployed) external view returns (bool) {
        return _systems[deployed].initialized != 0;
    }

    /// @inheritdoc IWorld
    function describeSystem(address deployed, bytes32 systemName, string calldata abiJson) external {
        System storage stored = _ownedSystem(deployed);
        bytes32 folded = _requireName(systemName);
        if (bytes(abiJson).length > Blobs.MAX_SIZE) revert AbiTooLarge(bytes(abiJson).length, Blobs.MAX_SIZE);
        address holder = _systemNames[folded];
        if (holder != deployed) {
            if (holder != address(0)) revert NameTaken(systemName);
            _requireRegistration();
            bytes32 previous = stored.name;
            if (previous != 0) delete _systemNames[Names.fold(previous)];
            _systemNames[folded] = deployed;
        }
        stored.name = systemName;
        stored.abiJson = Blobs.write(bytes(abiJson));
        emit SystemDescribed(deployed, systemName, abiJson);
    }

    /// @inheritdoc IWorld
    function system(address deployed)
        external
        view
        returns (address class, bytes32 systemName, string memory abiJson)
    {
        System storage stored = _systems[deployed];
        class = stored.class;
        if (class == address(0)) revert SystemNotFound(deployed);
        systemName = stored.name;
        if (systemName != 0) abiJson = string(Blobs.read(stored.abiJson));
    }

    /// @inheritdoc IWorld
    function systemClass(address deployed) external view returns (address) {
        return _systems[deployed].class;
    }

    /// @inheritdoc IWorld
    function systemAddress(bytes32 systemName) external view returns (address) {
        return _systemNames[Names.fold(systemName)];
    }

    /// @inheritdoc IWorld
    function systems(uint256 offset, uint256 limit) external view returns (address[] memory deployed, uint256 total) {
        return (_addresses(_page(_systemList, offset, limit)), _systemList.length);
    }

    function _upgrade(address deployed, address class) internal {
        Calls.send(deployed, abi.encodeCall(IBase.upgrade, (class)));
    }

    function _ownedSystem(address deployed) private view returns (System storage stored) {
        stored = _systems[deployed];
        if (stored.class == address(0)) revert SystemNotFound(deployed);
        _requireOwner(bytes32(uint256(uint160(deployed))));
    }
}
