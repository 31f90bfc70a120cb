// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {WrongFee} from "tatami/interfaces/IRules.sol";
import {Test} from "tatami/Test.sol";
import {Config, Direction, Fighter, FighterData, Match, MatchData, Owed, Phase, Status} from "../generated/Models.sol";
import {spawnTestWorld, TestWorld} from "../generated/TestWorld.sol";
import {Arena} from "../src/Arena.sol";
import {Board} from "../src/Board.sol";

interface Signing {
    function sign(uint256 key, bytes32 digest) external pure returns (uint8 v, bytes32 r, bytes32 s);
}

contract RefusesEther {}

/// @dev Each test begins with Alice at 1, 1 and Bob at 5, 5, in a match that has not started.
contract ArenaTest is Test {
    uint256 constant PURSE = 1000 ether;
    TestWorld game;
    uint256 fee;
    uint32 room;
    address alice = funded(makeAddr("alice"));
    address bob = funded(makeAddr("bob"));
    address carol = funded(makeAddr("carol"));
    address dave = funded(makeAddr("dave"));
    address miser = funded(address(new RefusesEther()));

    function setUp() public {
        game = spawnTestWorld();
        fee = Config.getFee(game.world);
        room = uint32(game.rooms.createRoomWithRules(address(game.arena)));
        join(alice);
        join(bob);
    }

    function testJoiningTakesTheFeeAShortNameAndOneOfFourSeats() public {
        vm.expectRevert(abi.encodeWithSelector(WrongFee.selector, fee, 0));
        game.rooms.joinRoom(room);
        vm.expectRevert(Arena.NameTooLong.selector);
        game.rooms.joinRoomWith{value: fee}(room, new bytes(49));
        join(carol);
        join(dave);
        vm.expectRevert(Arena.RoomFull.selector);
        join(miser);
    }

    function testAMatchNeedsTwoPlayersAndThenAdmitsNobody() public {
        leave(bob);
        vm.expectRevert(Arena.TooFewPlayers.selector);
        start(alice);
        join(bob);
        vm.expectRevert(Arena.NotSeated.selector);
        start(carol);
        start(bob);
        vm.expectRevert(Arena.MatchUnderWay.selector);
        join(carol);
    }

    function testPlayersMoveInTurnAndTheMatBehindThemFalls() public {
        start(alice);
        vm.expectRevert(Arena.NotYourTurn.selector);
        step(bob, Direction.Up);
        step(alice, Direction.Right);
        assertEq(fighter(0).x, 2);
        step(bob, Direction.Right);
        vm.expectRevert(Board.NoMatThere.selector);
        step(alice, Direction.Left);

        leap(alice, Direction.Left); // over the hole
        assertEq(fighter(0).x, 0);
        vm.expectRevert(Board.NoMatThere.selector);
        step(bob, Direction.Right); // beyond the edge
        step(bob, Direction.Up);
        leap(alice, Direction.Down);
        step(bob, Direction.Up);
        vm.expectRevert(Board.NoLeapsLeft.selector);
        leap(alice, Direction.Down);
    }

    function testAShoveIntoAHoleWinsThePrize() public {
        start(alice);
        leap(alice, Direction.Down);
        leap(bob, Direction.Up);
        step(alice, Direction.Right);
        step(bob, Direction.Left);
        leap(alice, Direction.Right);
        assertTrue(fighter(1).status == Status.Shoved);
        assertEq(state().winner, alice);
        assertEq(alice.balance, PURSE + fee);
        vm.expectRevert(Arena.NoMatchUnderWay.selector);
        step(alice, Direction.Up);
    }

    function testAShovePushesAWholeRow() public {
        join(carol);
        start(alice);
        place(0, 4, 0);
        place(1, 5, 0);
        place(2, 6, 0);
        step(alice, Direction.Right);
        assertEq(fighter(1).x, 6);
        assertTrue(fighter(2).status == Status.Shoved);
        assertTrue(state().phase == Phase.Fighting);
    }

    function testAPlayerWithNoMoveIsOut() public {
        start(alice);
        Match.setMats(game.world, room, 1 << 8 | 1 << 9 | 1 << 40); // Alice's mat, the next, and Bob's
        step(alice, Direction.Right);
        assertTrue(fighter(1).status == Status.Trapped);
        assertEq(state().winner, alice);
    }

    function testAnyoneCanTimeOutASilentPlayer() public {
        join(carol);
        start(alice);
        vm.warp(state().deadline);
        vm.expectPartialRevert(Arena.StillInTime.selector);
        game.arena.timeOut(room);
        timeOut();
        vm.expectPartialRevert(Arena.StillInTime.selector); // Bob has a whole turn
        game.arena.timeOut(room);
        timeOut();
        assertEq(carol.balance, PURSE + 2 * fee);
    }

    function testLeavingBeforeAMatchRefundsAndTheLastToLeaveClosesTheRoom() public {
        leave(alice);
        leave(bob);
        assertEq(alice.balance + bob.balance, 2 * PURSE);
        assertTrue(game.rooms.getRoom(room).closed);
        assertFalse(Match.has(game.world, room));
    }

    function testLeavingAMatchLosesIt() public {
        join(carol);
        start(alice);
        leave(alice);
        assertEq(state().turn, 1);
        leave(carol);
        leave(bob); // who has won, and is not paid again
        assertEq(bob.balance, PURSE + 2 * fee);
    }

    function testARematchStartsOnceAllHavePaidAndTheLoserBegins() public {
        start(alice);
        timeOut();
        vm.expectPartialRevert(Arena.NotTheFee.selector);
        vm.prank(bob);
        game.arena.rematch(room);
        rematch(bob);
        vm.expectRevert(Arena.AlreadyPaid.selector);
        rematch(bob);
        rematch(alice);
        assertTrue(state().phase == Phase.Fighting);
        assertEq(state().turn, 0);
        assertEq(fighter(1).wins, 1);
    }

    function testARematchNeedNotWaitForEveryone() public {
        join(carol);
        start(alice);
        timeOut();
        timeOut();
        rematch(alice);
        rematch(bob);
        vm.expectRevert(Arena.NotPaid.selector);
        start(carol);
        start(bob);
        assertTrue(fighter(2).status == Status.Resting);
        assertEq(state().prize, 2 * fee);
    }

    function testAWinnerWhoRefusesEtherBlocksNobodyAndCollectsOnce() public {
        leave(bob);
        join(miser);
        start(alice);
        leave(alice);
        assertEq(state().winner, miser);

        vm.startPrank(miser);
        vm.expectRevert(Arena.EtherRefused.selector);
        game.arena.collect(miser);
        game.arena.collect(dave);
        game.arena.collect(dave);
        assertEq(dave.balance, PURSE + 2 * fee);
    }

    function testAPlayKeyPlaysButItsPlayerIsPaid() public {
        address key = grantPlayKey(bob);
        start(key);
        step(alice, Direction.Up);
        step(key, Direction.Up);
        timeOut();
        assertEq(bob.balance, PURSE + fee);
        assertEq(key.balance, 0);

        vm.expectRevert(Arena.OnlyThePlayerMayRedirect.selector);
        vm.prank(key);
        game.arena.collect(key);
    }

    /// @dev Five players try things at random, and many are refused. Then all leave.
    function testNoEtherIsStuckOrPaidTwice() public {
        address[5] memory players = [alice, bob, carol, dave, miser];
        for (uint256 i; i < 300; ++i) {
            uint256 dice = uint256(keccak256(abi.encode(i)));
            try this.attempt(players[dice % 5], (dice >> 8) % 16) {} catch {}
            uint256 due = Owed.getAmount(game.world, miser) + (state().phase == Phase.Fighting ? state().prize : 0);
            for (uint8 seat; seat < 4; ++seat) {
                if (Fighter.getStatus(game.world, room, seat) == Status.Ready) due += fee;
            }
            assertEq(address(game.arena).balance, due);
            if (!Match.has(game.world, room)) room = uint32(game.rooms.createRoomWithRules(address(game.arena)));
        }
        for (uint256 i; i < 5; ++i) {
            if (game.rooms.hasMember(room, players[i])) leave(players[i]);
        }
        assertTrue(Owed.has(game.world, miser));
        vm.prank(miser);
        game.arena.collect(dave);
        assertEq(address(game.arena).balance, 0);
    }

    function attempt(address who, uint256 action) external {
        if (action < 3) join(who);
        else if (action < 5) leave(who);
        else if (action < 7) start(who);
        else if (action < 10) rematch(who);
        else if (action < 12) timeOut();
        else step(fighter(state().turn).player, Direction(action - 12));
    }

    function join(address who) private {
        vm.prank(who);
        game.rooms.joinRoomWith{value: fee}(room, "name");
    }

    function leave(address who) private {
        vm.prank(who);
        game.rooms.leaveRoom(room);
    }

    function start(address who) private {
        vm.prank(who);
        game.arena.start(room);
    }

    function rematch(address who) private {
        vm.prank(who);
        game.arena.rematch{value: fee}(room);
    }

    function step(address who, Direction direction) private {
        vm.prank(who);
        game.arena.move(room, direction, false);
    }

    function leap(address who, Direction direction) private {
        vm.prank(who);
        game.arena.move(room, direction, true);
    }

    function timeOut() private {
        vm.warp(state().deadline + 1);
        game.arena.timeOut(room);
    }

    /// @dev The test owns the world, so it can write any model.
    function place(uint8 seat, int8 x, int8 y) private {
        Fighter.setX(game.world, room, seat, x);
        Fighter.setY(game.world, room, seat, y);
    }

    function grantPlayKey(address who) private returns (address key) {
        address[] memory systems = new address[](1);
        systems[0] = address(game.arena);
        uint256 expires = block.timestamp + 1 days;
        bytes32 kind = keccak256("EIP712Domain(string name,uint256 chainId,address verifyingContract)");
        bytes32 domain = keccak256(abi.encode(kind, keccak256("Tatami"), block.chainid, game.world));
        kind = keccak256("PlayKey(address player,uint256 expires,address[] systems,uint256 nonce)");
        bytes32 terms = keccak256(abi.encode(kind, who, expires, keccak256(abi.encodePacked(systems)), 0));
        (uint8 v, bytes32 r, bytes32 s) =
            Signing(address(vm)).sign(1, keccak256(bytes.concat(hex"1901", domain, terms)));
        key = vm.addr(1);
        vm.prank(who);
        game.world.grantPlayKey(key, expires, systems, abi.encodePacked(r, s, v));
    }

    function funded(address account) private returns (address) {
        vm.deal(account, PURSE);
        return account;
    }

    function state() private view returns (MatchData memory) {
        return Match.get(game.world, room);
    }

    function fighter(uint8 seat) private view returns (FighterData memory) {
        return Fighter.get(game.world, room, seat);
    }
}
