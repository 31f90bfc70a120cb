// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";
import {emitHero_hit, emitTick} from "../generated/Events.sol";
import {HeroData, HeroKey} from "../generated/Models.sol";

/// @title Emits the widest event, and the narrowest
contract Crier is System {
    function announce(HeroKey memory k, HeroData memory data) external {
        emitHero_hit(world(), k.id, k.key, data.class, data.label, data.odd, data.levels, data.data, "wide");
        emitTick(world());
    }
}
