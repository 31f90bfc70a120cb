// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {InvalidClass, NotWorld} from "./interfaces/Errors.sol";
import {IBase} from "./interfaces/IBase.sol";
import {Proxy} from "./libraries/Proxy.sol";

/// @title The code at the address of every system and every world
/// @dev Each is a copy, made by `Proxy.create`. The original has no world, so nobody can give it a class.
contract Base is IBase {
    /// @inheritdoc IBase
    function world() external view returns (address) {
        return Proxy.world();
    }

    /// @inheritdoc IBase
    function upgrade(address class) external {
        if (msg.sender != Proxy.world()) revert NotWorld(msg.sender, address(this));
        Proxy.requireClass(class);
        Proxy.setClass(class);
        emit Upgraded(class);
    }

    /// @notice Runs the class, with this contract's storage.
    fallback() external payable {
        address class = Proxy.class();
        if (class.code.length == 0) revert InvalidClass(class); // a call to no code would succeed
        assembly {
            calldatacopy(0, 0, calldatasize())
            let ok := delegatecall(gas(), class, 0, calldatasize(), 0, 0)
            returndatacopy(0, 0, returndatasize())
            if ok { return(0, returndatasize()) }
            revert(0, returndatasize())
        }
    }
}
