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
        Long_text.pushLabel_Kinds(world(), 0, 1, 2, 3, 4, 5, Hit_kind.none);
        Long_text.pushLabel_Kinds(world(), 0, 1, 2, 3, 4, 5, Hit_kind.Blunt);
        Hit_kind last = Long_text.getLabel_KindsAt(world(), 0, 1, 2, 3, 4, 5, 1);
        Long_text.setLabel_KindsAt(world(), 0, 1, 2, 3, 4, 5, 0, last);
        Long_text.popLabel_Kinds(world(), 0, 1, 2, 3, 4, 5);
    }
}

/// @title Does the same for a singleton, a tag and arrays
contract Shop is System {
    function configure() external {
        ConfigData memory config = Config.get(world());
        config.corners[1].y = -4;
        Config.set(world(), config);
        Config.setBoardAt(world(), 8, 3);
        Config.setFee(world(), Config.getBoard(world())[8]);
    }

    function toggle() external {
        if (Frozen.has(world(), msg.sender)) Frozen.del(world(), msg.sender);
        else Frozen.set(world(), msg.sender);
    }

    /// @notice Copies a bag, then moves its last item and its last page to the copy.
    function share(address to) external {
        Bag.set(world(), to, Bag.get(world(), msg.sender));
        Bag.pushItems(world(), to, Bag.popItems(world(), msg.sender));
        Bag.pushPages(world(), to, Bag.popPages(world(), msg.sender));
        Bag.setNamesAt(world(), to, 0, Bag.getNamesAt(world(), to, Bag.lengthNames(world(), to) - 1));
        Bag.setGridAt(world(), to, 0, Bag.getGridAt(world(), to, 1));
    }
}
