// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// A counter that can also fail in each way, and report what the EVM shows it.
contract Probe {
    uint256 public count;
    mapping(uint256 => uint256) public cells;

    event Counted(address indexed by, uint256 count);

    error TooSmall(uint256 given, uint256 least);

    constructor(uint256 start) {
        count = start;
    }

    function add(uint256 amount) public returns (uint256) {
        count += amount;
        emit Counted(msg.sender, count);
        return count;
    }

    function addTwice(uint256 amount) external {
        add(amount);
        add(amount);
    }

    function addAfter(uint256 time) external {
        require(block.timestamp >= time, "too early");
        add(1);
    }

    /// Each level keeps back a 64th of the gas, so this needs more than it uses.
    function addNested(uint256 depth) external {
        if (depth == 0) add(1);
        else this.addNested(depth - 1);
    }

    /// Writing zeros over an earlier fill earns a refund, which also hides what the call needs.
    function fill(uint256 length, uint256 value) external {
        for (uint256 i = 0; i < length; i++) {
            cells[i] = value;
        }
    }

    function failWithReason() external {
        count++;
        revert("nope");
    }

    function failWithError(uint256 given) external {
        count++;
        revert TooSmall(given, 10);
    }

    function divide(uint256 by) external view returns (uint256) {
        return count / by;
    }

    function environment()
        external
        view
        returns (address sender, uint256 number, uint256 time, uint256 chainId, address coinbase, uint256 randao)
    {
        return (msg.sender, block.number, block.timestamp, block.chainid, block.coinbase, block.prevrandao);
    }

    function keepBlobHash() external {
        count = uint256(blobhash(0));
    }

    receive() external payable {}
}
