// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "../interfaces/IWorld.sol";
import {Calls} from "../libraries/Calls.sol";
import {Storage} from "./Storage.sol";

/// @title Throw-away keys that play for a player
/// @dev Nothing here touches a role, and nothing that checks a role asks for the player.
abstract contract PlayKeys is Storage {
    uint256 private constant MAX_SYSTEMS = 64;
    bytes32 private constant DOMAIN_TYPE = keccak256("EIP712Domain(string name,uint256 chainId,address verifyingContract)");
    bytes32 private constant CONSENT_TYPE =
        keccak256("PlayKey(address player,uint256 expires,address[] systems,uint256 nonce)");

    /// @inheritdoc IWorld
    function grantPlayKey(address key, uint256 expires, address[] calldata allowed, bytes calldata consent)
        external
        payable
    {
        if (key == msg.sender || _playKeys[msg.sender].player != address(0)) revert PlayerIsKey(msg.sender);
        if (expires <= block.timestamp || expires > type(uint64).max) revert InvalidExpiry(expires);
        if (allowed.length == 0 || allowed.length > MAX_SYSTEMS) revert WrongSystemCount(MAX_SYSTEMS);

        PlayKey storage stored = _playKeys[key];
        bytes32[] memory words = new bytes32[](allowed.length);
        for (uint256 i; i < words.length; ++i) {
            address deployed = allowed[i];
            if (_systems[deployed].class == address(0)) revert SystemNotFound(deployed);
            stored.systems[i] = words[i] = bytes32(uint256(uint160(deployed)));
        }
        uint24 nonce = stored.nonce;
        bytes32 terms = keccak256(abi.encode(CONSENT_TYPE, msg.sender, expires, keccak256(abi.encodePacked(words)), nonce));
        if (key == address(0) || _signer(terms, consent) != key) revert InvalidConsent(key);

        if (stored.player != msg.sender) _playKeyLists[msg.sender].push(bytes32(uint256(uint160(key))));
        unchecked {
            (stored.player, stored.expires, stored.count, stored.nonce) =
                (msg.sender, uint64(expires), uint8(words.length), nonce + 1);
        }
        emit PlayKeyGranted(msg.sender, key, expires, _addresses(words));
        if (msg.value != 0) {
            (bool ok, bytes memory reply) = key.call{value: msg.value}("");
            if (!ok) Calls.bubble(reply);
        }
    }

    /// @inheritdoc IWorld
    function revokePlayKey(address key) external {
        PlayKey storage stored = _playKeys[key];
        address player = stored.player;
        if (player == address(0) || (msg.sender != player && msg.sender != key)) revert PlayKeyNotFound(key);
        (stored.player, stored.expires, stored.count) = (msg.sender == key ? address(0) : player, 0, 0);
        emit PlayKeyRevoked(player, key);
    }

    /// @inheritdoc IWorld
    function playerOf(address account, address deployed) external view returns (address player) {
        PlayKey storage stored = _playKeys[account];
        player = stored.player;
        if (player == address(0)) return account;
        if (stored.expires <= block.timestamp) revert PlayKeyExpired(account);
        uint256 count = stored.count;
        for (uint256 i; i < count; ++i) {
            if (stored.systems[i] == bytes32(uint256(uint160(deployed)))) return player;
        }
        revert PlayKeyNotAllowed(account, deployed);
    }

    /// @inheritdoc IWorld
    function playKey(address key)
        external
        view
        returns (address player, uint256 expires, address[] memory allowed, uint256 nonce)
    {
        PlayKey storage stored = _playKeys[key];
        bytes32[] memory words = new bytes32[](stored.count);
        for (uint256 i; i < words.length; ++i) {
            words[i] = stored.systems[i];
        }
        return (stored.player, stored.expires, _addresses(words), stored.nonce);
    }

    /// @inheritdoc IWorld
    function playKeys(address player, uint256 offset, uint256 limit)
        external
        view
        returns (address[] memory keys, uint256 total)
    {
        bytes32[] storage list = _playKeyLists[player];
        return (_addresses(_page(list, offset, limit)), list.length);
    }

    /// @dev Who signed the EIP-712 message with this hash, or zero.
    function _signer(bytes32 terms, bytes calldata signature) private view returns (address) {
        if (signature.length != 65) return address(0);
        bytes32 domain = keccak256(abi.encode(DOMAIN_TYPE, keccak256("Tatami"), block.chainid, address(this)));
        bytes32 r;
        bytes32 s;
        assembly ("memory-safe") {
            r := calldataload(signature.offset)
            s := calldataload(add(signature.offset, 32))
        }
        return ecrecover(keccak256(abi.encodePacked(hex"1901", domain, terms)), uint8(signature[64]), r, s);
    }
}
