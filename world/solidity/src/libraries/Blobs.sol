// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {CreationFailed} from "../interfaces/Errors.sol";

/// @title Data kept as contract code, at a third of the cost of storage
/// @dev The code is a STOP, then the data.
library Blobs {
    uint256 internal constant MAX_SIZE = 24_575;

    function write(bytes memory data) internal returns (address blob) {
        // The ten bytes before the STOP return all that follows them.
        bytes memory code = abi.encodePacked(hex"61", uint16(data.length + 1), hex"80600a5f395ff3", hex"00", data);
        assembly ("memory-safe") {
            blob := create(0, add(code, 32), mload(code))
        }
        if (blob == address(0)) revert CreationFailed();
    }

    function read(address blob) internal view returns (bytes memory data) {
        uint256 size = blob.code.length;
        if (size == 0) return data;
        data = new bytes(size - 1);
        assembly ("memory-safe") {
            extcodecopy(blob, add(data, 32), 1, mload(data))
        }
    }
}
