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
/// structs flattened. Fields are numbered from 0 in that order. An entity's id is `keccak256(keys)`.
interface IWorld {
    event WorldSpawned(address indexed owner, bytes32 name);
    event WorldUpgraded(address class);
    event ExecutorUpdated(address executor, address previous);
    event RegistrationUpdated(bool open);
    event OwnerUpdated(bytes32 indexed resource, address indexed account, bool granted);
    event WriterUpdated(bytes32 indexed model, address indexed account, bool granted);
    event MetadataUpdate(bytes32 indexed resource, string uri);
    event ModelRegistered(bytes32 indexed name, address class, address previous, bytes schema);
    event ContractDeployed(address indexed system, address class, bytes32 salt);
    event ContractUpgraded(address indexed system, address class);
    event SystemDescribed(address indexed system, bytes32 name, string abiJson);
    /// @dev `values` may stop short of fields that an upgrade appended. Those keep what they held.
    event StoreSetRecord(bytes32 indexed model, bytes32 indexed entity, bytes keys, bytes values);
    event StoreSetField(bytes32 indexed model, bytes32 indexed entity, bytes keys, uint256 field, bytes value);
    event StoreDelRecord(bytes32 indexed model, bytes32 indexed entity, bytes keys);
    event EventEmitted(address indexed system, bytes32 indexed selector, bytes keys, bytes data);

    /// @notice `caller` lacks `role`, which is "owner" or "writer", on `resource`.
    error Unauthorized(address caller, string role, bytes32 resource);
    error AlreadySpawned();
    error ResourceNotFound(bytes32 resource);
    error ModelNotFound(bytes32 model);
    error SystemNotFound(address system);
    error InvalidName(bytes32 name);
    /// @notice The name is in use, perhaps in other letter case.
    error NameTaken(bytes32 name);
    error InvalidSchema(bytes32 model);
    /// @notice An upgrade changes or drops `member`. It is 0 if the number of keys or `indexed` changes.
    error IncompatibleSchema(bytes32 model, bytes32 member);
    error AbiTooLarge(uint256 size, uint256 limit);
    error WrongKeyCount(bytes32 model, uint256 expected);
    error KeyOutOfRange(bytes32 model, uint256 key);
    error FieldNotFound(bytes32 model, uint256 field);
    error ValueOutOfRange(bytes32 model, uint256 field);
    /// @notice The values are too few, too many, or not as `abi.encode` writes them.
    error MalformedValues(bytes32 model);
    error NotIndexed(bytes32 model);

    // The world

    /// @notice Turns a new Base into a world that is its own world. Only the Base's creator may call it, once.
    /// Registration starts closed.
    function initialize(address owner, bytes32 worldName, address worldExecutor, address baseClass) external;

    /// @notice Changes the world's class, keeping its address and data. For an owner of the world.
    function upgradeWorld(address class) external;

    /// @notice For an owner of the world.
    function setExecutor(address newExecutor) external;

    /// @notice Says whether anyone, or only the world's owners, may take a new model or system name.
    function setRegistrationOpen(bool open) external;

    /// @notice Returns a number that the world has not returned before, counting from 0.
    function uuid() external returns (uint256);

    /// @notice Emits a system's own event, stamped with the caller.
    /// @param selector The event's first topic, as in `Moved.selector`.
    /// @param keys `abi.encode` of its indexed parameters.
    /// @param data `abi.encode` of the others.
    function emitEvent(bytes32 selector, bytes calldata keys, bytes calldata data) external;

    function name() external view returns (bytes32);

    function executor() external view returns (address);

    /// @notice The class whose code each of the world's systems gets a copy of.
    function base() external view returns (address);

    function isRegistrationOpen() external view returns (bool);

    /// @notice The version of the world's storage layout.
    function storageVersion() external view returns (uint256);

    // Access. Rights follow `msg.sender`, and an owner of the resource changes them.

    /// @notice Makes `account` an owner of a resource, and emits `OwnerUpdated`. An owner may upgrade the resource,
    /// and grant and revoke its rights, those of other owners included.
    /// @dev Reverts with `Unauthorized` unless the caller owns the resource or the world. The resource must exist.
    /// @param resource Zero for the world, a model's name, or a system's address as a number.
    /// @param account The new owner.
    function grantOwner(bytes32 resource, address account) external;

    /// @notice Ends the ownership that `account` has of this very resource, and emits `OwnerUpdated`. The last owner
    /// can be revoked too. An owner of the world keeps its rights over every resource.
    /// @dev Reverts with `Unauthorized` unless the caller owns the resource or the world. The resource must exist.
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

    function setMetadataUri(bytes32 resource, string calldata uri) external;

    function metadataUri(bytes32 resource) external view returns (string memory);

    // Models

    /// @notice Registers the model that `class` describes, and makes the caller its owner. For a name that is
    /// taken it is an upgrade, by an owner, which may only append fields or enum variants.
    function registerModel(address class) external;

    function model(bytes32 modelName) external view returns (address class, bytes memory schema);

    /// @notice A page of the models' names, oldest first.
    function models(uint256 offset, uint256 limit) external view returns (bytes32[] memory names, uint256 total);

    // Records. Writing is for a writer or an owner of the model.

    /// @notice Writes a record. `values` may leave out fields that were appended after the first registration.
    function setEntity(bytes32 modelName, bytes calldata keys, bytes calldata values) external;

    /// @param value `abi.encode` of the one field.
    function setField(bytes32 modelName, bytes calldata keys, uint256 index, bytes calldata value) external;

    function deleteEntity(bytes32 modelName, bytes calldata keys) external;

    /// @notice Reads a record. One that was never set reads as zeros.
    function entity(bytes32 modelName, bytes calldata keys) external view returns (bytes memory values);

    function field(bytes32 modelName, bytes calldata keys, uint256 index) external view returns (bytes memory value);

    /// @notice A page of the keys of an indexed model's records. A deleted record's place goes to the last one.
    function entities(bytes32 modelName, uint256 offset, uint256 limit)
        external
        view
        returns (bytes[] memory keys, uint256 total);

    // Systems

    /// @notice Creates a Base that runs `class`, and makes the caller its owner. The address depends on the
    /// world, the caller and `salt`.
    function deployContract(bytes32 salt, address class) external returns (address deployed);

    /// @notice Changes a system's class, keeping its address and storage. For an owner of the system.
    function upgradeContract(address deployed, address class) external;

    /// @notice Gives a system a name and a JSON ABI, in place of any it had. For an owner of the system.
    function describeSystem(address deployed, bytes32 systemName, string calldata abiJson) external;

    /// @notice The name and ABI are empty until the system is described.
    function system(address deployed) external view returns (address class, bytes32 systemName, string memory abiJson);

    /// @notice A system's class, or zero if this world did not deploy it.
    function systemClass(address deployed) external view returns (address);

    /// @notice The system that has a name, in any letter case, or zero.
    function systemAddress(bytes32 systemName) external view returns (address);

    /// @notice A page of the systems' addresses, oldest first.
    function systems(uint256 offset, uint256 limit) external view returns (address[] memory deployed, uint256 total);
}
