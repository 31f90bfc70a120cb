// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title A class that describes a model
/// @dev The world runs it through its Executor, so it has no storage. The world reads only `name` and `schema`,
/// and works out the rest for itself.
interface IModel {
    /// @notice The model's name, padded with zeros on the right.
    function name() external view returns (bytes32);

    /// @notice The model's keys, fields and types, in the binary schema format.
    function schema() external view returns (bytes memory);

    /// @notice The width in bits of each field, with structs flattened. It is 0 for a string, bytes or an array.
    function layout() external view returns (uint16[] memory);

    /// @notice The number of fields, with structs flattened.
    function unpackedSize() external view returns (uint256);

    /// @notice The number of storage words that the fixed-size fields fill.
    function packedSize() external view returns (uint256);
}
