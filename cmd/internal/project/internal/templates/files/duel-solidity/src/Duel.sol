// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Rules} from "tatami/Rules.sol";
import {Action, Fighter, Match, MatchData, Phase} from "../generated/Models.sol";

/// @title The rules of a room in which two players attack or heal in turn
/// @notice A message is one uint8, an Action. The ids of rooms fit in 32 bits.
contract Duel is Rules {
    uint8 private constant FULL_HEALTH = 100;
    uint8 private constant DAMAGE = 25;
    uint8 private constant HEALING = 10;
    uint256 private constant TIMEOUT = 5 minutes;
    /// @dev uint8, as ERC-7566 numbers the types.
    uint8 private constant UINT8 = 33;

    error RoomFull();
    error NotFighting(Phase phase);
    error NotYourTurn();
    error NotAnAction();
    error NotWaiting();
    error StillInTime(uint256 deadline);

    /// @notice Wins the match for the player who has waited five minutes for the other's move.
    function claimTimeout(uint32 room) external {
        uint8 silent = fighting(room).turn;
        // The turn began when the waiting player last acted.
        (address waiting, uint256 since) = rooms().getMember(room, 1 - silent);
        if (player() != waiting) revert NotWaiting();
        if (block.timestamp <= since + TIMEOUT) revert StillInTime(since + TIMEOUT);
        rooms().removeMember(room, silent);
    }

    function _onJoin(uint256 room, uint256 member, address) internal override {
        if (member > 1) revert RoomFull();
        Fighter.setHealth(world(), uint32(room), uint8(member), FULL_HEALTH);
        if (member == 1) Match.setPhase(world(), uint32(room), Phase.Fighting);
    }

    function _onMessage(uint256 roomId, uint256 id, uint256 from) internal override {
        uint32 room = uint32(roomId);
        uint8 self = fighting(room).turn;
        uint8 other = 1 - self;
        if (from != self) revert NotYourTurn();

        if (actionOf(room, id) == Action.Heal) {
            uint8 health = Fighter.getHealth(world(), room, self) + HEALING;
            Fighter.setHealth(world(), room, self, health > FULL_HEALTH ? FULL_HEALTH : health);
        } else {
            uint8 health = Fighter.getHealth(world(), room, other);
            Fighter.setHealth(world(), room, other, health > DAMAGE ? health - DAMAGE : 0);
            if (health <= DAMAGE) return finish(room, self);
        }
        Match.setTurn(world(), room, other);
    }

    /// @dev Whoever leaves a fight, or is removed from it, loses. A room whose first player gave up waiting closes.
    function _onLeave(uint256 room, uint256 member, address, bool) internal override {
        if (Match.getPhase(world(), uint32(room)) == Phase.Fighting) finish(uint32(room), 1 - uint8(member));
        else rooms().closeRoom(room);
    }

    function fighting(uint32 room) private view returns (MatchData memory state) {
        state = Match.get(world(), room);
        if (state.phase != Phase.Fighting) revert NotFighting(state.phase);
    }

    function actionOf(uint32 room, uint256 id) private view returns (Action) {
        (bytes memory message, uint8[] memory types,,) = rooms().getMessage(room, id);
        if (types.length != 1 || types[0] != UINT8 || message.length != 32) revert NotAnAction();
        uint256 action = abi.decode(message, (uint256));
        if (action > uint256(type(Action).max)) revert NotAnAction();
        return Action(action);
    }

    function finish(uint32 room, uint8 winner) private {
        (address account,) = rooms().getMember(room, winner);
        Match.setPhase(world(), room, Phase.Over);
        Match.setWinner(world(), room, account);
        rooms().closeRoom(room);
    }
}
