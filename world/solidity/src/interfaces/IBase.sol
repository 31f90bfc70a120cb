// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title A contract whose address and storage outlive its code
/// @notice Every call but these two goes to the class, with the caller and value unchanged.
interface IBase {
    /// @notice The class changed (ERC-1967).
    event Upgraded(address indexed implementation);

    /// @notice The world that created this contract. A world answers with its own address.
    function world() external view returns (address);

    /// @notice Changes the class, and emits `Upgraded`.
    /// @dev Reverts with `NotWorld` unless the caller is the world, and with `InvalidClass` if `class` has no code.
    function upgrade(address class) external;
}
