// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Probe} from "./Probe.sol";

interface Vm {
    function startBroadcast() external;
    function stopBroadcast() external;
}

/// Reads a contract that is already on chain, then deploys with CREATE and CREATE2 and calls both.
contract ProbeScript {
    Vm private constant VM = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

    function run(Probe existing) external {
        uint256 start = existing.count();
        VM.startBroadcast();
        new Probe(start).add(1);
        new Probe{salt: bytes20(address(existing))}(start).add(2);
        VM.stopBroadcast();
    }
}
