package indexdb

import (
	"strings"
	"testing"
)

func TestAPasswordIsNeverShown(t *testing.T) {
	t.Chdir(t.TempDir())
	nowhere := "/game?host=" + t.TempDir()
	for _, database := range []string{
		"postgres://me:secret@" + nowhere, "postgres://me@" + nowhere + "&password=secret", "postgres://me:secret@" + nowhere + "&sslmode=secret",
		"postgres://me:12/secret@" + nowhere, "postgres://me:a@secret@" + nowhere, "postgres://me:%secret@" + nowhere, "postgres://me:1#secret@" + nowhere,
		"postgre://me:secret@" + nowhere, "postgres:/me:secret@" + nowhere, "me:secret@" + nowhere, "user=me password=secret",
	} {
		db, err := Open(t.Context(), Config{Database: database})
		if err == nil {
			t.Fatalf("%s opened, and closed with %v", database, db.Close())
		}
		if text := err.Error() + Shown(database); strings.Contains(text, "secret") {
			t.Errorf("%s: %s", database, text)
		}
	}
}
