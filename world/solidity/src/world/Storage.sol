// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Record} from "../libraries/Packing.sol";

/// @title All that a world stores
/// @dev Stored worlds depend on these slots: add to the end, and move nothing.
abstract contract Storage is IWorld {
    struct Model {
        uint256[5] layout;
        address class;
        address schema; // a blob
        uint256 count; // of records, if the model is indexed
        mapping(uint256 position => bytes32[14]) keys; // if the model is indexed
        mapping(bytes32 entity => Record) records;
    }

    struct System {
        address class;
        bytes32 name;
        address abiJson; // a blob
    }

    uint256 internal _version;
    bytes32 internal _name;
    address internal _executor;
    address internal _base;
    uint256 internal _registrationOpen;
    uint256 internal _uuid;
    mapping(bytes32 resource => mapping(address account => uint256 roles)) internal _roles;
    mapping(bytes32 resource => string uri) internal _metadata;
    mapping(bytes32 name => Model) internal _models;
    mapping(bytes32 folded => bytes32 name) internal _modelNames;
    bytes32[] internal _modelList;
    mapping(address => System) internal _systems;
    mapping(bytes32 folded => address) internal _systemNames;
    address[] internal _systemList;

    /// @dev The number of items on a page of a list.
    function _pageSize(uint256 total, uint256 offset, uint256 limit) internal pure returns (uint256) {
        if (offset >= total) return 0;
        return total - offset < limit ? total - offset : limit;
    }
}
