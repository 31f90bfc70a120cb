// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {ContractExists, CreationFailed, InvalidClass} from "../interfaces/Errors.sol";

/// @title The two slots that a Base keeps (ERC-1967), and the making of a Base
library Proxy {
    /// @dev keccak256("eip1967.proxy.implementation") - 1
    bytes32 internal constant CLASS_SLOT = 0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc;
    /// @dev keccak256("eip1967.proxy.admin") - 1
    bytes32 internal constant WORLD_SLOT = 0xb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103;

    /// @dev Records its creator as the world, asks the creator for `base()`, and copies that class's code. It names
    /// no class and never changes, so neither do the addresses that CREATE2 derives from it.
    bytes internal constant CREATION_CODE =
        hex"33" hex"7fb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103" hex"55" // sstore(WORLD_SLOT, caller())
        hex"635001f3b55f52" // mstore(0, base.selector)
        hex"60205f6004601c335afa50" // pop(staticcall(gas(), caller(), 28, 4, 0, 32))
        hex"5f51803b805f5f843c" // extcodecopy(mload(0), 0, 0, size)
        hex"5ff3"; // return(0, size)

    function class() internal view returns (address value) {
        assembly ("memory-safe") {
            value := shr(96, shl(96, sload(CLASS_SLOT)))
        }
    }

    function setClass(address value) internal {
        assembly ("memory-safe") {
            sstore(CLASS_SLOT, value)
        }
    }

    function world() internal view returns (address value) {
        assembly ("memory-safe") {
            value := shr(96, shl(96, sload(WORLD_SLOT)))
        }
    }

    function setWorld(address value) internal {
        assembly ("memory-safe") {
            sstore(WORLD_SLOT, value)
        }
    }

    /// @dev Refuses an account with no code, and a delegation, whose code its key holder can swap at any time.
    /// Only a delegation begins with 0xef.
    function requireClass(address account) internal view {
        bool valid;
        assembly ("memory-safe") {
            extcodecopy(account, 0, 0, 1)
            valid := and(gt(extcodesize(account), 0), iszero(eq(byte(0, mload(0)), 0xef)))
        }
        if (!valid) revert InvalidClass(account);
    }

    /// @dev The address of the Base that this contract creates for `deployer` and `salt`.
    function addressOf(address deployer, bytes32 salt) internal view returns (address) {
        bytes32 seed = keccak256(abi.encode(deployer, salt));
        return address(uint160(uint256(keccak256(abi.encodePacked(hex"ff", address(this), seed, keccak256(CREATION_CODE))))));
    }

    /// @dev Creates a Base with no class yet. This contract must answer `base()`.
    function create(address deployer, bytes32 salt) internal returns (address created) {
        address expected = addressOf(deployer, salt);
        if (expected.code.length != 0) revert ContractExists(expected);
        bytes32 seed = keccak256(abi.encode(deployer, salt));
        bytes memory code = CREATION_CODE;
        assembly ("memory-safe") {
            created := create2(0, add(code, 32), mload(code), seed)
        }
        if (created != expected || expected.code.length == 0) revert CreationFailed();
    }
}
