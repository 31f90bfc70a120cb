// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IWorld} from "./interfaces/IWorld.sol";
import {Proxy} from "./libraries/Proxy.sol";

/// @title What a game's systems inherit
/// @dev A system runs behind a Base, so a constructor cannot set its storage, and the external functions `world()`
/// and `upgrade(address)` are taken. `msg.sender` is the player, and the world sees the system as its caller.
abstract contract System {
    /// @notice The world that deployed this system.
    function world() internal view returns (IWorld) {
        return IWorld(Proxy.world());
    }
}
