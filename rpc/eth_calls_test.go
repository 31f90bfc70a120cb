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
	// This call has the gas to reach slot 7, and not enough to pay for the list.
	d.expect(object{"accessList": list{object{"storageKeys": list{word(7)}}}, "gasUsed": "0x5dc0", "error": "out of gas"},
		"eth_createAccessList", object{"to": stranger, "gas": 24_000}, "latest", object{stranger: object{"code": failingCode["out of gas"]}})
	d.refused(codeServer, "intrinsic gas too low", "eth_createAccessList", object{"to": reader, "gas": 20_000})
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

func TestCallMany(t *testing.T) {
	d := start(t)
	const counter = "0x5f54600101805f555f52436020524260405260605ff3" // adds 1 to slot 0; returns it, the block's number and its time
	count := object{"to": stranger}
	got := func(count, number, time uint64) object {
		return object{"value": word(count) + word(number)[2:] + word(time)[2:]}
	}
	d.expect(list{
		list{got(1, 0, 500), object{"error": "execution reverted: nope"}, got(2, 0, 500)},
		list{},
		list{got(3, 2, 502), object{"error": "out of gas"}},
		list{got(4, 77, 503)},
	}, "eth_callMany", list{
		object{"transactions": list{count, object{"to": reverter}, count}, "blockOverride": object{"time": 500}},
		object{"transactions": list{}},
		object{"transactions": list{count, object{"to": spinner, "gas": 30_000}}},
		object{"transactions": list{count}, "blockOverride": object{"blockNumber": 77}},
	}, object{"blockNumber": "latest", "transactionIndex": -1}, object{stranger: object{"code": counter}})
	d.expect(word(0), "eth_getStorageAt", stranger, 0)

	d.refused(codeRejected, "call 1 of bundle 0: insufficient funds", "eth_callMany", list{object{"transactions": list{count, object{"value": 1}}}})
	d.refused(codeInvalid, "transactionIndex is not supported", "eth_callMany", list{}, object{"transactionIndex": 0})
}
