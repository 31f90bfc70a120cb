// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {InvalidClass} from "./interfaces/Errors.sol";
import {IExecutor} from "./interfaces/IExecutor.sol";
import {Calls} from "./libraries/Calls.sol";

/// @title Runs model classes for a world, away from the world's storage
contract Executor is IExecutor {
    uint256 private constant CLASS_GAS = 1_000_000;
    uint256 private constant MAX_REPLY = 16_384;

    /// @inheritdoc IExecutor
    /// @dev It calls itself statically first, or a class could act as the Executor, or destroy it before Cancun.
    function call(address class, bytes calldata data) external view returns (bytes memory reply) {
        return Calls.unwrap(Calls.read(address(this), abi.encodeCall(this.delegate, (class, data))));
    }

    /// @notice The second half of `call`. Only the Executor may call it.
    function delegate(address class, bytes calldata data) external returns (bytes memory reply) {
        if (msg.sender != address(this)) revert NotExecutor(msg.sender, address(this));
        if (class.code.length == 0) revert InvalidClass(class);
        bytes memory input = data;
        bool ok;
        uint256 size;
        assembly ("memory-safe") {
            ok := delegatecall(CLASS_GAS, class, add(input, 32), mload(input), 0, 0)
            size := returndatasize()
        }
        if (!ok) revert ClassFailed(class);
        if (size > MAX_REPLY) revert ReplyTooLarge(class, size);
        reply = new bytes(size);
        assembly ("memory-safe") {
            returndatacopy(add(reply, 32), 0, size)
        }
    }
}
