package main

import (
	"testing"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/client"

	"example.com/bindings/generated/testworld"
)

func TestTheSetUpEmitsADeclaredEvent(t *testing.T) {
	w := testworld.Spawn(t, herald)
	logs, err := w.Client().FilterLogs(t.Context(), ethereum.FilterQuery{})
	if err != nil {
		t.Fatal(err)
	}
	var hits []client.Decoded
	for _, log := range logs {
		if event, _ := client.NewDecoder(w.Client()).Log(t.Context(), &log); event.Name == "Hero_hit" {
			hits = append(hits, event)
		}
	}
	if len(hits) != 1 || hits[0].Value("world") != "hello" || hits[0].Value("class").(common.Address) != w.Player() {
		t.Errorf("the events are %v", hits)
	}
}
