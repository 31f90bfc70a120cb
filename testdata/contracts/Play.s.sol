// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IERC7566} from "tatami/interfaces/IERC7566.sol";
import {IWorld} from "tatami/interfaces/IWorld.sol";

interface Vm {
    function startBroadcast() external;
    function stopBroadcast() external;
}

/// Writes a record of the example game, and joins a new room. Each step uses what forge's own EVM read or returned.
contract PlayScript {
    Vm private constant VM = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

    function run(IWorld world, address player) external {
        (uint32 x, uint32 y) = abi.decode(world.entity("Position", abi.encode(player)), (uint32, uint32));
        IERC7566 rooms = IERC7566(world.systemAddress("rooms"));
        VM.startBroadcast();
        world.setEntity("Position", abi.encode(player), abi.encode(x + 5, y + 7));
        rooms.joinRoom(rooms.createRoom());
        VM.stopBroadcast();
    }
}
