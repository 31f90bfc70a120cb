package rpc

import "testing"

func TestSimulationsAreRefusedWithTheSpecificationsCodes(t *testing.T) {
	const poor, identity, sha256 = "0x000000000000000000000000000000000000f00d", "0x0000000000000000000000000000000000000004", "0x0000000000000000000000000000000000000002"
	d := start(t)
	call := func(fields object) object { return object{"calls": list{fields}} }
	moveTo := func(address string) object { return object{"movePrecompileToAddress": address} }
	for code, block := range map[int]object{
		-38010: {"stateOverrides": object{poor: object{"nonce": 1}}, "calls": list{object{"from": poor, "nonce": 0, "gasPrice": 1e10}}},
		-38011: call(object{"from": poor, "nonce": 1, "gasPrice": 1e10}),
		-38012: call(object{"from": poor}),
		-38013: {"stateOverrides": object{poor: object{"balance": 1e18}}, "calls": list{object{"from": poor, "gas": 1, "gasPrice": 1e10}}},
		-38014: call(object{"from": poor, "gas": 100_000, "gasPrice": 1e10}),
		-38015: {"stateOverrides": object{poor: object{"balance": 1e18}}, "blockOverrides": object{"gasLimit": 50_000}, "calls": list{object{"from": poor, "gas": 100_000, "gasPrice": 1e10}}},
		-38021: {"blockOverrides": object{"time": 1}},
		-38022: {"stateOverrides": object{identity: moveTo(identity)}},
		-38023: {"stateOverrides": object{identity: moveTo(poor), sha256: moveTo(poor)}},
	} {
		d.refused(code, "", "eth_simulateV1", object{"validation": true, "blockStateCalls": list{block}})
	}
}
