package bindings

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"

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
	if err := json.Unmarshal(text, &manifest); err != nil || len(manifest.Models) != 3 {
		t.Fatal(manifest, err)
	}
	derived := system.MustNew("all", system.Writes(models.Hero{}, models.Wide{}, models.LongText{})).Models()
	for i, want := range manifest.Models {
		if got := derived[i]; got.Name != want.Name || !bytes.Equal(got.Encode(), want.Schema) {
			t.Errorf("%s is %+v", want.Name, got)
		}
	}
}
