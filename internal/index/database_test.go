package index_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/node"
)

func TestAFileThatCannotBeUsedIsLeftAlone(t *testing.T) {
	source := remote(withScores(t, 1))
	for want, spoil := range map[string]func(path string){
		"format version 2":       func(path string) { edit(path, "PRAGMA user_version = 2") },
		"some other program's":   func(path string) { edit(path, "PRAGMA application_id = 0") },
		"it holds others, not a": func(path string) { edit(path, "UPDATE _scope SET scope = 'others'") },
		"not a database": func(path string) {
			check(os.WriteFile(path, []byte("some notes that are long enough to be no header"), 0o600))
		},
		"another process": func(path string) { check(open(t, index.Config{Source: source, Path: path, Scope: "a"}).Open()) },
	} {
		config := index.Config{Source: source, Path: filepath.Join(t.TempDir(), "a b#c%", "index.sqlite"), Scope: "a"}
		x := open(t, config)
		check(x.Sync(ctx))
		check(x.Close())
		spoil(config.Path)
		before := must(os.ReadFile(config.Path))
		fails(t, open(t, config).Sync(ctx), want)
		same(t, "the file is unchanged", bytes.Equal(must(os.ReadFile(config.Path)), before), true)
	}
}

func TestTheNodeKeepsItsIndexBesideItsChain(t *testing.T) {
	config := tatami.Config{Chain: node.Config{Dir: t.TempDir()}}
	path := filepath.Join(config.Chain.Dir, "index.sqlite")
	rooms := func(d *tatami.Devnet) int {
		var answer struct{ RoomModels struct{ TotalCount int } }
		check(d.Query(ctx, `{ roomModels { totalCount } }`, nil, &answer))
		return answer.RoomModels.TotalCount
	}
	for run := 1; run <= 2; run++ {
		d := tatami.ForTest(t, config)
		must(must(d.World().Rooms(ctx)).Send(ctx, "createRoom"))
		_, err := os.Stat(path)
		same(t, "there is a file before this run's first query", err == nil, run == 2)
		same(t, "rooms", rooms(d), run)
		check(d.Close())
	}
	edit(path, "PRAGMA user_version = 2")
	_, err := tatami.New(config)
	fails(t, err, "format version 2")
	check(os.Remove(path))
	same(t, "rooms in a new index", rooms(tatami.ForTest(t, config)), 2)
}

// unreachable is a chain that does not answer, so that all an index gives is from its file.
type unreachable struct{ onDemand }

func (unreachable) Head(context.Context) (indexdb.Block, error) {
	return indexdb.Block{}, errors.New("unreachable")
}

func TestFormatVersion1(t *testing.T) {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("../../testdata/formats/v1/index")))
	x := open(t, index.Config{Source: unreachable{}, Path: filepath.Join(dir, "index.sqlite"), Scope: "every world from block 0", MaxWait: time.Hour})
	same(t, "SQL", cell(x, `SELECT "vec.x" || ' ' || remaining || ' ' || last_direction FROM Position JOIN Moves USING (player)`), "11 9 Right")
	read(x, func(v *indexdb.View) {
		const player = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"
		same(t, "the world", fmt.Sprint(v.World.Name, " ", v.Status.Block.Number, len(v.World.Models), len(v.World.Systems)), "genesis 14 10 2")
		e := all(v.Entities(must(indexdb.ParseKeys([]string{player}))))[0]
		same(t, "the entity", trimmed(e.Records), []string{
			"RoomPlayer player=" + player + " rooms=1", "Position player=" + player + " vec={x: 11, y: 10}", "Moves player=" + player + " remaining=9 last_direction=Right",
		})
		move := all(must(v.Changes(indexdb.ChangeFilter{Entity: &e.ID, Model: "Position"})))[0]
		same(t, "before the move", trimmed([]*indexdb.Record{move.Before}), []string{"Position player=" + player + " vec={x: 10, y: 10}"})
		event := all(must(v.Events(indexdb.EventFilter{Transaction: &move.Transaction})))[0]
		same(t, "its event's system", v.World.System(event.System).Name, "actions")
		same(t, "its sender", must(v.Transaction(move.Transaction)).From.Hex(), player)
		message := all(must(v.Records("RoomMessage", nil, indexdb.Order{})))[0]
		same(t, "the message", bytes.Contains(message.Values[2].([]byte), []byte("hello")), true)
	})
}
