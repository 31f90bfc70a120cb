// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Test} from "tatami/Test.sol";
import {Guarded} from "../generated/Guarded.sol";
import {Config, Move} from "../generated/Models.sol";
import {spawnTestWorld, TestWorld} from "../generated/TestWorld.sol";

contract TournamentTest is Test {
    TestWorld game;
    address alice = makeAddr("alice");

    function setUp() public {
        game = spawnTestWorld();
        vm.deal(alice, 1 ether);
    }

    function testTheSetUpRanOnce() public {
        assertEq(Config.getEntryFee(game.world), 0.01 ether);
        assertEq(Config.getTreasury(game.world), address(this));
        assertEq(game.gold.name(), "Gold");
        vm.expectRevert();
        game.lobby.init(0, alice);
    }

    function testAWinnerGetsATrophy() public {
        vm.startPrank(alice);
        game.lobby.enter{value: 0.01 ether}();
        game.gold.approve(address(game.arena), 10);
        game.arena.fight(Move.Paper);
        assertEq(game.gold.balanceOf(alice), 90);
        assertEq(game.trophy.ownerOf(1), alice);
    }

    function testOnlyTheArenaAwards() public {
        vm.expectRevert(abi.encodeWithSelector(Guarded.CallerNotAllowed.selector, address(game.lobby)));
        vm.prank(address(game.lobby));
        game.prizes.award(alice);
    }

    function testASecondWorldHasItsOwnTokens() public {
        assertTrue(spawnTestWorld().gold != game.gold);
    }
}
