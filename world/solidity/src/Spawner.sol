// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IBase} from "./interfaces/IBase.sol";
import {IWorld} from "./interfaces/IWorld.sol";
import {Proxy} from "./libraries/Proxy.sol";

/// @title Creates worlds, each whole in one transaction
/// @notice A world's address depends on the Spawner, the deployer and the name, and not on the classes.
contract Spawner {
    /// @notice The Base class of the world that is being created. Its creation code asks for it.
    address public base;

    /// @notice Creates a world that the caller owns. Anyone may call it.
    /// @dev Reverts with `ContractExists` if the caller has a world of this name, or as `IWorld.initialize` does.
    /// @param name The world's name.
    /// @param baseClass The Base whose code the world and its systems get a copy of.
    /// @param worldClass The class that the world runs.
    /// @param executor The Executor that runs its model classes.
    function spawn(bytes32 name, address baseClass, address worldClass, address executor)
        external
        returns (address world)
    {
        base = baseClass;
        world = Proxy.create(msg.sender, name);
        delete base;
        IBase(world).upgrade(worldClass);
        IWorld(world).initialize(msg.sender, name, executor, baseClass);
    }

    /// @notice The address that `spawn` gives, or gave, a deployer's world.
    function worldAddress(address deployer, bytes32 name) external view returns (address) {
        return Proxy.addressOf(deployer, name);
    }
}
