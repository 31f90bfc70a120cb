package main

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/solidity"
)

// testdata/formats/README.md says what the sample holds.
func TestAWorldOfVersion2IsReadAndPlayedOn(t *testing.T) {
	t.Parallel()
	const (
		game    = "0x474a2a70b321a466486dd1e7f7b9535612c45583"
		arena   = "0xb89831a6f7adc15eae850e5ac089a1412d55ab52"
		rooms   = "0x6d994d90da70ca6c51d1bca50aeeb84b1870f35a"
		player  = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8"
		playKey = "0x0000000000000000000000000000000000000000000000000000000000007566"
	)
	p := startNode(t, "--load-state", filepath.Join(copyOfFormat(t, "v2/world"), "state.json"))
	run := func(args ...string) string {
		t.Helper()
		return strings.TrimSpace(p.runClient(0, append(args, "--world", game, "--json")...))
	}

	// A release that changes one of these classes must keep its old hash, as solidity.Version1 does, for migrate to upgrade.
	for base, class := range map[string]*executor.Artifact{game: solidity.World, rooms: solidity.Rooms} {
		equal(t, p.call("eth_getCode", base), hexutil.Bytes(solidity.Base.Code()))
		address := common.HexToAddress(p.call("eth_getStorageAt", base, world.ClassSlot).(string))
		equal(t, p.call("eth_getCode", address), hexutil.Bytes(class.Code()))
	}

	contains(t, run("model", "get", "Bag"), `"items":[{"id":1,"name":"rope"},{"id":2,"name":"lamp"}],"belt":[1,9,3],"steps":[-1,-300],"notes":["a"]`)
	contains(t, run("model", "get", "Config"), `"fee":"1000000000000000","turn_seconds":60`)
	equal(t, []string{run("model", "has", "Frozen", player), run("model", "has", "Tally", "1"), run("model", "has", "Tally", "2")}, []string{"true", "true", "false"})
	equal(t, run("call", "world", "isInitialized", arena), "true")
	contains(t, run("room", "members", "0"), `"member":"2","player":"0x90F79bf6EB2c4f870365E785982E1f101E93b906","present":false`)
	contains(t, run("room", "messages", "2", "--member", "1"), `"values":["hello"]`)
	var open []struct{ Room string }
	must(t, json.Unmarshal([]byte(run("room", "list")), &open))
	equal(t, open, []object{{"Room": "0"}, {"Room": "2"}})

	run("execute", "arena", "move", "0", "Right", "false", "--private-key", playKey)
	contains(t, run("model", "get", "Fighter", "0", "0"), `"player":"`+player+`","status":"Standing","x":2,"y":1`)
	run("model", "pop", "Bag", account0, "--field", "items")
	run("auth", "revoke", "owner", "world", account0) // which the world allows only if it knows of the second owner

	_, reply, err := fetchFrom(t.Context(), p, http.MethodPost, "/sql?world="+game, "SELECT items, steps FROM Bag", "Content-Type", "text/plain")
	must(t, err)
	var rows []object
	must(t, json.Unmarshal(reply, &rows))
	equal(t, rows, []object{{"items": `[{"id":1,"name":"rope"}]`, "steps": "[-1,-300]"}})
}
