package indexdb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Each round opens the sample of version 1 as a release with more migrations than today's would.
func TestMigrations(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../../testdata/formats/v1/index")); err != nil {
		t.Fatal(err)
	}
	script := func(text string) migration { return func(c *conn) error { return c.script(text) } }
	create, fill := script("CREATE TABLE _later (n); INSERT INTO _later VALUES (1)"), script("INSERT INTO _later VALUES (2)")
	erase, fail := script("DELETE FROM _changes"), func(*conn) error { return errors.New("no room") }
	const scope = "every world from block 0"

	var changes int
	for _, round := range []struct {
		scope   string
		steps   []migration
		refusal string
		raised  int    // how far the file's version then is above today's
		later   string // what _later then holds
	}{
		{scope: scope},
		{scope: scope, steps: []migration{create, erase, fail}, refusal: "is as it was: no room"},
		{scope: "another world", steps: []migration{create}, refusal: "it holds every world"},
		{scope: scope, steps: []migration{create}, raised: 1, later: "1"},
		{scope: scope, steps: []migration{create, fill, fill}, raised: 3, later: "1 2 2"},
		{scope: scope, steps: []migration{create, fill, fill}, raised: 3, later: "1 2 2"},
		{scope: scope, refusal: fmt.Sprintf("format version %d, and this Tatami reads up to version %d", FormatVersion+3, FormatVersion), raised: 3, later: "1 2 2"},
	} {
		file := &sqliteFile{path: filepath.Join(dir, "index.sqlite")}
		c := newConn(file, writing)
		if err := c.connect(t.Context()); err != nil {
			t.Fatal(err)
		}
		err := c.prepareFile(round.scope, "OFF", slices.Concat(migrations[:], round.steps))
		if (err == nil) != (round.refusal == "") || err != nil && !strings.Contains(err.Error(), round.refusal) {
			t.Errorf("%+v: got %v", round, err)
		}
		var version, left int
		later, _ := c.texts("SELECT n FROM _later") // there is no such table at first
		if err := errors.Join(c.row("SELECT user_version, (SELECT count(*) FROM _changes) FROM pragma_user_version").Scan(&version, &left), c.disconnect(), file.close()); err != nil {
			t.Fatal(err)
		}
		if changes = max(changes, left); version != FormatVersion+round.raised || strings.Join(later, " ") != round.later || left == 0 || left < changes {
			t.Errorf("%+v: the file has version %d, %d of %d changes, and %v", round, version, left, changes, later)
		}
	}
}
