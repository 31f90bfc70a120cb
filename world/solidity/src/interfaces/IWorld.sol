// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @title An entity-component store: models hold data, systems hold logic, and an entity is a list of keys
/// @notice A name is a `bytes32` padded with zeros on the right, as a Solidity literal is. It matches
/// `[A-Za-z][A-Za-z0-9_]{0,30}`, and two that differ only in letter case cannot both be taken.
///
/// A resource is something that has owners. The world is 0, a system is its address padded with zeros on the
/// left, and a model is its name. An owner of the world may do whatever an owner of any resource may.
///
/// `keys` is `abi.encode` of a model's keys, and `values` is `abi.encode` of its fields, both with nested
/// structs flattened. An array is one field, whatever it holds. Fields are numbered from 0 in that order. An
/// entity's id is `keccak256(keys)`. A model may have no key, or no field: that encoding is then empty.
interface IWorld {
    event WorldSpawned(address indexed owner, bytes32 name);
    /// @param class The world's new class.
    event WorldUpgraded(address class);
    event ExecutorUpdated(address executor, address previous);
    event RegistrationUpdated(bool open);
    event OwnerUpdated(bytes32 indexed resource, address indexed account, bool granted);
    event WriterUpdated(bytes32 indexed model, address indexed account, bool granted);
    event MetadataUpdate(bytes32 indexed resource, string uri);
    event NoteUpdated(bytes32 indexed resource, bytes32 indexed key);
    event SystemInitialized(address indexed system);
    /// @param previous The class that this one replaces, or zero for a new model.
    event ModelRegistered(bytes32 indexed name, address class, address previous, bytes schema);
    event ContractDeployed(address indexed system, address class, bytes32 salt);
    event ContractUpgraded(address indexed system, address class);
    event SystemDescribed(address indexed system, bytes32 name, string abiJson);
    /// @dev `values` may stop short of fields that an upgrade appended. Those keep what they held.
    event StoreSetRecord(bytes32 indexed model, bytes32 indexed entity, bytes keys, bytes values);
    event StoreSetField(bytes32 indexed model, bytes32 indexed entity, bytes keys, uint256 field, bytes value);
    event StoreDelRecord(bytes32 indexed model, bytes32 indexed entity, bytes keys);
    /// @dev In these three, `value` is `abi.encode` of the element at `index`: the one added, removed or set.
    event StorePushElement(
        bytes32 indexed model, bytes32 indexed entity, bytes keys, uint256 field, uint256 index, bytes value
    );
    event StorePopElement(
        bytes32 indexed model, bytes32 indexed entity, bytes keys, uint256 field, uint256 index, bytes value
    );
    event StoreSetElement(
        bytes32 indexed model, bytes32 indexed entity, bytes keys, uint256 field, uint256 index, bytes value
    );
    /// @notice A system's own event: see `emitEvent`.
    /// @param system The caller of `emitEvent`. It may also be an owner of the world or, in an open world, anyone.
    event EventEmitted(address indexed system, bytes32 indexed selector, bytes keys, bytes data);
    event PlayKeyGranted(address indexed player, address indexed key, uint256 expires, address[] systems);
    event PlayKeyRevoked(address indexed player, address indexed key);

    /// @notice `caller` lacks `role`, which is "owner" or "writer", on `resource`.
    error Unauthorized(address caller, string role, bytes32 resource);
    /// @notice `initialize` has run already.
    error AlreadySpawned();
    /// @notice `class` does not answer as a world of this version or a later one.
    error NotWorldClass(address class);
    /// @notice The caller is the only owner that the world knows of.
    error LastOwner();
    /// @notice A play key cannot grant a key, and a player cannot be their own.
    error PlayerIsKey(address player);
    /// @notice The time is not in the future, or does not fit 64 bits.
    error InvalidExpiry(uint256 expires);
    /// @notice A play key needs from 1 to `limit` systems.
    error WrongSystemCount(uint256 limit);
    /// @notice `key` did not sign these terms, for this player, with its present nonce.
    error InvalidConsent(address key);
    /// @notice `key` is no play key, or not the caller's.
    error PlayKeyNotFound(address key);
    /// @notice The key's time is up, or its player revoked it.
    error PlayKeyExpired(address key);
    /// @notice `system` is not among those that the key was granted.
    error PlayKeyNotAllowed(address key, address system);
    error NoteTooLarge(uint256 size, uint256 limit);
    error AlreadyInitialized(address system);
    /// @notice The data names no function, or the Base's `upgrade`.
    error InvalidInitializer(address system);
    error ResourceNotFound(bytes32 resource);
    error ModelNotFound(bytes32 model);
    error SystemNotFound(address system);
    error InvalidName(bytes32 name);
    /// @notice The name is in use, perhaps in other letter case.
    error NameTaken(bytes32 name);
    /// @notice The schema is not in the binary schema format, or passes one of its limits.
    error InvalidSchema(bytes32 model);
    /// @notice An upgrade changes or drops `member`. It is 0 if the number of keys or `indexed` changes.
    error IncompatibleSchema(bytes32 model, bytes32 member);
    error AbiTooLarge(uint256 size, uint256 limit);
    /// @notice `keys` is not `expected` words long.
    error WrongKeyCount(bytes32 model, uint256 expected);
    /// @notice The key with this number does not fit its type.
    error KeyOutOfRange(bytes32 model, uint256 key);
    error FieldNotFound(bytes32 model, uint256 field);
    /// @notice The field with this number, or a value inside it, does not fit its type.
    error ValueOutOfRange(bytes32 model, uint256 field);
    /// @notice The values are too few, too many, or not as `abi.encode` writes them.
    error MalformedValues(bytes32 model);
    error NotIndexed(bytes32 model);
    error NotAnArray(bytes32 model, uint256 field);
    /// @notice The array has a fixed length, so nothing can be pushed or popped.
    error FixedLength(bytes32 model, uint256 field);
    error EmptyArray(bytes32 model, uint256 field);
    error ElementNotFound(bytes32 model, uint256 field, uint256 index, uint256 length);

    // The world

    /// @notice Turns a new Base into a world that is its own world, and emits `WorldSpawned`. Registration starts closed.
    /// @dev Reverts with `NotWorld` unless the caller created the Base, and with `AlreadySpawned` the second time.
    /// Reverts with `InvalidName` or `InvalidClass` for a bad argument.
    /// @param owner The world's first owner.
    /// @param worldName The world's name.
    /// @param worldExecutor The Executor that runs model classes.
    /// @param baseClass The class whose code each system gets a copy of.
    function initialize(address owner, bytes32 worldName, address worldExecutor, address baseClass) external;

    /// @notice Changes the world's class, keeping its address and data, and emits `WorldUpgraded`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the world. Reverts with `InvalidClass` if `class` has no
    /// code, and with `NotWorldClass` unless the world then gives its name, and a `storageVersion` that is no lower.
    /// @param class The new class.
    function upgradeWorld(address class) external;

    /// @notice Makes calls to the world in order, each with this call's `msg.sender`. All succeed, or none does.
    /// @dev Reverts as the first call that fails does. It takes no ether, so none can be counted twice.
    /// @param calls The calldata of each call.
    /// @return results What each call returned.
    function multicall(bytes[] calldata calls) external returns (bytes[] memory results);

    /// @notice Changes the contract that runs model classes, and emits `ExecutorUpdated`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the world, and with `InvalidClass` if it has no code.
    /// @param newExecutor The new Executor.
    function setExecutor(address newExecutor) external;

    /// @notice Opens or closes the world, and emits `RegistrationUpdated`. While it is closed, only its owners take a
    /// new model or system name, and only they and its systems deploy a system or emit an event.
    /// @dev Reverts with `Unauthorized` unless the caller owns the world.
    /// @param open Whether anyone may do those things.
    function setRegistrationOpen(bool open) external;

    /// @notice Returns a number that the world has not returned before, counting from 0. Anyone may call it.
    function uuid() external returns (uint256);

    /// @notice Emits a system's own event as `EventEmitted`, stamped with the caller.
    /// @dev In a closed world, reverts with `Unauthorized` unless the caller is one of its systems or owners.
    /// @param selector The event's first topic, as in `Moved.selector`.
    /// @param keys `abi.encode` of its indexed parameters.
    /// @param data `abi.encode` of the others.
    function emitEvent(bytes32 selector, bytes calldata keys, bytes calldata data) external;

    /// @notice The name that the world was created with.
    function name() external view returns (bytes32);

    /// @notice The contract that runs model classes.
    function executor() external view returns (address);

    /// @notice The class whose code each of the world's systems gets a copy of.
    function base() external view returns (address);

    /// @notice Whether the world is open. See `setRegistrationOpen`.
    function isRegistrationOpen() external view returns (bool);

    /// @notice The version of the world's class and storage layout. This interface is that of version 2.
    function storageVersion() external view returns (uint256);

    // Play keys. A key acts for its player in the systems that ask `playerOf`, and has none of the player's rights.

    /// @notice Lets `key` play for the caller, in place of any earlier grant to it, and emits `PlayKeyGranted`. The
    /// ether that comes with the call goes to the key, to pay for its gas.
    /// @dev Reverts with `PlayerIsKey`, `InvalidExpiry`, `WrongSystemCount`, `SystemNotFound` or `InvalidConsent`,
    /// or as the key does if it refuses the ether.
    /// @param key The key's address.
    /// @param expires The first timestamp at which the key no longer plays.
    /// @param allowed From 1 to 64 systems of this world, in which it plays.
    /// @param consent The key's EIP-712 signature (r, s, v) of `PlayKey(address player,uint256 expires,address[]
    /// systems,uint256 nonce)`, in the domain of the name "Tatami", the chain's id and this world. `playKey` gives the nonce.
    function grantPlayKey(address key, uint256 expires, address[] calldata allowed, bytes calldata consent)
        external
        payable;

    /// @notice Ends a key, and emits `PlayKeyRevoked`. After its player's call the key is refused, as one whose time is
    /// up. After its own call it is an ordinary account again.
    /// @dev Reverts with `PlayKeyNotFound` unless the caller is the key or its player.
    /// @param key The key's address.
    function revokePlayKey(address key) external;

    /// @notice The player for whom `account` acts in a system: `account` itself, unless it is a play key.
    /// @dev For a key, reverts with `PlayKeyExpired` or `PlayKeyNotAllowed` where it may not act.
    /// @param account The system's caller.
    /// @param deployed The system.
    function playerOf(address account, address deployed) external view returns (address player);

    /// @notice What a key was granted.
    /// @param key Any address.
    /// @return player Zero if the address is no key.
    /// @return expires Zero if the key was revoked.
    /// @return allowed Its systems, until it is revoked.
    /// @return nonce What its next consent must sign: the number of grants that it has had.
    function playKey(address key)
        external
        view
        returns (address player, uint256 expires, address[] memory allowed, uint256 nonce);

    /// @notice A page of the keys that a player has ever granted, oldest first. One may have ended, or gone to another
    /// player and perhaps come back: `playKey` says how each stands.
    /// @param player The player.
    /// @param offset The number of keys to skip.
    /// @param limit The most keys to return.
    function playKeys(address player, uint256 offset, uint256 limit)
        external
        view
        returns (address[] memory keys, uint256 total);

    // Access. Rights follow `msg.sender`, and an owner of the resource changes them. Where a resource must exist, the
    // error is `ResourceNotFound`, and where a model must be registered it is `ModelNotFound`.

    /// @notice Makes `account` an owner of a resource, and emits `OwnerUpdated`. An owner may upgrade the resource,
    /// and grant and revoke its rights, those of other owners included.
    /// @dev Reverts with `Unauthorized` unless the caller owns the resource or the world. The resource must exist.
    /// @param resource Zero for the world, a model's name, or a system's address as a number.
    /// @param account The new owner.
    function grantOwner(bytes32 resource, address account) external;

    /// @notice Ends the ownership that `account` has of this very resource, and emits `OwnerUpdated`. An owner of
    /// the world keeps its rights over every resource.
    /// @dev Reverts with `Unauthorized` unless the caller owns the resource or the world. The resource must exist.
    /// Reverts with `LastOwner` if the caller gives up the world and no other owner is known. One that was granted
    /// the world under version 1 is known once it is granted again.
    /// @param resource Zero for the world, a model's name, or a system's address as a number.
    /// @param account The owner to remove. It need not be one.
    function revokeOwner(bytes32 resource, address account) external;

    /// @notice Lets `account` set and delete every record of a model, and emits `WriterUpdated`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the model or the world. The model must be registered.
    /// @param model The model's name.
    /// @param account The new writer, usually a system.
    function grantWriter(bytes32 model, address account) external;

    /// @notice Undoes `grantWriter`, and emits `WriterUpdated`. An owner of the model or the world can still write.
    /// @dev Reverts with `Unauthorized` unless the caller owns the model or the world. The model must be registered.
    /// @param model The model's name.
    /// @param account The writer to remove. It need not be one.
    function revokeWriter(bytes32 model, address account) external;

    /// @notice Whether `account` was made an owner of this very resource.
    function isOwner(bytes32 resource, address account) external view returns (bool);

    /// @notice Whether `account` was made a writer of the model. Owners write without being writers.
    function isWriter(bytes32 model, address account) external view returns (bool);

    /// @notice Sets the URI of a resource's metadata, and emits `MetadataUpdate`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the resource or the world. The resource must exist.
    /// @param resource Zero for the world, a model's name, or a system's address as a number.
    /// @param uri Any text. The world does not read it.
    function setMetadataUri(bytes32 resource, string calldata uri) external;

    /// @notice The URI of a resource's metadata, or "" if none was set.
    /// @param resource Zero for the world, a model's name, or a system's address as a number.
    function metadataUri(bytes32 resource) external view returns (string memory);

    /// @notice Keeps a note about a resource for tools, in place of any under that key, and emits `NoteUpdated`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the resource or the world. The resource must exist.
    /// @param resource Zero for the world, a model's name, or a system's address as a number.
    /// @param key Any word.
    /// @param value At most 24,575 bytes, or it reverts with `NoteTooLarge`. The world does not read it.
    function setNote(bytes32 resource, bytes32 key, bytes calldata value) external;

    /// @notice A note about a resource, or nothing if none was set.
    /// @param resource Zero for the world, a model's name, or a system's address as a number.
    /// @param key The note's key.
    function note(bytes32 resource, bytes32 key) external view returns (bytes memory value);

    // Models

    /// @notice Registers the model that `class` describes, and emits `ModelRegistered`. The caller owns a new model.
    /// For a name that is taken it is an upgrade, which changes no rights, and may only append fields or enum variants.
    /// @dev Reverts with `Unauthorized` unless the caller owns the world, or registration is open and the name is
    /// new, or the caller owns the model. Reverts with `InvalidName` or `NameTaken` for a bad name, with
    /// `InvalidSchema` or `IncompatibleSchema` for a bad schema, and as `IExecutor.call` does for a class that fails.
    /// @param class A contract that answers `IModel.name` and `IModel.schema`. The world keeps a copy of the schema.
    function registerModel(address class) external;

    /// @notice Returns a model as it was last registered.
    /// @dev Reverts with `ModelNotFound` for a name that is not registered, as all the functions of records do.
    /// @param modelName The model's name, in its own letter case.
    /// @return class The class that described it.
    /// @return schema Its keys and fields, in the binary schema format.
    function model(bytes32 modelName) external view returns (address class, bytes memory schema);

    /// @notice Returns a page of the models' names, oldest first.
    /// @param offset How many to skip.
    /// @param limit The most to return.
    /// @return names The page.
    /// @return total The number of models.
    function models(uint256 offset, uint256 limit) external view returns (bytes32[] memory names, uint256 total);

    // Records. Each function that takes keys reverts with `WrongKeyCount` or `KeyOutOfRange` if they do not fit the
    // model, and each that takes a field's number with `FieldNotFound`. Values that do not fit their fields revert
    // with `MalformedValues` or `ValueOutOfRange`.

    /// @notice Writes a record, and emits `StoreSetRecord`.
    /// @dev Reverts with `Unauthorized` unless the caller is a writer or owner of the model, or owns the world.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @param values `abi.encode` of the fields. Those that were appended after the first registration may be left
    /// out, and keep what they held.
    function setEntity(bytes32 modelName, bytes calldata keys, bytes calldata values) external;

    /// @notice Writes one field, creating the record if there is none, and emits `StoreSetField`.
    /// @dev Needs the right that `setEntity` needs.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @param index The field's number.
    /// @param value `abi.encode` of the one field.
    function setField(bytes32 modelName, bytes calldata keys, uint256 index, bytes calldata value) external;

    /// @notice Deletes a record, and emits `StoreDelRecord` whether or not there was one.
    /// @dev Needs the right that `setEntity` needs. Its cost grows with the record's arrays.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    function deleteEntity(bytes32 modelName, bytes calldata keys) external;

    /// @notice Whether a record was written and not deleted since, even if it holds only zeros.
    /// @dev A record of zeros that version 1 left in a model that is not indexed left no trace in storage. It counts
    /// only once it is written again.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    function has(bytes32 modelName, bytes calldata keys) external view returns (bool);

    /// @notice Reads a record. One that was never set reads as zeros.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @return values `abi.encode` of the fields.
    function entity(bytes32 modelName, bytes calldata keys) external view returns (bytes memory values);

    /// @notice Reads one field. One that was never set reads as zero.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @param index The field's number.
    /// @return value `abi.encode` of the one field.
    function field(bytes32 modelName, bytes calldata keys, uint256 index) external view returns (bytes memory value);

    /// @notice Returns a page of the keys of a model's records. A deleted record's place goes to the last one.
    /// @dev Reverts with `NotIndexed` unless the model is indexed.
    /// @param modelName The model's name.
    /// @param offset How many to skip.
    /// @param limit The most to return.
    /// @return keys `abi.encode` of the keys of each record on the page.
    /// @return total The number of records.
    function entities(bytes32 modelName, uint256 offset, uint256 limit)
        external
        view
        returns (bytes[] memory keys, uint256 total);

    // The elements of a field that is an array. No cost here grows with the array's length. Each function reverts
    // with `NotAnArray` for any other field, and otherwise as the functions of records do.

    /// @notice Adds an element to the end of an array, creating the record if there is none, and emits
    /// `StorePushElement`.
    /// @dev Needs the right that `setEntity` needs. Reverts with `FixedLength` if the array has one.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @param fieldIndex The field's number.
    /// @param value `abi.encode` of the one element.
    function push(bytes32 modelName, bytes calldata keys, uint256 fieldIndex, bytes calldata value) external;

    /// @notice Removes the last element of an array, and emits `StorePopElement`. The record stays.
    /// @dev Needs the right that `setEntity` needs. Reverts with `FixedLength` or `EmptyArray` if it cannot.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @param fieldIndex The field's number.
    /// @return value `abi.encode` of the element that was removed.
    function pop(bytes32 modelName, bytes calldata keys, uint256 fieldIndex) external returns (bytes memory value);

    /// @notice Writes one element of an array, and emits `StoreSetElement`. An array of fixed length has all its
    /// elements from the start, so there this creates the record if there is none.
    /// @dev Needs the right that `setEntity` needs. Reverts with `ElementNotFound` past the end.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @param fieldIndex The field's number.
    /// @param index The element's place, from 0.
    /// @param value `abi.encode` of the one element.
    function setElement(bytes32 modelName, bytes calldata keys, uint256 fieldIndex, uint256 index, bytes calldata value)
        external;

    /// @notice Reads one element of an array.
    /// @dev Reverts with `ElementNotFound` past the end.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @param fieldIndex The field's number.
    /// @param index The element's place, from 0.
    /// @return value `abi.encode` of the one element.
    function element(bytes32 modelName, bytes calldata keys, uint256 fieldIndex, uint256 index)
        external
        view
        returns (bytes memory value);

    /// @notice Returns the number of an array's elements.
    /// @param modelName The model's name.
    /// @param keys `abi.encode` of the keys.
    /// @param fieldIndex The field's number.
    function arrayLength(bytes32 modelName, bytes calldata keys, uint256 fieldIndex) external view returns (uint256);

    // Systems

    /// @notice Creates a Base that runs `class`, makes the caller its owner, and emits `ContractDeployed`.
    /// @dev In a closed world, reverts with `Unauthorized` unless the caller is one of its systems or owners. Reverts
    /// with `ContractExists` for a salt that was used, and with `InvalidClass` if `class` has no code.
    /// @param salt Any word that the caller has not used here.
    /// @param class The system's code.
    /// @return deployed The system's address, which depends on the world, the caller and `salt`.
    function deployContract(bytes32 salt, address class) external returns (address deployed);

    /// @notice Changes a system's class, keeping its address and storage, and emits `ContractUpgraded`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the system or the world, with `SystemNotFound` if this
    /// world did not deploy it, and with `InvalidClass` if `class` has no code.
    /// @param deployed The system.
    /// @param class Its new code.
    function upgradeContract(address deployed, address class) external;

    /// @notice Calls a system as the world, once in the system's life, and emits `SystemInitialized`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the system or the world, with `AlreadyInitialized` the
    /// second time, with `SystemNotFound` or `InvalidInitializer`, and as the system does.
    /// @param deployed The system.
    /// @param data The calldata of any function of its class, usually one that is `onlyWorld`.
    function initSystem(address deployed, bytes calldata data) external;

    /// @notice Whether `initSystem` has run for a system.
    /// @param deployed Any address.
    function isInitialized(address deployed) external view returns (bool);

    /// @notice Gives a system a name and a JSON ABI, in place of any it had, and emits `SystemDescribed`.
    /// @dev Reverts with `Unauthorized` unless the caller owns the system or the world. In a closed world, only an
    /// owner of the world gives a new name. Reverts with `SystemNotFound`, `InvalidName`, `NameTaken` or `AbiTooLarge`.
    /// @param deployed The system.
    /// @param systemName A name that no other system has, in any letter case.
    /// @param abiJson At most 24,575 bytes.
    function describeSystem(address deployed, bytes32 systemName, string calldata abiJson) external;

    /// @notice A system's class, name and ABI. The last two are empty until the system is described.
    /// @dev Reverts with `SystemNotFound` if this world did not deploy it.
    /// @param deployed The system.
    function system(address deployed) external view returns (address class, bytes32 systemName, string memory abiJson);

    /// @notice A system's class, or zero if this world did not deploy it.
    /// @param deployed Any address.
    function systemClass(address deployed) external view returns (address);

    /// @notice The system that has a name, or zero.
    /// @param systemName The name, in any letter case.
    function systemAddress(bytes32 systemName) external view returns (address);

    /// @notice A page of the systems' addresses, oldest first.
    /// @param offset The number of systems to skip.
    /// @param limit The most systems to return.
    function systems(uint256 offset, uint256 limit) external view returns (address[] memory deployed, uint256 total);
}
