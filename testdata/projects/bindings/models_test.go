package main

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/world/system"

	"example.com/bindings/generated/models"
)

func TestTheGoTypesHaveTheManifestsSchemas(t *testing.T) {
	var manifest struct {
		Models []struct {
			Name   string
			Schema hexutil.Bytes
		}
	}
	text, err := os.ReadFile("generated/manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &manifest); err != nil || len(manifest.Models) != 6 {
		t.Fatal(manifest, err)
	}
	derived := system.MustNew("all", system.Writes(models.Hero{}, models.Wide{}, models.LongText{}, models.Config{}, models.Frozen{}, models.Bag{})).Models()
	for i, want := range manifest.Models {
		if got := derived[i]; got.Name != want.Name || !bytes.Equal(got.Encode(), want.Schema) {
			t.Errorf("%s is %+v", want.Name, got)
		}
	}
}

func TestTheGoTypesReachTheWorld(t *testing.T) {
	page := models.Page{Label: models.Label{Text: "a", Kinds: []models.HitKind{models.HitKindBlunt}}, Marks: [2]uint8{1, 255}, Lines: []string{"", "b"}}
	w := tatami.SpawnTestWorld(t, system.MustNew("store", system.Writes(models.Config{}, models.Frozen{}, models.Bag{}),
		system.Func("play", func(c *system.Context) {
			var config models.Config
			system.SetField(c, &config, &config.Board[8], 3)
			bag := models.Bag{Player: c.Caller()}
			system.Push(c, &bag, &bag.Pages, page)
			system.Set(c, models.Frozen{Player: c.Caller()})
		})))
	bag := models.Bag{Player: w.Player(), Items: []models.Item{{Id: 1<<24 - 1}}, Rows: [][]uint8{nil, {1, 2}}, Heights: [100]int32{99: -5}}
	w.Set(bag)
	w.Execute("store", "play")
	bag.Pages = []models.Page{page}
	if got := tatami.Get(w, models.Bag{Player: w.Player()}); !reflect.DeepEqual(got, bag) {
		t.Errorf("got %+v", got)
	}
	if tatami.Get(w, models.Config{}).Board[8] != 3 || !w.Has(models.Frozen{Player: w.Player()}) || w.Has(models.Frozen{}) {
		t.Error("the singleton or the tag is wrong")
	}
}
