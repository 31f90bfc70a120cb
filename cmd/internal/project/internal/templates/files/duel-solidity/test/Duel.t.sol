// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IRooms} from "tatami/interfaces/IRooms.sol";
import {Test} from "tatami/Test.sol";
import {Action, Fighter, Match} from "../generated/Models.sol";
import {spawnTestWorld, TestWorld} from "../generated/TestWorld.sol";
import {Duel} from "../src/Duel.sol";

contract DuelTest is Test {
    TestWorld game;
    uint32 room;
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");

    function setUp() public {
        game = spawnTestWorld();
        room = uint32(game.rooms.createRoomWithRules(address(game.duel)));
        join(alice);
        join(bob);
    }

    function testJoiningGivesFullHealth() public view {
        assertEq(health(0), 100);
        assertEq(health(1), 100);
    }

    function testAThirdCannotJoin() public {
        vm.expectRevert(Duel.RoomFull.selector);
        game.rooms.joinRoom(room);
    }

    function testPlayersAttackAndHealInTurn() public {
        act(alice, Action.Attack);
        assertEq(health(1), 75);

        vm.expectRevert(Duel.NotYourTurn.selector);
        act(alice, Action.Attack);

        act(bob, Action.Heal);
        assertEq(health(1), 85);
        act(alice, Action.Heal);
        assertEq(health(0), 100);
    }

    function testTheLastOneStandingWins() public {
        for (uint256 i; i < 3; ++i) {
            act(alice, Action.Attack);
            act(bob, Action.Attack);
        }
        act(alice, Action.Attack);
        assertEq(Match.getWinner(game.world, room), alice);

        vm.expectRevert(abi.encodeWithSelector(IRooms.RoomIsClosed.selector, room));
        act(bob, Action.Heal);
    }

    function testASilentPlayerLoses() public {
        vm.warp(block.timestamp + 5 minutes);
        vm.startPrank(bob);
        vm.expectPartialRevert(Duel.StillInTime.selector);
        game.duel.claimTimeout(room);

        vm.warp(block.timestamp + 1);
        game.duel.claimTimeout(room);
        assertEq(Match.getWinner(game.world, room), bob);
    }

    function testWhoeverLeavesLoses() public {
        vm.prank(bob);
        game.rooms.leaveRoom(room);
        assertEq(Match.getWinner(game.world, room), alice);
        assertTrue(game.rooms.getRoom(room).closed);
    }

    function join(address player) private {
        vm.prank(player);
        game.rooms.joinRoom(room);
    }

    function act(address player, Action action) private {
        uint8[] memory types = new uint8[](1);
        types[0] = 33; // uint8
        vm.prank(player);
        game.rooms.sendMessage(room, new uint256[](0), abi.encode(action), types);
    }

    function health(uint8 member) private view returns (uint256) {
        return Fighter.getHealth(game.world, room, member);
    }
}
