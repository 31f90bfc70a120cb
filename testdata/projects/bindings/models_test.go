package bindings

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/tatami/tatami/world/project"
	"github.com/tatami/tatami/world/system/gotype"

	"example.com/bindings/generated/models"
)

func TestTheGoTypesHaveTheManifestsSchemas(t *testing.T) {
	manifest, err := project.ReadManifest(".")
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range []any{models.Hero{}, models.Wide{}, models.LongText{}} {
		got, err := gotype.ModelOf(reflect.TypeOf(value))
		if want := manifest.Models[i]; err != nil || got.Schema.Name != want.Name || !bytes.Equal(got.Schema.Encode(), want.Schema) {
			t.Errorf("%T is not %s: %v", value, want.Name, err)
		}
	}
}
