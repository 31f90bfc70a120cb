// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Rules} from "tatami/Rules.sol";
import {
    Config,
    ConfigData,
    Direction,
    Fighter,
    FighterData,
    Match,
    MatchData,
    Owed,
    Phase,
    Status
} from "../generated/Models.sol";
import {Board, SEATS} from "./Board.sol";

/// @title The rules of a room in which two to four players shove each other off a shrinking floor
/// @notice Players join and leave through Rooms. Each pays a fee for each match, and the last one standing gets them all.
contract Arena is Rules {
    uint8 private constant LEAPS = 2;
    uint256 private constant MAX_NAME_BYTES = 48;

    error NameTooLong();
    error RoomFull();
    error MatchUnderWay();
    error NoMatchUnderWay();
    error NotSeated();
    error AlreadyPaid();
    error NotTheFee(uint256 fee);
    error NotPaid();
    error TooFewPlayers();
    error NotYourTurn();
    error StillInTime(uint256 deadline);
    error OnlyThePlayerMayRedirect();
    error EtherRefused();

    /// @notice Sets the entry fee and the time for a turn. `tatami migrate` calls it once, as tatami.toml says.
    function init(uint256 fee, uint32 turnSeconds) external onlyWorld {
        Config.set(world(), ConfigData(fee, turnSeconds));
    }

    /// @notice Starts a match among all who have paid. Any of them may.
    function start(uint32 room) external {
        (MatchData memory game, FighterData[SEATS] memory fighters) = load(room);
        if (game.phase == Phase.Fighting) revert MatchUnderWay();
        if (fighters[seatOf(fighters, player())].status != Status.Ready) revert NotPaid();
        if (count(fighters, Status.Ready) < 2) revert TooFewPlayers();
        begin(room, game, fighters);
    }

    /// @notice Steps one mat, or leaps two. Whoever stands there is shoved.
    function move(uint32 room, Direction direction, bool leap) external {
        (MatchData memory game, FighterData[SEATS] memory fighters) = load(room);
        if (game.phase != Phase.Fighting) revert NoMatchUnderWay();
        if (fighters[game.turn].player != player()) revert NotYourTurn();
        game.mats = Board.move(game.mats, fighters, game.turn, direction, leap);
        advance(room, game, fighters);
    }

    /// @notice Puts out the player whose time is up. Anyone may, so no prize waits on someone who has gone.
    function timeOut(uint32 room) external {
        (MatchData memory game, FighterData[SEATS] memory fighters) = load(room);
        if (game.phase != Phase.Fighting) revert NoMatchUnderWay();
        if (block.timestamp <= game.deadline) revert StillInTime(game.deadline);
        fighters[game.turn].status = Status.TimedOut;
        advance(room, game, fighters);
    }

    /// @notice Pays for another match, which starts by itself once everyone in the room has paid.
    function rematch(uint32 room) external payable {
        (MatchData memory game, FighterData[SEATS] memory fighters) = load(room);
        uint8 seat = seatOf(fighters, player());
        if (msg.value != game.fee) revert NotTheFee(game.fee);
        enter(room, game, fighters[seat], seat);
        uint8 ready = count(fighters, Status.Ready);
        if (ready > 1 && ready + count(fighters, Status.Empty) == SEATS) begin(room, game, fighters);
    }

    /// @notice Sends what the player is owed. A play key can send it only to its player.
    function collect(address to) external {
        address account = player();
        if (to != account && msg.sender != account) revert OnlyThePlayerMayRedirect();
        uint256 amount = Owed.getAmount(world(), account);
        Owed.del(world(), account);
        (bool sent,) = to.call{value: amount}("");
        if (!sent) revert EtherRefused();
    }

    function _onCreate(uint256 room, address) internal override {
        MatchData memory game;
        (game.fee, game.mats) = (Config.getFee(world()), Board.ALL_MATS);
        game.turn = SEATS - 1; // so that seat 0 moves first
        Match.set(world(), uint32(room), game);
    }

    /// @dev The data of a join is the player's name.
    function _onJoinWith(uint256 room, uint256, address account, bool, bytes calldata name)
        internal
        override
        returns (uint256 fee)
    {
        if (name.length > MAX_NAME_BYTES) revert NameTooLong();
        (MatchData memory game, FighterData[SEATS] memory fighters) = load(uint32(room));
        if (count(fighters, Status.Empty) == 0) revert RoomFull();
        uint8 seat = seatOf(fighters, address(0));
        (fighters[seat].player, fighters[seat].name) = (account, string(name));
        enter(uint32(room), game, fighters[seat], seat);
        return game.fee;
    }

    /// @dev Whoever leaves before a match gets the fee back, and whoever leaves during one loses it.
    function _onLeave(uint256 roomId, uint256, address account, bool) internal override {
        uint32 room = uint32(roomId);
        (MatchData memory game, FighterData[SEATS] memory fighters) = load(room);
        uint8 seat = seatOf(fighters, account);
        Status was = fighters[seat].status;
        delete fighters[seat];
        Fighter.del(world(), room, seat);

        if (count(fighters, Status.Empty) == SEATS) rooms().closeRoom(room);
        if (was == Status.Ready) {
            pay(account, game.fee);
        } else if (game.phase == Phase.Fighting && (seat == game.turn || count(fighters, Status.Standing) == 1)) {
            advance(room, game, fighters);
        }
    }

    function _onClose(uint256 room, address) internal override {
        Match.del(world(), uint32(room));
    }

    /// @dev Puts a fighter who has paid on a fresh floor.
    function enter(uint32 room, MatchData memory game, FighterData memory fighter, uint8 seat) private {
        if (game.phase == Phase.Fighting) revert MatchUnderWay();
        if (fighter.status == Status.Ready) revert AlreadyPaid();
        (fighter.status, fighter.leaps) = (Status.Ready, LEAPS);
        (fighter.x, fighter.y) = Board.corner(seat);
        (game.phase, game.mats) = (Phase.Waiting, Board.ALL_MATS);
        Fighter.set(world(), room, seat, fighter);
        Match.set(world(), room, game);
    }

    function begin(uint32 room, MatchData memory game, FighterData[SEATS] memory fighters) private {
        (game.phase, game.prize) = (Phase.Fighting, game.fee * count(fighters, Status.Ready));
        for (uint8 seat; seat < SEATS; ++seat) {
            Status status = fighters[seat].status;
            if (status != Status.Empty) {
                fighters[seat].status = status == Status.Ready ? Status.Standing : Status.Resting;
            }
        }
        advance(room, game, fighters);
    }

    /// @dev Passes the turn to the next fighter who can move, or ends the match if one is left. Then saves.
    function advance(uint32 room, MatchData memory game, FighterData[SEATS] memory fighters) private {
        while (true) {
            game.turn = (game.turn + 1) % SEATS;
            FighterData memory next = fighters[game.turn];
            if (next.status != Status.Standing) continue;
            if (count(fighters, Status.Standing) == 1) {
                (game.phase, game.winner) = (Phase.Over, next.player);
                next.wins++;
                break;
            }
            if (Board.canMove(game.mats, next)) break;
            next.status = Status.Trapped;
        }
        game.deadline = uint40(block.timestamp + Config.getTurnSeconds(world()));

        Match.set(world(), room, game);
        for (uint8 seat; seat < SEATS; ++seat) {
            if (fighters[seat].status != Status.Empty) Fighter.set(world(), room, seat, fighters[seat]);
        }
        if (game.phase == Phase.Over) pay(game.winner, game.prize);
    }

    /// @dev `send` gives the receiver too little gas to call back, and does not revert, so a player who refuses ether
    /// holds nobody up. They can `collect` it later.
    function pay(address account, uint256 amount) private {
        if (!payable(account).send(amount)) {
            Owed.setAmount(world(), account, Owed.getAmount(world(), account) + amount);
        }
    }

    function load(uint32 room) private view returns (MatchData memory game, FighterData[SEATS] memory fighters) {
        game = Match.get(world(), room);
        for (uint8 seat; seat < SEATS; ++seat) {
            fighters[seat] = Fighter.get(world(), room, seat);
        }
    }

    function seatOf(FighterData[SEATS] memory fighters, address account) private pure returns (uint8) {
        for (uint8 seat; seat < SEATS; ++seat) {
            if (fighters[seat].player == account) return seat;
        }
        revert NotSeated();
    }

    function count(FighterData[SEATS] memory fighters, Status status) private pure returns (uint8 total) {
        for (uint8 seat; seat < SEATS; ++seat) {
            if (fighters[seat].status == status) total++;
        }
    }
}
