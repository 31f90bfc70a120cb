// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Blobs} from "../libraries/Blobs.sol";
import {Names} from "../libraries/Names.sol";
import {Storage} from "./Storage.sol";

/// @title Owners, writers, metadata and notes
abstract contract Access is Storage {
    bytes32 internal constant WORLD = 0;
    uint256 internal constant OWNER = 1;
    uint256 internal constant WRITER = 2;
    /// @dev Marks an owner of the world who is among `_countedOwners`. Version 1 kept no count, and a world's first
    /// owner needs none, so an owner is counted only when it grants the world or is granted it.
    uint256 private constant COUNTED = 4;

    /// @inheritdoc IWorld
    function grantOwner(bytes32 resource, address account) external {
        _requireResourceOwner(resource);
        if (resource == WORLD) {
            _countOwner(msg.sender);
            if (account != address(0)) _countOwner(account);
        }
        _setRole(resource, account, OWNER, true);
    }

    /// @inheritdoc IWorld
    function revokeOwner(bytes32 resource, address account) external {
        _requireResourceOwner(resource);
        if (resource == WORLD) {
            if (_roles[WORLD][account] & COUNTED != 0) {
                _roles[WORLD][account] &= ~COUNTED;
                --_countedOwners;
            }
            // Whoever removes another owner is still one.
            if (account == msg.sender && _countedOwners == 0) revert LastOwner();
        }
        _setRole(resource, account, OWNER, false);
    }

    /// @inheritdoc IWorld
    function grantWriter(bytes32 modelName, address account) external {
        _requireModelOwner(modelName);
        _setRole(modelName, account, WRITER, true);
    }

    /// @inheritdoc IWorld
    function revokeWriter(bytes32 modelName, address account) external {
        _requireModelOwner(modelName);
        _setRole(modelName, account, WRITER, false);
    }

    /// @inheritdoc IWorld
    function isOwner(bytes32 resource, address account) external view returns (bool) {
        return _roles[resource][account] & OWNER != 0;
    }

    /// @inheritdoc IWorld
    function isWriter(bytes32 modelName, address account) external view returns (bool) {
        return _roles[modelName][account] & WRITER != 0;
    }

    /// @inheritdoc IWorld
    function setMetadataUri(bytes32 resource, string calldata uri) external {
        _requireResourceOwner(resource);
        _metadata[resource] = uri;
        emit MetadataUpdate(resource, uri);
    }

    /// @inheritdoc IWorld
    function metadataUri(bytes32 resource) external view returns (string memory) {
        return _metadata[resource];
    }

    /// @inheritdoc IWorld
    function setNote(bytes32 resource, bytes32 key, bytes calldata value) external {
        _requireResourceOwner(resource);
        if (value.length > Blobs.MAX_SIZE) revert NoteTooLarge(value.length, Blobs.MAX_SIZE);
        _notes[resource][key] = Blobs.write(value);
        emit NoteUpdated(resource, key);
    }

    /// @inheritdoc IWorld
    function note(bytes32 resource, bytes32 key) external view returns (bytes memory value) {
        address blob = _notes[resource][key];
        if (blob != address(0)) value = Blobs.read(blob);
    }

    function _setRole(bytes32 resource, address account, uint256 role, bool granted) internal {
        mapping(address => uint256) storage roles = _roles[resource];
        roles[account] = granted ? roles[account] | role : roles[account] & ~role;
        if (role == OWNER) emit OwnerUpdated(resource, account, granted);
        else emit WriterUpdated(resource, account, granted);
    }

    function _countOwner(address account) private {
        if (_roles[WORLD][account] & COUNTED != 0) return;
        _roles[WORLD][account] |= COUNTED;
        ++_countedOwners;
    }

    /// @dev Whether the caller has one of `roles` on the resource, or owns the world.
    function _holds(bytes32 resource, uint256 roles) private view returns (bool) {
        return _roles[resource][msg.sender] & roles != 0 || _roles[WORLD][msg.sender] & OWNER != 0;
    }

    function _requireOwner(bytes32 resource) internal view {
        if (!_holds(resource, OWNER)) revert Unauthorized(msg.sender, "owner", resource);
    }

    function _requireWriter(bytes32 modelName) internal view {
        if (!_holds(modelName, OWNER | WRITER)) revert Unauthorized(msg.sender, "writer", modelName);
    }

    function _requireModelOwner(bytes32 modelName) private view {
        if (_models[modelName].class == address(0)) revert ModelNotFound(modelName);
        _requireOwner(modelName);
    }

    /// @dev The resource must exist, or a right could be planted on a name before its owner takes it.
    function _requireResourceOwner(bytes32 resource) private view {
        if (resource != WORLD) {
            address class = uint256(resource) >> 160 == 0
                ? _systems[address(uint160(uint256(resource)))].class
                : _models[resource].class;
            if (class == address(0)) revert ResourceNotFound(resource);
        }
        _requireOwner(resource);
    }

    function _requireRegistration() internal view {
        if (_registrationOpen == 0) _requireOwner(WORLD);
    }

    /// @dev Reverts unless the world is open, or the caller is one of its systems or owners.
    function _requireInsider() internal view {
        if (_systems[msg.sender].class == address(0)) _requireRegistration();
    }

    /// @dev Returns a name in lower case, or reverts with `InvalidName`.
    function _requireName(bytes32 candidate) internal pure returns (bytes32 folded) {
        folded = Names.fold(candidate);
        if (folded == 0) revert InvalidName(candidate);
    }
}
