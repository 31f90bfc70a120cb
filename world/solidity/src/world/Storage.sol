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
        uint256 initialized;
    }

    struct PlayKey {
        address player;
        uint64 expires;
        uint8 count; // of systems
        uint24 nonce;
        mapping(uint256 position => bytes32 system) systems;
    }

    uint256 internal _spawned; // 1 in every version: version 1's class reads it as its storage version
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
    bytes32[] internal _systemList;
    uint256 internal _countedOwners; // of the world
    mapping(address key => PlayKey) internal _playKeys;
    mapping(address player => bytes32[] keys) internal _playKeyLists;
    mapping(bytes32 resource => mapping(bytes32 key => address blob)) internal _notes;

    function _page(bytes32[] storage list, uint256 offset, uint256 limit) internal view returns (bytes32[] memory page) {
        page = new bytes32[](_pageSize(list.length, offset, limit));
        for (uint256 i; i < page.length; ++i) {
            page[i] = list[offset + i];
        }
    }

    /// @dev Lists of addresses are stored as words, so that all lists share their code.
    function _addresses(bytes32[] memory words) internal pure returns (address[] memory list) {
        assembly ("memory-safe") {
            list := words
        }
    }

    /// @dev The number of items on a page of a list.
    function _pageSize(uint256 total, uint256 offset, uint256 limit) internal pure returns (uint256) {
        if (offset >= total) return 0;
        return total - offset < limit ? total - offset : limit;
    }
}
