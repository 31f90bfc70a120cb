// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {System} from "tatami/System.sol";
import "../generated/Models.sol";

/// @title Passes values through the generated libraries
contract Store is System {
    function put(HeroKey memory k, HeroData memory data) external {
        Hero.set(world(), k.id, k.home, k.key, data);
    }

    function read(HeroKey memory k) external view returns (HeroData memory) {
        return Hero.get(world(), k.id, k.home, k.key);
    }

    /// @notice Copies three fields one by one, then clears one of the original's.
    function inherit(HeroKey memory k, uint256 heir) external {
        Hero.setGold(world(), heir, k.home, k.key, Hero.getGold(world(), k.id, k.home, k.key));
        Hero.setLabel(world(), heir, k.home, k.key, Hero.getLabel(world(), k.id, k.home, k.key));
        Hero.setValue(world(), heir, k.home, k.key, Hero.getValue(world(), k.id, k.home, k.key));
        Hero.delLabel(world(), k.id, k.home, k.key);
    }

    function removeFirst() external {
        (HeroKey[] memory keys,) = Hero.list(world(), 0, 1);
        Hero.del(world(), keys[0].id, keys[0].home, keys[0].key);
    }

    function widen() external {
        WideKey memory key;
        key.k13 = 13;
        WideData memory wide = Wide.get(world(), key);
        wide.r7.c7 = 77;
        Wide.set(world(), key, wide);
        Wide.setR0(world(), key, Wide.getR7(world(), key));
    }

    function lengthen() external {
        Long_textData memory long = Long_text.get(world(), 0, 1, 2, 3, 4, 5);
        long.label.text = "last";
        long.r6.c7 = 67;
        Long_text.set(world(), 0, 1, 2, 3, 4, 5, long);
        Long_text.setR0(world(), 0, 1, 2, 3, 4, 5, Long_text.getR6(world(), 0, 1, 2, 3, 4, 5));
        Long_text.delR6(world(), 0, 1, 2, 3, 4, 5);
    }
}
