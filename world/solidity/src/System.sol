// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {MalformedReply, NotWorld} from "./interfaces/Errors.sol";
import {IWorld} from "./interfaces/IWorld.sol";
import {Proxy} from "./libraries/Proxy.sol";

/// @title What a game's systems inherit
/// @dev A system runs behind a Base, so a constructor cannot set its storage, and the external functions `world()`
/// and `upgrade(address)` are taken. `msg.sender` is the player or their play key, and the world sees the system as
/// its caller.
abstract contract System {
    /// @notice For a system's `init`, which the world calls once, in place of a constructor.
    modifier onlyWorld() {
        if (msg.sender != Proxy.world()) revert NotWorld(msg.sender, address(this));
        _;
    }

    /// @notice The world that deployed this system.
    function world() internal view returns (IWorld) {
        return IWorld(Proxy.world());
    }

    /// @notice The player behind the caller: `msg.sender`, unless that is a play key. Each use calls the world.
    /// @dev Reverts for a key that has ended, or that may not use this system.
    function player() internal view returns (address account) {
        (address to, bytes4 playerOf, bytes4 malformed) = (Proxy.world(), IWorld.playerOf.selector, MalformedReply.selector);
        // Every move pays for this call to `playerOf`, so it is in assembly, which costs less gas.
        assembly ("memory-safe") {
            let input := mload(64)
            mstore(input, playerOf)
            mstore(add(input, 4), caller())
            mstore(add(input, 36), address())
            switch staticcall(gas(), to, input, 68, 0, 32)
            case 0 {
                if returndatasize() {
                    returndatacopy(input, 0, returndatasize())
                    revert(input, returndatasize())
                }
                account := caller() // a world of version 1 lacks the function, and has no keys
            }
            default {
                if lt(returndatasize(), 32) {
                    mstore(0, malformed)
                    revert(0, 4)
                }
                account := shr(96, shl(96, mload(0)))
            }
        }
    }
}
