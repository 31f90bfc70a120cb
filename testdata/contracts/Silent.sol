// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

// Contracts that revert with no data, in each way that solc has and in some that only look alike.

/// Nothing here is payable, so solc checks the value before it dispatches.
contract Plain {
    uint256 private count;

    function add() external {
        count++;
    }

    function refuse() external pure {
        revert();
    }
}

/// It has a fallback that takes no ether.
contract Falling {
    uint256 private count;

    function pay() external payable {}

    fallback() external {
        require(count > 0);
    }
}

interface Other {
    function absent() external;
    function answer() external returns (bool);
    function spend() external;
}

contract Silent {
    uint256 private count;

    function add() external {
        count++;
    }

    function pay() external payable {
        require(msg.value == 7);
    }

    function callAbsent(Other other) external {
        other.absent();
    }

    function askFor(Other other) external {
        require(other.answer());
    }

    function tryAbsent(address other) external {
        (bool done,) = other.call(abi.encodeCall(Other.absent, ()));
        require(done);
    }

    function answer() external pure returns (bool) {
        return false;
    }

    function spend() external {
        count++;
    }

    function starve() external {
        this.spend{gas: 1000}();
    }
}
