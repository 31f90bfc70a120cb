package bindings

import (
	"bytes"
	"testing"

	"github.com/tatami/tatami/world/project"
	"github.com/tatami/tatami/world/system"

	"example.com/bindings/generated/models"
)

func TestTheGoTypesHaveTheManifestsSchemas(t *testing.T) {
	manifest, err := project.ReadManifest(".")
	if err != nil {
		t.Fatal(err)
	}
	derived := system.MustNew("all", system.Writes(models.Hero{}, models.Wide{}, models.LongText{})).Models()
	for i, want := range manifest.Models {
		if got := derived[i]; got.Name != want.Name || !bytes.Equal(got.Encode(), want.Schema) {
			t.Errorf("%s is %+v", want.Name, got)
		}
	}
}
