// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";
import {emitEntered} from "../generated/Events.sol";
import {Config, ConfigData, Entrant} from "../generated/Models.sol";
import {Contracts} from "../generated/Systems.sol";

contract Lobby is System {
    function init(uint256 fee, address treasury) external onlyWorld {
        Config.set(world(), ConfigData(fee, treasury));
    }

    function enter() external payable {
        require(msg.value == Config.getEntryFee(world()), "wrong fee");
        Entrant.setEntered(world(), player(), true);
        Contracts.gold(world()).mint(player(), 100);
        emitEntered(world(), player(), msg.value);
    }

    function withdraw() external {
        (bool sent,) = Config.getTreasury(world()).call{value: address(this).balance}("");
        require(sent, "the treasury takes no ether");
    }
}
