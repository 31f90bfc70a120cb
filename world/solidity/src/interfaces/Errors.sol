// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @notice `class` has no code, or is an account that delegates its code (EIP-7702).
error InvalidClass(address class);

/// @notice Only the world that created `base` may do this.
error NotWorld(address caller, address base);

/// @notice A contract answered with data that does not decode as the function declares.
error MalformedReply();

/// @notice A contract already stands at this address.
error ContractExists(address existing);

/// @notice A contract could not be created, as happens when gas runs short.
error CreationFailed();
