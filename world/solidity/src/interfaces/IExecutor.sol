// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title Runs untrusted classes where they can do no harm
interface IExecutor {
    /// @notice The class reverted, tried to write, or used up its gas.
    error ClassFailed(address class);
    /// @notice The class answered with more than 16,384 bytes.
    error ReplyTooLarge(address class, uint256 size);
    /// @notice Only the Executor itself may do this.
    error NotExecutor(address caller, address executor);

    /// @notice Runs `class` on `data` in the Executor's own context, statically, with at most 1,000,000 gas.
    /// @dev Reverts with `InvalidClass` if `class` has no code, or with `ClassFailed` or `ReplyTooLarge`.
    /// @return reply What the class returned.
    function call(address class, bytes calldata data) external view returns (bytes memory reply);
}
