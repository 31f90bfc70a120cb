// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";
import {emitWon} from "../generated/Events.sol";
import {Entrant, Move, Prize} from "../generated/Models.sol";
import {Contracts, Systems} from "../generated/Systems.sol";

contract Arena is System {
    function fight(Move move) external {
        address account = player();
        require(Entrant.getEntered(world(), account), "enter first");
        require(Contracts.gold(world()).transferFrom(account, address(this), 10), "no stake");
        if (move != Move.Paper) return;

        Entrant.setWins(world(), account, Entrant.getWins(world(), account) + 1);
        uint256 trophy = Systems.prizes(world()).award(account);
        emitWon(world(), account, move, Prize(trophy, "Champion"));
    }
}
