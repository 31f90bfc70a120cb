// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "./interfaces/IWorld.sol";
import {Calls} from "./libraries/Calls.sol";
import {System} from "./System.sol";

/// @title The class of a system that is no longer in the game
/// @notice The system keeps its address, storage and ether, so a later upgrade brings it back.
contract Retired is System {
    /// @notice The system takes no calls until an owner upgrades it.
    error SystemRetired(address system);

    /// @notice Sends all the system's ether to `to`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the system or the world.
    function sweep(address to) external {
        bytes32 resource = bytes32(uint256(uint160(address(this))));
        if (!world().isOwner(resource, msg.sender) && !world().isOwner(0, msg.sender)) {
            revert IWorld.Unauthorized(msg.sender, "owner", resource);
        }
        (bool ok, bytes memory reply) = to.call{value: address(this).balance}("");
        if (!ok) Calls.bubble(reply);
    }

    /// @notice Refuses every other call, and all ether.
    fallback() external payable {
        revert SystemRetired(address(this));
    }
}
