// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

// A comment such as "@name" marks a line that a test expects in a stack. Braces in comments { and in strings are no code.
import {Vault} from "./Vault.sol";

error Nope();

function atMost(uint256 value, uint256 most) pure {
    require(value <= most, "too high }"); // @free
}

library Inner {
    function half(uint256 value) internal pure returns (uint256) {
        require(value % 2 == 0, "odd"); // @half
        return value / 2;
    }
}

library Linked {
    function third(uint256 value) external pure returns (uint256) {
        require(value % 3 == 0, "no third"); // @third
        return value / 3;
    }
}

contract Middle {
    function pass(Vault vault, uint256 amount) external {
        vault.withdraw(amount); // @pass
    }
}

contract Picky {
    constructor(uint256 value) {
        require(value == 1, "not one"); // @constructor
    }
}

contract Proxy {
    bytes32 private constant SLOT = 0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc;

    constructor(address implementation) {
        assembly {
            sstore(SLOT, implementation)
        }
    }

    fallback() external {
        assembly { // @assembly
            calldatacopy(0, 0, calldatasize())
            let ok := delegatecall(gas(), sload(SLOT), 0, calldatasize(), 0, 0) // @proxy
            returndatacopy(0, 0, returndatasize())
            if iszero(ok) { revert(0, returndatasize()) }
            return(0, returndatasize())
        }
    }
}

contract Beacon {
    address public implementation;

    constructor(address first) {
        implementation = first;
    }

    function upgradeTo(address next) external {
        implementation = next;
    }
}

contract BeaconProxy {
    bytes32 private constant SLOT = 0xa3f0ad74e5423aebfd80d3ef4346578335a9a72aeaee59ff6cb3582b35133d50;
    Beacon private immutable beacon;

    constructor(Beacon given) {
        beacon = given;
        assembly {
            sstore(SLOT, given)
        }
    }

    fallback(bytes calldata input) external returns (bytes memory) {
        (bool ok, bytes memory output) = beacon.implementation().delegatecall(input);
        if (ok) return output;
        assembly {
            revert(add(output, 32), mload(output))
        }
    }
}

abstract contract Guarded {
    uint256 internal total;

    modifier below(uint256 value, uint256 most) {
        require(value < most, "not below"); // @below
        _;
    }

    modifier counted() {
        total += 1;
        _;
    }
}

contract Failures is Guarded {
    Vault private immutable vault = new Vault();
    Middle private immutable middle = new Middle();
    uint256[] private list;
    bool private flag;

    function deep(uint256 amount) external {
        total = 1;
        middle.pass(vault, amount); // @deep
        total = 2;
    }

    function guarded(uint256 value)
        external
        counted
        below(value, 10) // @guarded
    {
        require(value != 3, "three"); // @body
    }

    function libraries(uint256 value) external {
        total = Inner.half(value); // @callHalf
        total = Linked.third(value); // @callThird
        atMost(value, 10); // @callFree
    }

    function panics(uint256 value) external {
        total = 10 / value; // @divide
        total = value - 2; // @subtract
        total = value - 3; // @subtractAgain
        assert(value != 3); // @assert
        total = list[value]; // @index
    }

    function endless() external {
        total = 1;
        while (!flag) total++; // @endless
    }

    // The optimizer keeps one copy of each of these kinds of ending.
    function alike(uint256 value) external {
        require(value != 1, "same"); // @message1
        total = 1;
        require(value != 2, "same"); // @message2
        total = 2;
        require(value != 3); // @bare1
        total = 3;
        require(value != 4); // @bare2
        total = 4;
        if (value == 5) revert Nope(); // @custom1
        total = 5;
        if (value == 6) revert Nope(); // @custom2
        total = 6;
        check(value); // @callCheck
        total = 7;
        require(flag, "flag"); // @flag
    }

    function check(uint256 value) private {
        total = 8;
        require(value != 7, "same"); // @message3
        if (value == 8) revert Nope(); // @custom3
    }

    function twice(uint256 value) external {
        check(value); // @first
        total = 9;
        check(value + 1); // @second
    }

    function twinA() external view {
        require(flag, "twin"); // @twinA
    }

    function twinB() external view {
        require(flag, "twin"); // @twinB
    }

    function caught() external {
        try vault.withdraw(7) {} catch {}
        revert("afterwards"); // @caught
    }

    function create() external {
        new Picky(2); // @create
    }
}
