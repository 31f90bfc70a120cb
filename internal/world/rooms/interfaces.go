package rooms

import "github.com/tatami/tatami/executor"

// The events, errors and outgoing calls that the Solidity interfaces declare.
var (
	eventRoomCreated  = executor.Sig("RoomCreated(uint256,address,address)").Topic()
	eventMemberJoined = executor.Sig("MemberJoined(uint256,address,uint256)").Topic()
	eventMessageSent  = executor.Sig("MessageSent(uint256,uint256,uint256,uint256[],bytes,uint8[])").Topic()

	errRoomNotFound    = executor.Sig("RoomNotFound(uint256)")
	errMemberNotFound  = executor.Sig("MemberNotFound(uint256,uint256)")
	errMessageNotFound = executor.Sig("MessageNotFound(uint256,uint256)")
	errAlreadyMember   = executor.Sig("AlreadyMember(uint256,address)")
	errNotMember       = executor.Sig("NotMember(uint256,address)")
	errInvalidType     = executor.Sig("InvalidType(uint8)")
	errInvalidRules    = executor.Sig("InvalidRules(address)")
	errReentrantCall   = executor.Sig("ReentrantCall()")

	sigEntity      = executor.Sig("entity(bytes32,bytes)")
	sigSetEntity   = executor.Sig("setEntity(bytes32,bytes,bytes)")
	sigSetField    = executor.Sig("setField(bytes32,bytes,uint256,bytes)")
	sigSystemClass = executor.Sig("systemClass(address)")
	sigOnCreate    = executor.Sig("onCreate(uint256,address)")
	sigOnJoin      = executor.Sig("onJoin(uint256,uint256,address)")
	sigOnMessage   = executor.Sig("onMessage(uint256,uint256,uint256)")
)
