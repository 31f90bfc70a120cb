package config

import (
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"
)

func TestEvents(t *testing.T) {
	parse := func(body string) (*Config, error) { return Parse("tatami.toml", []byte(game+"[events."+body)) }
	c, err := parse("Moved]\nkeys = ['address player']\nfields = ['Vec2 to', 'Direction[] path']")
	if err != nil || c.Events[0].Selector() != crypto.Keccak256Hash([]byte("Moved(address,(uint32,uint32),uint8[])")) {
		t.Errorf("got %+v, %v", c, err)
	}
	for body, want := range map[string]string{
		"Moves]":                           "event Moves is a duplicate of model Moves",
		"moved]":                           "event moved must begin with a capital letter",
		"Moved]\nkey = []":                 `unknown key "key" in event Moved: did you mean "keys"?`,
		"Moved]\nkeys = ['string reason']": "22:9: key reason is a string, and an event's key is one word",
		"Moved]\nkeys = ['bool a', 'bool b', 'bool c', 'bool d']":                                                              "an event has at most 3 keys: move d to fields",
		"Moved]\nkeys = ['bool a']\nfields = ['bool b', 'bool c', 'bool d', 'bool e', 'bool f', 'bool g', 'bool h', 'bool i']": "has 9 keys and fields, and the limit is 8",
	} {
		if _, err := parse(body); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gave %v", body, err)
		}
	}
}
