package rpc

import "testing"

// Each reads slot 7, and then fails in its own way.
var failingCode = map[string]string{
	"execution reverted":       "0x6007545f5ffd",
	"execution reverted: nope": "0x6007546064600d5f3960645ffd" + nope[2:],
	"out of gas":               "0x6007545b600356",
	"invalid opcode: INVALID":  "0x600754fe",
	"invalid jump destination": "0x6007545f56",
}

func TestAccessListOfAFailingCall(t *testing.T) {
	d := start(t)
	for failure, code := range failingCode {
		d.expect(object{"accessList": list{object{"address": stranger, "storageKeys": list{word(7)}}}, "error": failure},
			"eth_createAccessList", object{"to": stranger, "gas": 50_000}, "latest", object{stranger: object{"code": code}})
	}
	if failure := member(d.call("eth_createAccessList", object{"to": reader}), "error"); failure != nil {
		t.Errorf("a call that succeeds has the error %q", failure)
	}
	d.refused(codeRejected, "insufficient funds", "eth_createAccessList", object{"from": stranger, "to": reader, "value": 1})
}

func TestSimulatedHaltsHaveTheSpecifiedWords(t *testing.T) {
	d := start(t)
	for _, halt := range []string{"out of gas", "invalid opcode: INVALID", "invalid jump destination"} {
		d.expect(list{object{"calls": list{object{"status": "0x0", "error": object{"code": -32015, "message": "vm execution error: " + halt}}}}},
			"eth_simulateV1", object{"blockStateCalls": list{object{
				"calls": list{object{"to": stranger, "gas": 50_000}}, "stateOverrides": object{stranger: object{"code": failingCode[halt]}},
			}}})
	}
}
