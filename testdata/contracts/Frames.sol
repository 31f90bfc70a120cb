// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// Passes its ether on and ends, as soon as it is called.
contract Mayfly {
    constructor() payable {}

    function end(address payable heir) external {
        selfdestruct(heir);
    }
}

contract Stillborn {
    constructor() {
        revert("stillborn");
    }
}

contract Keeper {
    uint256 private kept = 7;
}

/// Makes call frames of every kind, for the tracers to show.
contract Frames {
    uint256 public stored;

    function store(uint256 value) external payable returns (uint256) {
        return stored = value;
    }

    function everyKind(address payable payee) external payable {
        this.store{value: 1}(1);
        this.stored();
        (bool ok,) = address(this).delegatecall(abi.encodeCall(this.store, (2)));
        require(ok);
        payee.transfer(2);
        new Keeper();
        new Keeper{salt: sha256("salt")}();
    }

    function shortLived(address payable heir) external payable {
        new Mayfly{value: msg.value}().end(heir);
    }

    /// Outlives a revert, three halts, a payment that it cannot make and a failed creation.
    function everyFailure() external {
        for (uint256 how = 0; how < 4; how++) {
            try this.fail{gas: 30_000}(how) {} catch {}
        }
        try this.store{value: 1e30}(0) {} catch {}
        try new Stillborn() {} catch {}
    }

    function fail(uint256 how) external {
        require(how != 0, "nope");
        if (how == 1) {
            assembly {
                invalid()
            }
        }
        if (how == 2) address(this).staticcall{gas: 10_000}(abi.encodeCall(this.store, (3)));
        while (how == 3) stored++;
    }
}
