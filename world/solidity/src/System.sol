// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {NotWorld} from "./interfaces/Errors.sol";
import {IWorld} from "./interfaces/IWorld.sol";
import {Calls} from "./libraries/Calls.sol";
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
    function player() internal view returns (address) {
        (bool ok, bytes memory reply) =
            address(world()).staticcall(abi.encodeCall(IWorld.playerOf, (msg.sender, address(this))));
        if (ok) return address(uint160(Calls.wordAt(reply, 0)));
        if (reply.length != 0) Calls.bubble(reply);
        return msg.sender; // a world of version 1 lacks the function, and has no keys
    }
}
