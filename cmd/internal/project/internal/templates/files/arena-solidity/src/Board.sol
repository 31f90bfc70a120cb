// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Direction, FighterData, Status} from "../generated/Models.sol";

uint8 constant SEATS = 4;

/// @title The floor of 7 by 7 mats, and how fighters move on it
/// @notice It works on copies in memory, which Arena saves. client/Board.tsx has the same geometry.
library Board {
    int8 internal constant SIZE = 7;
    uint64 internal constant ALL_MATS = 2 ** 49 - 1;

    error NoMatThere();
    error NoLeapsLeft();

    /// @notice Seats 0 and 1 start in opposite corners, one mat from the edges, and so do 2 and 3.
    function corner(uint8 seat) internal pure returns (int8 x, int8 y) {
        x = seat == 0 || seat == 3 ? int8(1) : SIZE - 2;
        y = seat == 0 || seat == 2 ? int8(1) : SIZE - 2;
    }

    /// @notice Moves a fighter one mat, or two with a leap, and returns the floor without the mat that they left.
    function move(uint64 mats, FighterData[SEATS] memory fighters, uint8 seat, Direction direction, bool leap)
        internal
        pure
        returns (uint64)
    {
        FighterData memory self = fighters[seat];
        (int8 dx, int8 dy) = offset(direction);
        int8 reach = leap ? int8(2) : int8(1);
        (int8 x, int8 y) = (self.x + dx * reach, self.y + dy * reach);
        if (mats & bit(x, y) == 0) revert NoMatThere();
        if (leap) {
            if (self.leaps == 0) revert NoLeapsLeft();
            self.leaps--;
        }
        shove(mats, fighters, x, y, dx, dy);
        mats &= ~bit(self.x, self.y);
        (self.x, self.y) = (x, y);
        return mats;
    }

    function canMove(uint64 mats, FighterData memory self) internal pure returns (bool) {
        return mats & around(self.x, self.y, 1) != 0 || (self.leaps > 0 && mats & around(self.x, self.y, 2) != 0);
    }

    /// @dev Pushes whoever stands at x, y one mat on, and so whoever stands behind them.
    function shove(uint64 mats, FighterData[SEATS] memory fighters, int8 x, int8 y, int8 dx, int8 dy) private pure {
        for (uint8 seat; seat < SEATS; ++seat) {
            FighterData memory other = fighters[seat];
            if (other.status != Status.Standing || other.x != x || other.y != y) continue;
            shove(mats, fighters, x + dx, y + dy, dx, dy);
            (other.x, other.y) = (x + dx, y + dy);
            if (mats & bit(other.x, other.y) == 0) other.status = Status.Shoved;
        }
    }

    function offset(Direction direction) private pure returns (int8 dx, int8 dy) {
        if (direction == Direction.Up) return (0, -1);
        if (direction == Direction.Right) return (1, 0);
        if (direction == Direction.Down) return (0, 1);
        return (-1, 0);
    }

    function around(int8 x, int8 y, int8 reach) private pure returns (uint64) {
        return bit(x, y - reach) | bit(x + reach, y) | bit(x, y + reach) | bit(x - reach, y);
    }

    /// @dev Zero for a place beyond the edge.
    function bit(int8 x, int8 y) private pure returns (uint64) {
        if (x < 0 || x >= SIZE || y < 0 || y >= SIZE) return 0;
        return uint64(1) << uint8(y * SIZE + x);
    }
}
