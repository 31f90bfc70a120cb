// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Test} from "tatami/Test.sol";
import {Direction, Moves, Position, Vec2} from "../generated/Models.sol";
import {spawnTestWorld, TestWorld} from "../generated/TestWorld.sol";

contract ActionsTest is Test {
    TestWorld game;
    address alice = makeAddr("alice");

    function setUp() public {
        game = spawnTestWorld();
    }

    function testMoveStepsOneSquare() public {
        vm.startPrank(alice);
        game.actions.spawn();
        game.actions.move(Direction.Right);

        Vec2 memory vec = Position.getVec(game.world, alice);
        assertEq(vec.x, 11);
        assertEq(vec.y, 10);
        assertEq(Moves.getRemaining(game.world, alice), 9);
    }

    function testMoveNeedsMoves() public {
        vm.expectRevert("no moves left");
        vm.prank(alice);
        game.actions.move(Direction.Right);
    }

    function testMoveStopsAtTheEdge() public {
        // The test owns the world, so it can write any model.
        Moves.setRemaining(game.world, alice, 1);

        vm.expectRevert("off the edge");
        vm.prank(alice);
        game.actions.move(Direction.Left);
    }
}
